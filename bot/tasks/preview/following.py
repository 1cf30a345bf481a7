"""How a fork has kept up with upstream so far, as a proposal for the policy's key `follow`."""

import re
from dataclasses import dataclass

from bot.changes import Locator
from bot.git.workbench import Workbench
from bot.project.branches import Branch
from bot.project.project import Project
from bot.project.upstream.releases import releases_in
from bot.tasks.advisories.assessor import upstreams_commits_under


@dataclass(frozen=True)
class FollowingHabit:
    # The entry for the branch under `follow.branches`.
    settings: dict[str, str]
    # What the history showed, as a sentence.
    seen: str


def following_habit(project: Project, branch: Branch) -> FollowingHabit | None:
    """None if the branch has no commit of upstream's."""
    upstream = project.upstream()
    upstream.open()
    refs = upstream.refs()
    with Workbench(project.clone.git, upstream.git) as bench:
        locator = Locator(bench, upstream, project.policy)
        if not (base := upstreams_commits_under(locator, [branch.sha]).get(branch.sha)):
            return None
        # A rebase makes the fork's commits anew on the base. After a merge, older ones still count.
        own = locator.lineages([branch.sha])[branch.sha].commits
        since = set(bench.git.text("rev-list", "--ancestry-path", branch.sha, f"^{base}").split())
        has_merged = any(commit.sha not in since and not commit.is_merge for commit in own)
        heads = {ref.removeprefix("heads/"): sha for ref, sha in refs.items() if ref.startswith("heads/")}
        nearest_first = sorted(heads, key=lambda name: (heads[name] != refs["default"], len(name), name))
        having = set(upstream.branches_with(base))
    method = {"method": "merge"} if has_merged else {}
    how = f"{branch.name} {'last merged' if has_merged else 'is based on'}"
    if release := min((x for x in releases_in(refs) if x.sha == base), key=lambda x: len(x.tag), default=None):
        return FollowingHabit({"tags": re.split(r"\d+[._]\d", release.tag)[0] + "*", **method}, f"{how} {release.tag}.")
    name = next((name for name in nearest_first if name in having), None)
    return (
        FollowingHabit({"upstream_branch": name, **method}, f"{how} a commit of upstream's {name}.") if name else None
    )
