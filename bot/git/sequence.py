"""Picks that met a conflict: remembering what is left to do, then going on or going back."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from bot.base.errors import BotError
from bot.git.clone import Clone
from bot.git.objects import Commit, changed_paths, existing, read_commits, resolve, tree_of
from bot.git.rewrite import require_no_operation_under_way
from bot.git.workbench import Workbench
from bot.git.worktree import WorkTree
from bot.git.write import copy_objects, write_commit


@dataclass(frozen=True)
class Progress:
    branch: str | None
    start: str
    # Where the branch stands. If `stopped`, the first pending commit conflicts there.
    head: str
    # Stand-ins: commits in the clone with the change, author and final message of each pick still to make.
    pending: tuple[str, ...]
    stopped: bool = False


def stand_in(bench: Workbench, commit: Commit, message: str, authored_as: str, head: str) -> str:
    """A commit that needs nothing of upstream, and gets the right subject even from plain `git cherry-pick`."""
    # On top of the branch, so that only what differs from it is copied into the clone.
    return write_commit(bench.git, commit.tree, bench.commit(commit.parent, head), message, authored_as)


class Sequence:
    def __init__(self, clone: Clone, files: WorkTree) -> None:
        self._clone, self._git, self._files = clone, clone.git, files
        self._path = clone.git.directory / "backport-bot-pick.json"

    def load(self) -> Progress | None:
        try:
            saved = json.loads(self._path.read_bytes())
            return Progress(**saved | {"pending": tuple(saved["pending"])})
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, KeyError):
            raise BotError(f"{self._path} is damaged; delete it, then run `git cherry-pick --abort`") from None

    def require_none_under_way(self) -> None:
        if not (progress := self.load()):
            return
        ended_with_git = len(progress.pending) == 1 or self._clone.commit("HEAD") == progress.start
        if self._is_conflicted(progress) or not ended_with_git:
            raise BotError("a pick is under way; run `backport-bot pick --continue` or `backport-bot pick --abort`")
        self._path.unlink()

    def begin(self, bench: Workbench, start: str, head: str, pending: Iterable[str]) -> Progress:
        """Take over the finished commits up to `head`, then pick the stand-ins. Both are in the bench."""
        progress = Progress(self._clone.branch, start, head, tuple(pending))
        if head == start and not progress.pending:
            return progress
        self._require_room(bench, progress)
        copy_objects(bench.git, self._git, [head, *progress.pending], start)
        self._files.advance(start, head)
        return self._go_on(progress)

    def resume(self, progress: Progress) -> Progress:
        if self._clone.branch != progress.branch:
            raise BotError(f"the pick began on {progress.branch or 'a detached HEAD'}; go back there, or pass --abort")
        if existing(self._git, progress.pending) != set(progress.pending):
            raise BotError("git has pruned the commits still to pick; run `backport-bot pick --abort` and start again")
        if not self._is_conflicted(progress):
            require_no_operation_under_way(self._git)
        if progress.stopped:
            self._conclude(progress)
        pending = progress.pending[progress.stopped :]
        return self._go_on(Progress(progress.branch, progress.start, self._clone.commit("HEAD"), pending))

    def abort(self, progress: Progress) -> bool:
        """False if the branch was left alone, because going back would lose somebody's commits."""
        untouched = (self._clone.branch, self._clone.commit("HEAD")) == (progress.branch, progress.head)
        if untouched:
            # Once git's cherry-pick has ended, whatever is staged is somebody's own work.
            if not (conflicted := self._is_conflicted(progress)):
                require_no_operation_under_way(self._git)
            self._files.go_back(progress.start, discard_staged=conflicted)
        self._path.unlink()
        return untouched

    def _go_on(self, progress: Progress) -> Progress:
        """Until the end or a conflict. Saved before each move, so that a failure can be retried or aborted."""
        while progress.pending:
            self._save(progress)
            commit = self._commit(progress.pending[0])
            with Workbench(self._git) as bench:
                self._require_room(bench, replace(progress, start=progress.head, pending=(commit.sha,)))
            self._files.cherry_pick(commit.sha)
            progress = replace(progress, stopped=True)
            self._save(progress)
            if self._files.unmerged() or self._clone.commit("HEAD") == progress.head:
                return progress
            self._reword(progress.head, commit)
            progress = Progress(progress.branch, progress.start, self._clone.commit("HEAD"), progress.pending[1:])
        self._path.unlink(missing_ok=True)
        return progress

    def _conclude(self, progress: Progress) -> None:
        """Commit the resolution, unless its author has already done so."""
        self._files.require_resolved(progress.pending[0])
        commit, head = self._commit(progress.pending[0]), self._commit(self._clone.commit("HEAD"))
        if head.sha == progress.head:
            self._record(self._files.staged_tree(), head.sha, commit, head.sha)
            self._files.end_cherry_pick()
        elif head.parents == (progress.head,):
            self._reword(progress.head, commit)

    def _reword(self, parent: str, commit: Commit) -> None:
        """git's own commit may have lost lines that start with `#`, or have been given another subject."""
        head = self._clone.commit("HEAD")
        self._record(tree_of(self._git, head), parent, commit, head)

    def _record(self, tree: str, parent: str, commit: Commit, head: str) -> None:
        new = parent
        if tree != tree_of(self._git, parent):
            new = write_commit(self._git, tree, parent, commit.message, commit.sha, self._files.committer())
        self._files.move_head(head, new)

    def _require_room(self, bench: Workbench, progress: Progress) -> None:
        spans = [(progress.start, progress.head), *((f"{sha}^", sha) for sha in progress.pending)]
        self._files.require_room(path for span in spans for path in changed_paths(bench.git, *span))

    def _is_conflicted(self, progress: Progress) -> bool:
        return resolve(self._git, "CHERRY_PICK_HEAD") == progress.pending[0]

    def _commit(self, sha: str) -> Commit:
        return read_commits(self._git, [sha])[sha]

    def _save(self, progress: Progress) -> None:
        draft = self._path.with_suffix(".tmp")
        draft.write_text(json.dumps(asdict(progress)))
        draft.replace(self._path)
