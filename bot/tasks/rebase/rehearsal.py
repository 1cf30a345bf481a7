"""Acting out the rebase in a scratch repository."""

from bot.git.objects import Commit
from bot.git.replay import Replay
from bot.git.run import GitError
from bot.git.trial import Trial
from bot.git.workbench import Workbench
from bot.tasks.rebase.end import merged_by_module
from bot.tasks.rebase.model import Attempt


class Rehearsal:
    """Commits are tried on top of those kept before them, since one carry often edits the files of another."""

    def __init__(self, bench: Workbench, onto: str) -> None:
        self._bench = bench
        self._replay = Replay(bench, onto)
        self._tried: Trial | None = None

    def attempt(self, commit: Commit) -> Attempt:
        self._tried = None
        try:
            self._tried = merged = self._replay.attempt(commit.span)
        except GitError as error:
            return Attempt(problem=str(error))
        return Attempt(tuple(merged.conflicts), merged.clean and merged.tree == self.tree, rough=merged.is_rough)

    @property
    def tree(self) -> str:
        return self._replay.tree

    def keep(self) -> None:
        """Build on the commit last attempted. A `go.mod` is merged by module, and other conflicts stay marked."""
        if tried := self._tried:
            merged = ((path, merged_by_module(self._bench, path, stages)) for path, stages in tried.conflicts.items())
            settled = {path: entry for path, entry in merged if entry}
            self._replay.tree = self._bench.with_entries(tried.tree, settled) if settled else tried.tree
