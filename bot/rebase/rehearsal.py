"""Acting out the rebase in a scratch repository."""

from bot.git.objects import Commit
from bot.git.replay import Replay, is_contained
from bot.git.run import GitError
from bot.git.workbench import Merged, Workbench
from bot.rebase.model import Trial


class Rehearsal:
    """Commits are tried on top of those kept before them, since one carry often edits the files of another."""

    def __init__(self, bench: Workbench, onto: str) -> None:
        self._bench, self._onto = bench, onto
        self._replay = Replay(bench, onto)
        self._tried: Merged | None = None

    def attempt(self, commit: Commit) -> Trial:
        self._tried = None
        # Looking for renames reads files that the commit never touched, which a partial clone may lack.
        for find_renames in (True, False):
            try:
                self._tried = merged = self._replay.attempt(commit.span, find_renames=find_renames)
            except GitError as error:
                problem = str(error)
                continue
            idle = self._replay.is_idle(merged)
            contained = idle and is_contained(self._bench, commit.span, self._onto)
            return Trial(merged.conflicts, idle, contained, rough=not find_renames)
        return Trial(problem=problem)

    def keep(self) -> None:
        """Build on the commit last attempted. Its conflict markers stay, and stop only commits to the same lines."""
        if self._tried:
            self._replay.keep(self._tried)
