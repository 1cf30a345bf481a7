"""Acting out the rebase in a scratch repository."""

from bot.audit.model import Trial
from bot.git.objects import Commit
from bot.git.patches import Span
from bot.git.run import GitError
from bot.git.workbench import Workbench
from bot.git.write import tree_of


class Rehearsal:
    """Commits are tried on top of those kept before them, since one carry often edits the files of another."""

    def __init__(self, bench: Workbench, onto: str) -> None:
        self._bench = bench
        self._target = self._tree = self._tried = tree_of(bench.git, onto)

    def attempt(self, commit: Commit) -> Trial:
        self._tried = self._tree
        try:
            merged = self._bench.replay(commit.parent, commit.sha, onto=self._tree)
        except GitError as error:
            return Trial(problem=str(error))
        # Conflict markers stay in the tree. Later commits conflict only if they touch the same lines.
        self._tried = merged.tree
        idle = merged.clean and merged.tree == self._tree
        return Trial(merged.conflicts, idle, idle and self.target_has((commit.parent, commit.sha)))

    def keep(self) -> None:
        """Build on the commit last attempted."""
        self._tree = self._tried

    def target_has(self, change: Span) -> bool:
        try:
            merged = self._bench.replay(*change, onto=self._target)
        except GitError:
            return False  # a partial clone lacks a file, so nothing is proved
        return merged.clean and merged.tree == self._target
