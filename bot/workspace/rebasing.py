"""Carrying out a rebase in a clone. A conflict in source is never settled by taking a side."""

from collections.abc import Callable
from typing import Literal

from bot.base.errors import BotError
from bot.changes import PathRules, read_texts
from bot.deps.merge import merge_go_mod
from bot.deps.vendoring import is_vendored, vendor_folder
from bot.git.clone import Clone
from bot.git.objects import changed_paths, read_commits, resolve, tree_of
from bot.git.rebase_tree import RebaseTree, Stages
from bot.git.run import EMPTY_TREE
from bot.git.write import write_commit, write_own_commit
from bot.rebase.plan import RebaseStep
from bot.workspace.picking import require_clean
from bot.workspace.rebase_state import RebaseState, StateFile


class Rebasing:
    def __init__(self, clone: Clone, files: RebaseTree, state: RebaseState, tell: Callable[[str], None]) -> None:
        """`tell` gets a line of progress at each step."""
        self._clone, self._git, self._files, self._tell = clone, clone.git, files, tell
        self._saved, self.state = StateFile(clone.git), state
        self._rules = PathRules(state.generated)

    def start(self) -> list[str]:
        """Like `resume` and `skip`, returns the paths that wait for a person. With none, every step is done."""
        self._files.require_room(changed_paths(self._git, self.state.came_from_sha, self.state.head))
        self._saved.save(self.state)
        return self.resume()

    def resume(self) -> list[str]:
        state = self.state
        self._be_on_the_branch()
        if state.phase == "applying":
            self._files.discard(state.head)
        elif state.phase == "stopped" and state.steps:
            self._take_resolution()
        elif state.phase == "ready":
            require_clean(self._clone, self._files)
            self._follow_head()
        return self._go_on()

    def skip(self) -> list[str]:
        state = self.state
        self._be_on_the_branch()
        if state.phase == "ready":
            raise BotError("nothing is waiting to be skipped; run `backport-bot rebase --continue`")
        self._files.discard(state.head)
        if state.steps:
            step = state.steps.pop(0)
            state.note("Skipped", step)
            state.may_fold = state.may_fold and step.folds
        else:
            state.regenerate = None
        state.phase = "ready"
        return self._go_on()

    def abort(self) -> str | None:
        """Returns the tip of the branch that it deleted."""
        state, tip = self.state, resolve(self._git, f"refs/heads/{self.state.name}")
        if self._clone.current_branch() == state.name:
            if state.phase != "ready":
                self._files.discard("HEAD")
            self._files.switch(state.came_from, state.came_from_sha)
        if tip:
            self._files.delete_branch(state.name)
        self._saved.remove()
        return tip

    def _be_on_the_branch(self) -> None:
        state = self.state
        if not resolve(self._git, f"refs/heads/{state.name}"):
            self._files.switch(state.name, state.head, create=True)
        elif self._clone.current_branch() != state.name:
            raise BotError(f"the rebase is on {state.name}; switch back there, or pass --abort")

    def _follow_head(self) -> None:
        """Somebody may have added a commit of their own."""
        head = self._clone.commit("HEAD")
        if head != self.state.head:
            self.state.head, self.state.may_fold = head, False

    def _go_on(self) -> list[str]:
        state = self.state
        while state.steps:
            step = state.steps[0]
            self._tell(f"[{state.total - len(state.steps) + 1}/{state.total}] {step.subject}")
            self._enter("ready")
            self._files.require_room(changed_paths(self._git, *read_commits(self._git, [step.sha])[step.sha].span))
            self._enter("applying")
            self._files.apply(step.sha)
            if waiting := self._settle_conflicts(step):
                self._enter("stopped")
                return waiting
            self._record(self._files.staged_tree(), state.head)
        if state.regenerate:
            self._regenerate(state.regenerate)
        self._enter("ready")
        return []

    def _settle_conflicts(self, step: RebaseStep) -> list[str]:
        settled: dict[str, tuple[str, str] | None] = {}
        conflicts = self._files.conflicts()
        for path, stages in conflicts.items():
            if self._rules.is_generated(path) and not (step.patches_vendor and is_vendored(path)):
                settled[path] = stages.get(2)
                self.state.stale.append(path)
            elif path.rpartition("/")[2] == "go.mod" and (merged := self._merge_go_mod(stages)):
                settled[path] = merged
        if settled:
            self._files.settle(settled)
        if len(settled) < len(conflicts):
            for path in self._files.reuse_resolutions():
                self.state.note("Reused a recorded resolution", step, f", in {path}")
        return list(self._files.conflicts()) if conflicts else []

    def _merge_go_mod(self, stages: Stages) -> tuple[str, str] | None:
        blobs = [stages[stage][1] for stage in (1, 2, 3) if stage in stages]
        texts = read_texts(self._git, blobs)
        if len(blobs) < 3 or not (lines := merge_go_mod(*(texts[blob] or () for blob in blobs))):
            return None
        data = "".join(lines).encode(errors="surrogateescape")
        return stages[2][0], self._git.text("hash-object", "-w", "--stdin", stdin=data)

    def _take_resolution(self) -> None:
        step, head = self.state.steps[0], self._clone.commit("HEAD")
        self._files.require_resolved(step.sha, since=self.state.head)
        self._files.record_resolutions()
        # What somebody has committed by hand becomes the step's commit, under its own author and message.
        self._record(self._files.staged_tree(), head)

    def _record(self, tree: str, head: str) -> None:
        """`head` is where the branch is now."""
        state, step = self.state, self.state.steps[0]
        folds = step.folds and state.may_fold
        [last] = read_commits(self._git, [state.head]).values()
        new = state.head
        if tree != last.tree:
            parent, author = (last.parent, last.sha) if folds else (last.sha, step.sha)
            new = write_commit(self._git, tree, parent, step.message, author, self._files.committer())
        else:
            state.note("Left out, since they change nothing any more", step)
        self._files.end_step(head, new)
        state.head, state.may_fold, state.steps = new, folds or new != state.head, state.steps[1:]
        self._enter("ready")

    def _regenerate(self, command: str) -> None:
        state, files = self.state, self._files
        if state.phase == "ready":
            state.untracked = files.untracked()
        self._follow_head()
        self._enter("stopped")
        self._tell(f"Running: {command}")
        if status := files.run_shell(command):
            raise BotError(
                f"the command to regenerate ended with status {status}. Put that right and run `backport-bot rebase "
                "--continue`, which runs it again; or go on without it, by `backport-bot rebase --skip`"
            )
        files.stage_tracked()
        files.stage(set(files.untracked()) - set(state.untracked))
        # Upstream may ignore what the fork commits.
        files.stage([path for path in self._generated_roots() if (files.top / path).exists()], even_if_ignored=True)
        tree, head = files.staged_tree(), state.head
        if tree != tree_of(self._git, head):
            message = f"{state.regenerated_subject}\n"
            state.head = write_own_commit(self._git, tree, [head], message, files.committer())
            files.end_step(head, state.head)
        state.regenerate, state.stale = None, []

    def _generated_roots(self) -> set[str]:
        """The old branch's generated files, with each vendored tree as its folder."""
        paths = filter(self._rules.is_generated, changed_paths(self._git, EMPTY_TREE, self.state.old))
        return {vendor_folder(path) or path for path in paths}

    def _enter(self, phase: Literal["ready", "applying", "stopped"]) -> None:
        self.state.phase = phase
        self._saved.save(self.state)
