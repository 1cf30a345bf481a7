"""What carrying out a pick adds to a run: its settled conflicts, and the person's commands after each change."""

from bot.base.errors import BotError
from bot.git.workbench import Workbench
from bot.git.write import signed_if_wanted
from bot.tasks.pick.commands import amended
from bot.tasks.pick.executor import Settle
from bot.tasks.pick.run import Run, require_clean
from bot.tasks.pick.settle import PickSettler
from bot.tasks.pick.stale import Stale, stale_after
from bot.tasks.pick.state import PickDetails, PlannedStep, RunState
from bot.tasks.pick.steps import Step


class ExecFailed(BotError):
    """The pick waits after the change that failed."""


class PickRun(Run):
    @property
    def details(self) -> PickDetails:
        return self.state.pick

    def stale(self) -> Stale:
        return stale_after(self._git, self.state.start, self.state.head, self.details.stale)

    def skip(self) -> None:
        """After a command has failed, it is the command that is left out."""
        self._recover()
        if self.state.phase == "stopped" or not self.details.due:
            return super().skip()
        del self.details.due[0]
        self._enter("ready")
        return self._go_on()

    def _settler(self, bench: Workbench, state: RunState) -> Settle:
        def report(what: str, step: Step, path: str) -> None:
            state.note(what, step, f", in {path}")

        return PickSettler(bench, self.rules, report, self._files.with_merge_driver, state.pick.stale)

    def _reuse_resolutions(self, step: Step) -> None:
        self._files.run("rerere")

    def _next_steps(self) -> list[PlannedStep]:
        steps = self.state.steps
        ends = (place for place, step in enumerate(steps, 1) if step.ends_change)
        return steps[: next(ends, None)] if self.details.regenerate or self.details.test else steps

    def _between_steps(self) -> None:
        while self.details.due:
            details = self.details
            is_new = self.state.head != (details.ran_on or self.state.start)
            if details.due[0] == "regenerate" and details.regenerate and is_new:
                self._regenerate(details.regenerate)
                continue
            if details.due[0] == "test" and details.test and is_new:
                self._test(details.test)
            del details.due[0]
            details.ran_on = details.ran_on if details.due else self.state.head

    def _regenerate(self, command: str) -> None:
        head = self.state.head
        tree = self._regenerated_tree(command, head)
        after = self._afterwards(0)
        del after.pick.due[0]
        after.pick.stale = []
        after.head = signed_if_wanted(self._git, amended(self._git, head, tree, self._files.committer()), head)
        self._land(after, move_files=False)

    def _test(self, command: str) -> None:
        require_clean(self._clone, self._files)
        self._enter("ready")
        self._progress(f"Running: {command}")
        if status := self._files.run_shell(command):
            raise ExecFailed(f"the command of --exec ended with status {status}")

    def _finish(self) -> None:
        self._between_steps()
        self._saved.remove(self.state.command)

    def _go_back(self) -> bool:
        state = self.state
        if self._clone.commit("HEAD") != state.head:
            return False
        if state.by_hand:
            self._save_commit(state.head, "The commits with your resolutions")
        self._leave_for(state.came_from, state.start)
        return True
