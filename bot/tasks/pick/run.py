"""Carrying out a plan in a clone. The files are touched only at a conflict and at the end.

Nothing of a person's is discarded unsaved. Before each move the state says which paths it writes, so after an
interruption only those are put back, and a commit that was made since is built on.
"""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace

from bot.base.errors import BotError, Remedy
from bot.changes import PathRules
from bot.git import rescue
from bot.git.checkout import STASH, Checkout
from bot.git.clone import Clone
from bot.git.diffs import changed_entries, changed_paths
from bot.git.objects import existing, is_ancestor, iter_blobs, read_commits, resolve
from bot.git.patches import SUBMODULE
from bot.git.rewrite import require_no_operation_under_way
from bot.git.run import GitError
from bot.git.workbench import Workbench
from bot.git.write import copy_objects, signed_if_wanted
from bot.tasks.pick.conflicts import ConflictedFile, describe_conflicts
from bot.tasks.pick.executor import Executor, Settle, Stop
from bot.tasks.pick.stale import generated_roots
from bot.tasks.pick.state import Phase, PickDetails, PlannedStep, RebaseDetails, RunState, StateFile, steps_to_apply
from bot.tasks.pick.steps import Step


def require_free(clone: Clone, files: Checkout, saved: StateFile) -> None:
    """Refuse to begin a pick or a rebase while another is under way, or the files are not clean."""
    pick = saved.load("pick")
    has_ended = pick and pick.phase == "stopped" and resolve(clone.git, "CHERRY_PICK_HEAD") != pick.steps[0].sha
    # Somebody may have finished it, or given it up, with git's own commands.
    if pick and has_ended and (len(pick.steps) == 1 or clone.commit("HEAD") == pick.start):
        saved.remove("pick")
        pick = None
    if state := pick or saved.load("rebase"):
        raise BotError(
            f"a {state.command} is under way; finish it, or give it up with --abort",
            remedy=_to_continue(state, "To finish it"),
        )
    require_clean(clone, files)


def require_clean(clone: Clone, files: Checkout) -> None:
    require_no_operation_under_way(clone.git)
    if changed := files.changed():
        others = f" and {len(changed) - 1} more" if changed[1:] else ""
        raise BotError(
            f"there are uncommitted changes in {repr(changed[0])[1:-1]}{others}; commit or stash them", remedy=STASH
        )


def _to_continue(state: RunState, purpose: str) -> Remedy:
    return Remedy(purpose, f"backport-bot {state.command} --continue")


class Run(ABC):
    """Hold the state file's lock while using it. Afterwards `state.steps` is empty, or its first conflicts."""

    def __init__(
        self,
        clone: Clone,
        files: Checkout,
        state: RunState,
        tell: Callable[[str], None],
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`tell` gets a sentence whenever something has been saved for the person, or needs their attention."""
        self._clone = clone
        self._git = clone.git
        self._files = files
        self._tell = tell
        self._progress = progress
        self._saved = StateFile(clone.git)
        self.state = state

    def start(self) -> None:
        try:
            self._go_on()
        except (BotError, OSError):
            if not self.state.has_begun and self.state.phase == "ready":
                self._saved.remove(self.state.command)
            raise

    def resume(self) -> None:
        self._recover()
        if self.state.phase == "stopped":
            self._take_resolution()
        self._go_on()

    def skip(self) -> None:
        self._recover()
        if self.state.phase != "stopped":
            raise BotError("nothing is waiting to be skipped", remedy=_to_continue(self.state, "To go on"))
        [step] = steps_to_apply(self._git, self.state.steps[:1])
        paths = self._concerned()
        self._discard_conflict()
        after = self._afterwards(1)
        after.note("Skipped", step)
        after.may_fold = after.may_fold and step.folds
        after.by_hand = sorted({*after.by_hand, *paths})
        self._become(after)
        self._go_on()

    def abort(self) -> bool:
        """False if HEAD was left alone, because it is elsewhere or has somebody's commits."""
        is_here = self._is_on_the_branch() or not self.state.has_begun
        if is_here:
            self._recover()
            if self.state.phase == "stopped":
                self._discard_conflict()
        went_back = self._go_back() if is_here else False
        self._saved.remove(self.state.command)
        return went_back

    def conflicted_files(self) -> tuple[ConflictedFile, ...]:
        [step] = steps_to_apply(self._git, self.state.steps[:1])
        with Workbench(self._git) as bench:
            return describe_conflicts(bench, self.rules, self._files.conflicts(), step.commit.parent, self.state.head)

    # What a pick and a rebase do differently

    @property
    @abstractmethod
    def details(self) -> PickDetails | RebaseDetails: ...

    @property
    def rules(self) -> PathRules:
        return PathRules(self.details.generated, notes=self.state.note_patterns)

    @abstractmethod
    def _settler(self, bench: Workbench, state: RunState) -> Settle: ...

    @abstractmethod
    def _reuse_resolutions(self, step: Step) -> None: ...

    @abstractmethod
    def _finish(self) -> None: ...

    @abstractmethod
    def _go_back(self) -> bool: ...

    def _next_steps(self) -> list[PlannedStep]:
        """Those that can be taken without touching the files."""
        return self.state.steps

    def _between_steps(self) -> None:
        return None

    def _last_commit(self, bench: Workbench, state: RunState, head: str) -> str:
        return head

    def _show_progress(self, place: int) -> None:
        return None

    # Going forward

    def _go_on(self) -> None:
        require_no_operation_under_way(self._git)
        while self.state.steps or not self.state.has_begun:
            self._follow_head()
            self._between_steps()
            if stop := self._apply_in_memory():
                self._apply_in_the_files(stop)
                if self._files.unmerged():
                    return
                self._take_resolution()
        self._follow_head()
        self._finish()

    def _follow_head(self) -> None:
        """Somebody may have added a commit of their own."""
        state = self.state
        head = self._clone.commit("HEAD")
        if head != state.head and self._is_on_the_branch():
            state.by_hand = sorted({*state.by_hand, *changed_paths(self._git, state.head, head)})
            state.head = head
            state.may_fold = False
            state.start = state.start if state.has_begun else head

    def _apply_in_memory(self) -> Stop | None:
        state = self.state
        after = self._afterwards(0)
        steps = self._next_steps()
        with Workbench(self._git) as bench:
            executor = Executor(bench, state.head, self._settler(bench, after), may_fold=state.may_fold)
            stop = executor.apply(steps_to_apply(self._git, steps), self._show_progress)
            head = executor.write(self._files.committer())
            head = head if stop else self._last_commit(bench, after, head)
            copy_objects(bench.git, self._git, [bench.commit(stop.merged.tree, head) if stop else head], state.head)
        after.advance(stop.place if stop else len(steps))
        self._conclude(after, executor, head, move_files=True)
        return stop

    def _apply_in_the_files(self, stop: Stop) -> None:
        """git's own cherry-pick honours the clone's merge drivers."""
        state = self.state
        files = self._files
        [step] = steps_to_apply(self._git, state.steps[:1])
        if staged := files.staged():
            raise BotError(
                f"{staged[0]!r} has staged changes; commit or stash them", remedy=_to_continue(state, "Then")
            )
        paths = {*changed_paths(self._git, state.head, stop.merged.tree), *stop.merged.conflicts, *stop.settled}
        with self._writing("applying", paths, [stop.merged.tree]):
            files.apply(step.commit.sha, without_union=self._mixes_line_endings(stop))
            if stop.settled:
                files.put(stop.settled)
            files.leave_out_absent_files()
            for path in sorted(set(stop.merged.conflicts) - set(files.unmerged())):
                state.note("Settled by the clone's merge driver", step, f", in {path}")
            state.conflicts = files.unmerged()
            self._reuse_resolutions(step)
            files.run("update-ref", "CHERRY_PICK_HEAD", step.commit.sha)
            state.paths = sorted({*paths, *state.conflicts})
            state.ours += rescue.snapshot(files, set(state.paths))
        self._enter("stopped")

    def _mixes_line_endings(self, stop: Stop) -> bool:
        """Every line of such a file differs, so a union merge would keep all of them twice."""
        stages = [[blob for _, blob in each.values()] for each in stop.merged.conflicts.values()]
        has_crlf = {blob: b"\r\n" in data for blob, data in iter_blobs(self._git, (x for row in stages for x in row))}
        return any(len({has_crlf.get(blob) for blob in blobs}) > 1 for blobs in stages)

    def _take_resolution(self) -> None:
        state = self.state
        files = self._files
        [step] = steps_to_apply(self._git, state.steps[:1])
        after = self._afterwards(1)
        if resolve(self._git, "CHERRY_PICK_HEAD") != step.commit.sha:
            require_no_operation_under_way(self._git)
        files.require_resolved(step.commit.sha, since=state.head)
        [head] = read_commits(self._git, [self._clone.commit("HEAD")]).values()
        tree = files.staged_tree()
        if head.sha == state.head and self._ours():
            self._refuse_stray_submodules(state.ours[0], tree)
        files.run("rerere")
        changed = set(changed_paths(self._git, state.head, tree))
        parent = state.head
        if head.sha != state.head and changed.isdisjoint(state.conflicts or self._concerned()):
            files.end_cherry_pick()
            return self._enter("ready")  # those commits are something else, so the step is tried again on top of them
        if head.parents == (state.head,) and head.subject != step.subject:
            # The commit that was made by hand gives way to one with the step's author and message.
            self._save_commit(head.sha, "Your commit got the message of the commit that it resolves. Its first form")
        elif head.sha != state.head and head.parents != (state.head,):
            parent = head.sha
        own = changed_paths(self._git, state.ours[0], tree) if self._ours() else changed
        after.by_hand = sorted({*after.by_hand, *state.conflicts, *own})
        with Workbench(self._git) as bench:
            executor = Executor(bench, parent, may_fold=state.may_fold and parent == state.head)
            executor.record(step, tree)
            copy_objects(bench.git, self._git, [new := executor.write(files.committer())], head.sha)
        if parent != state.head:
            executor.no_ops.clear()
        return self._conclude(after, executor, new, move_files=False, known=parent)

    def _refuse_stray_submodules(self, expected: str, tree: str) -> None:
        """`git add --update` stages a submodule that only lags behind, which would take the fork's pointer back."""
        for path, (old, new) in changed_entries(self._git, expected, tree).items():
            if old[0] == new[0] == SUBMODULE and path not in self.state.conflicts:
                restore = shlex.join(["git", "restore", "--staged", f"--source={expected}", "--", f":/{path}"])
                raise BotError(
                    f"the submodule {path!r} is staged at another commit, though it has no conflict",
                    remedy=Remedy("To leave it out of this commit", restore),
                )

    def _conclude(self, after: RunState, executor: Executor, head: str, *, move_files: bool, known: str = "") -> None:
        after.note_left_out(executor.no_ops)
        after.head = signed_if_wanted(self._git, head, known or self.state.head)
        after.may_fold = executor.may_fold
        self._land(after, move_files=move_files)

    def _land(self, after: RunState, *, move_files: bool) -> None:
        """Move HEAD to `after.head`. Without `move_files`, the files and the index have that already."""
        state = self.state
        head = self._clone.commit("HEAD")
        after.has_begun = True
        state.next = after
        paths = changed_paths(self._git, head, after.head) if move_files else []
        if move_files:
            with self._writing("moving", paths, [after.head]):
                self._files.move_files(head, after.head)
                self._move_head(state.branch, head, after.head)
        else:
            self._saved.save(state)
            self._move_head(state.branch, head, after.head)
            self._files.end_cherry_pick()
        self._become(after)
        for path in self._files.lfs_pointers(paths):
            self._tell(f"Git LFS could not download {path}, so it is only a pointer. Fetch it from upstream's store.")

    def _move_head(self, branch: str | None, old: str, new: str) -> None:
        reason = ("-m", f"backport-bot {self.state.command}")
        if branch == self._clone.current_branch():
            self._files.run("update-ref", *reason, "HEAD", new, old)
        elif not branch:
            self._files.run("update-ref", *reason, "--no-deref", "HEAD", new)
        else:
            if resolve(self._git, f"refs/heads/{branch}") != new:
                self._files.run("update-ref", *reason, f"refs/heads/{branch}", new, "")
            self._files.run("symbolic-ref", *reason, "HEAD", f"refs/heads/{branch}")

    @contextmanager
    def _writing(self, phase: Phase, paths: Collection[str], ours: list[str]) -> Iterator[None]:
        """If it fails, as on a full disk, the files are put back."""
        self._files.require_room(paths)
        self.state.paths = sorted(paths)
        self.state.ours = ours
        try:
            self._enter(phase)
            yield
        except (GitError, OSError) as error:
            try:
                rescue.restore(self._git, self._files, paths)
                self.state.phase = "ready"
                self.state.next = None
                self._files.end_cherry_pick()
                self._saved.save(self.state)
            except (GitError, OSError):
                if self.state.phase != "ready":
                    again = _to_continue(self.state, "To give up, pass --abort. To go on when that is put right")
                    raise BotError(f"some files are half written: {error}", remedy=again) from None
            remedy = _to_continue(self.state, "When that is put right") if self.state.has_begun else None
            raise BotError(f"the files could not be written, and are as they were: {error}", remedy=remedy) from None

    def _regenerated_tree(self, command: str, like: str) -> str:
        """Run the command on clean files, and stage what it makes. Ignored files count if `like` has them."""
        files = self._files
        name = self.state.command
        require_clean(self._clone, files)
        before = self._untracked()
        if self.details.untracked is None:
            self.details.untracked = list(before)
        self._enter("regenerating")
        self._progress(f"Running: {command}")
        status = files.run_shell(command)
        # An attempt that was interrupted may have left some of them, which this one writes again.
        made = {path for path, _ in self._untracked().items() - before.items()} - set(self.details.untracked)
        if status:
            self._discard({*files.changed(), *made})
            self._enter("ready")
            raise BotError(
                f"the command to regenerate ended with status {status}; `backport-bot {name} --skip` leaves it out",
                remedy=_to_continue(self.state, "Or put that right, and commit what you change. Then"),
            )
        files.run("add", "--update")
        files.stage(made)
        roots = generated_roots(self._git, self.rules, like)
        files.stage([path for path in roots if (files.top / path).exists()], even_if_ignored=True)
        return files.staged_tree()

    def _untracked(self) -> dict[str, int]:
        return {path: (self._files.top / path).lstat().st_mtime_ns for path in self._files.untracked()}

    # Going back

    def _recover(self) -> None:
        state = self.state
        if state.has_begun and not self._is_on_the_branch():
            place = state.branch or "a detached HEAD"
            back = shlex.join(["git", "switch", *([state.branch] if state.branch else ["--detach", state.head])])
            raise BotError(
                f"the {state.command} is on {place}; switch back there, or pass --abort",
                remedy=Remedy("To switch back", back),
            )
        if state.next and self._is_on_the_branch() and is_ancestor(self._git, state.next.head, "HEAD"):
            if state.phase != "moving":
                self._files.end_cherry_pick()
            self._become(state.next)
        elif state.phase not in ("ready", "stopped"):
            self._discard(self._concerned())
            if state.next and not self._is_on_the_branch():
                self._files.run("update-ref", "-d", f"refs/heads/{state.branch}", state.next.head, ok=(0, 1, 128))
            self._files.end_cherry_pick()
            self._become(self._afterwards(0))

    def _discard_conflict(self) -> None:
        # Once git's cherry-pick has been ended, whatever the files hold is somebody's own work.
        if self.state.rebase or resolve(self._git, "CHERRY_PICK_HEAD") == self.state.steps[0].sha:
            self._files.run("rerere", "clear")
            self._discard(self._concerned())
            self._files.end_cherry_pick()

    def _leave_for(self, branch: str | None, commit: str) -> None:
        require_no_operation_under_way(self._git)
        head = self._clone.commit("HEAD")
        self._discard(paths := changed_paths(self._git, head, commit))
        self.state.next = None
        with self._writing("moving", paths, [commit]):
            self._files.move_files(head, commit)
            self._move_head(branch, head, commit)

    def _discard(self, paths: Collection[str]) -> None:
        why = f"Saved by backport-bot {self.state.command}"
        if saved := rescue.discard(self._git, self._files, paths, self._ours(), why):
            others = f" and {len(saved) - 1} more" if saved[1:] else ""
            self._tell(f"The changes to {saved[0]}{others} are saved in stash@{{0}}. To see them: git stash show -p")

    def _save_commit(self, sha: str, what: str) -> None:
        self._tell(f"{what} can be found at {rescue.save_commit(self._git, sha)}.")

    def _concerned(self) -> set[str]:
        """The paths that this phase writes. An earlier release's state does not list them."""
        state = self.state
        if state.phase == "regenerating":
            return set(self._files.changed())
        if state.paths or state.phase == "moving" or not existing(self._git, [state.steps[0].sha]):
            return {*state.paths, *self._files.unmerged()}
        [step] = steps_to_apply(self._git, state.steps[:1])
        return {*changed_paths(self._git, *step.commit.span), *self._files.unmerged()}

    def _ours(self) -> set[str]:
        """git may have pruned them."""
        there = existing(self._git, self.state.ours)
        return there if there == set(self.state.ours) else set()

    def _is_on_the_branch(self) -> bool:
        return self._clone.current_branch() == self.state.branch

    def _afterwards(self, steps_done: int) -> RunState:
        state = deepcopy(replace(self.state, phase="ready", paths=[], conflicts=[], ours=[], next=None))
        state.advance(steps_done)
        return state

    def _enter(self, phase: Phase) -> None:
        self.state.phase = phase
        self._saved.save(self.state)

    def _become(self, state: RunState) -> None:
        self._saved.save(state)
        self.state = state
