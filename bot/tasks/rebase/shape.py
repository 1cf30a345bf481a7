"""Recognising a rebase from its graph and trees. Titles and branch names vary too much to go by."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bot.git.objects import Commit, read_commits
from bot.git.run import Git
from bot.project.versions.order import semantic, sort_key
from bot.tasks.validate.model import RebaseRole


@dataclass(frozen=True)
class Shape:
    # The newest of upstream's commits that the range brings in.
    target: str
    # The merges that connect the new line to the old history.
    joins: dict[str, RebaseRole]


def recognise(git: Git, commits: Sequence[Commit], is_upstreams: Callable[[str], bool]) -> Shape | None:
    """`commits` are those of the range, parents first."""
    upstreams = {commit.sha: commit for commit in commits if is_upstreams(commit.sha)}
    if not upstreams:
        return None
    older = {parent for commit in upstreams.values() for parent in commit.parents}
    target = max((c for c in upstreams.values() if c.sha not in older), key=lambda commit: commit.committed_at)
    new_line = set(upstreams)
    for commit in commits:
        if not new_line.isdisjoint(commit.parents):
            new_line.add(commit.sha)
    merges = [commit for commit in commits if len(commit.parents) == 2 and commit.sha not in upstreams]
    parents = read_commits(git, {parent for merge in merges for parent in merge.parents})
    in_range = {commit.sha for commit in commits}
    joins: dict[str, RebaseRole] = {}
    for merge in merges:
        new, old = sorted(merge.parents, key=lambda parent: parent not in new_line)
        if new in new_line and old not in new_line:
            # Only the base's own history may be set aside: the review accounts for that, and for nothing else.
            joins[merge.sha] = "tie" if parents[new].tree == merge.tree and old not in in_range else "join"
    return Shape(target.sha, joins)


def tag_of(refs: Mapping[str, str], sha: str) -> str | None:
    """A repository of several modules tags one commit as `v3.5.1` and as `api/v3.5.1`."""
    tags = [name.removeprefix("tags/") for name, tip in refs.items() if tip == sha and name.startswith("tags/")]
    return max(tags, key=lambda tag: ("/" not in tag, sort_key(semantic, tag), tag), default=None)
