"""Which changes of upstream's release branch, under the fork's old base, the target lacks."""

from collections.abc import Iterable, Mapping

from bot.base.linediff import split_lines
from bot.git.objects import iter_blobs, iter_commits
from bot.git.patches import Patch, read_patches
from bot.git.run import Git
from bot.picks.compare.dependencies import manifest_kind
from bot.picks.compare.order import lines_with, telling
from bot.picks.compare.paths import PathRules
from bot.picks.rebase_review import LeftBehind
from bot.upstream.mentions import plain_title
from bot.upstream.source import Upstream

MOST_COMMITS = 1000
# Upstream's default branch has gone on since, so a twin seldom has every line any more.
_LEAST_SHARE = 0.5


def left_behind(upstream: Upstream, old_base: str, target: str, rules: PathRules) -> tuple[list[LeftBehind], int]:
    """Oldest first, one for each pull request; and how many commits were too many to look at.

    The target has a change if its history has the title, or its files have most of the lines.
    """
    git = upstream.git
    everything = list(iter_commits(git, [old_base, f"^{target}"], "--no-merges"))
    if not everything:
        return [], 0
    titles = {plain_title(commit.subject) for commit in iter_commits(git, [target, f"^{old_base}"])}
    commits = [commit for commit in everything if plain_title(commit.subject) not in titles]
    looked_at = commits[:MOST_COMMITS][::-1]
    patches = read_patches(git, [commit.span for commit in looked_at], rules.is_generated, rules.not_vendored)
    paths = {file.path for patch in patches.values() for file in patch.files if not file.generated}
    had, has = (_files(git, commit, paths) for commit in (old_base, target))
    found: dict[int | str, LeftBehind] = {}
    for commit in looked_at:
        if _is_lacking(patches[commit.span], had, has):
            entry = upstream.history.get(commit.sha)
            number = upstream.history.number_of(entry) if entry else None
            found.setdefault(number or commit.sha, LeftBehind(commit.sha, commit.subject, number))
    return list(found.values()), len(commits) - len(looked_at)


def _files(git: Git, commit: str, paths: Iterable[str]) -> dict[str, set[str]]:
    blobs = iter_blobs(git, (f"{commit}:{path}" for path in paths))
    return {name.partition(":")[2]: set(telling(split_lines(data))) for name, data in blobs}


def _is_lacking(patch: Patch, had: Mapping[str, set[str]], has: Mapping[str, set[str]]) -> bool:
    """Only lines that still stood at the old base count. Versions are the table of modules' business."""
    present = []
    for file in (file for file in patch.files if not file.generated and not manifest_kind(file.path)):
        old, new = had.get(file.path, set()), has.get(file.path, set())
        added, removed = (telling(x for hunk in file.hunks for x in lines_with(sign, hunk)) for sign in (b"+", b"-"))
        present += [line in new for line in added if line in old]
        if not added:
            present += [line not in new for line in removed if line not in old]
    return sum(present) < len(present) * _LEAST_SHARE
