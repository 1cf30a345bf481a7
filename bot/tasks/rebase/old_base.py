"""The commit of upstream's whose files a branch of the fork has."""

from collections.abc import Iterable

from bot.changes import Locator
from bot.git.lineage import Lineage, own_commits
from bot.git.objects import Commit, read_commits
from bot.git.patches import iter_changed_files
from bot.git.run import EMPTY_TREE

_MOST_BASES = 12


def old_base(locator: Locator, tip: str, lineage: Lineage, undone_rebases: Iterable[Commit]) -> str:
    """After a reverted rebase ancestry would mislead, so of several, the one with the fewest other files counts."""
    git = locator.bench.git
    upstream = locator.upstream
    bases = set(lineage.bases)
    if bases and lineage.commits:
        bases = set(git.text("merge-base", "--independent", *sorted(bases)).split())
    # With `--since`, a commit of the fork may stand in for it.
    bases = set(filter(upstream.history.get, bases)) or bases
    for merge in undone_rebases:
        under = read_commits(git, own_commits(git, merge.parent, upstream.tips.all).bases).values()
        bases.update(commit.sha for commit in _newest(under)[:1])
    newest = _newest(read_commits(git, bases).values())[:_MOST_BASES]
    if len(newest) < 2:
        return newest[0].sha if newest else EMPTY_TREE
    distances = dict(iter_changed_files(git, [(commit.sha, tip) for commit in newest], locator.rules.not_vendored))
    return min(distances, key=lambda span: len(distances[span]))[0]


def _newest(commits: Iterable[Commit]) -> list[Commit]:
    return sorted(commits, key=lambda commit: -commit.committed_at)
