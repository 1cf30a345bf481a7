"""Acting out the rebase in a scratch repository."""

from copy import copy
from dataclasses import replace

from bot.audit.model import Trial
from bot.git.objects import Commit, tree_of
from bot.git.patches import Span
from bot.git.run import GitError
from bot.git.workbench import Merged, Workbench


class Rehearsal:
    """Commits are tried on top of those kept before them, since one carry often edits the files of another."""

    def __init__(self, bench: Workbench, onto: str) -> None:
        self._bench, self._onto = bench, onto
        self._tree = self._tried = tree_of(bench.git, onto)
        # Looking for renames reads files that the commit never touched, which a partial clone may lack.
        self._rough_bench = copy(bench)
        self._rough_bench.git = replace(bench.git, config={**bench.git.config, "merge.renameLimit": "1"})

    def attempt(self, commit: Commit) -> Trial:
        self._tried, change = self._tree, (commit.parent, commit.sha)
        for bench in (self._bench, self._rough_bench):
            try:
                merged = _apply(bench, change, self._tree)
            except GitError as error:
                problem = str(error)
                continue
            # Conflict markers stay in the tree. Later commits conflict only if they touch the same lines.
            self._tried = merged.tree
            idle = merged.clean and merged.tree == self._tree
            contained = idle and is_contained(self._bench, change, self._onto)
            return Trial(merged.conflicts, idle, contained, rough=bench is self._rough_bench)
        return Trial(problem=problem)

    def keep(self) -> None:
        """Build on the commit last attempted."""
        self._tree = self._tried


def is_contained(bench: Workbench, change: Span, commit: str) -> bool:
    """Whether applying the change to the commit changes nothing."""
    try:
        merged = _apply(bench, change, commit)
    except GitError:
        return False  # a partial clone lacks a file, so nothing is proved
    return merged.clean and merged.tree == tree_of(bench.git, commit)


def _apply(bench: Workbench, change: Span, onto: str) -> Merged:
    """`replay` in half the processes: the change starts at an ancestor of its end, which serves as the merge base."""
    start, end = change
    return bench.merge(bench.commit(onto, start), end)
