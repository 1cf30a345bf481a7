"""What carrying out a rebase adds to a pick: a new branch, conflicts that are settled, and regenerating."""

from bot.base.errors import BotError, Remedy
from bot.git.objects import resolve, tree_of
from bot.git.workbench import Workbench
from bot.git.write import signed_if_wanted, write_own_commit
from bot.tasks.pick.run import Run
from bot.tasks.pick.state import RebaseDetails, RunState
from bot.tasks.pick.steps import Step
from bot.tasks.rebase.settle import Settler


class RebaseRun(Run):
    """A rebase in a clone. Its state stays until the review has been printed."""

    @property
    def details(self) -> RebaseDetails:
        assert self.state.rebase
        return self.state.rebase

    def skip(self) -> None:
        self._recover()
        if self.state.steps or not self.state.has_begun or not self.details.regenerate:
            return super().skip()
        self.details.regenerate = None
        self._enter("ready")
        return self._go_on()

    def abort(self) -> bool:
        """Give up, and delete the new branch."""
        state = self.state
        ref = f"refs/heads/{self.state.branch}"
        ours = {state.head, state.next and state.next.head}
        if (tip := resolve(self._git, ref)) and (state.by_hand or tip not in ours):
            self._save_commit(tip, f"The branch {state.branch} holds work of yours, and")
        went_back = super().abort()
        # Not by update-ref, which would take the branch from under another work tree.
        if resolve(self._git, ref):
            self._files.run("branch", "--quiet", "-D", "--", state.branch or "")
        return went_back

    def _go_back(self) -> bool:
        state = self.state
        if self._is_on_the_branch():
            tip = resolve(self._git, f"refs/heads/{state.came_from}") if state.came_from else None
            self._leave_for(state.came_from, tip or state.start)
        return True

    def _follow_head(self) -> None:
        state = self.state
        head = self._clone.commit("HEAD")
        if not state.has_begun and not self._is_on_the_branch():
            # Somebody went on working after an interruption.
            state.came_from = self._clone.current_branch()
            is_orphan = head != state.start
            if is_orphan and not state.came_from:
                self._save_commit(head, "Your commit")
            state.start = head
        elif state.has_begun:
            super()._follow_head()
        else:
            raise BotError(
                f"the branch {state.branch} was made by hand meanwhile, so the rebase must start again",
                remedy=Remedy("To give this one up", "backport-bot rebase --abort"),
            )

    def _settler(self, bench: Workbench, state: RunState) -> Settler:
        return Settler(bench, state)

    def _last_commit(self, bench: Workbench, state: RunState, head: str) -> str:
        return Settler(bench, state).with_the_rest(head, self._files.committer())

    def _reuse_resolutions(self, step: Step) -> None:
        for path in self._files.reuse_resolutions():
            self.state.note("Reused a recorded resolution", step, f", in {path}")

    def _show_progress(self, place: int) -> None:
        state = self.state
        self._progress(f"[{state.total - len(state.steps) + place + 1}/{state.total}] {state.steps[place].subject}")

    def _finish(self) -> None:
        if command := self.details.regenerate:
            self._regenerate(command)

    def _regenerate(self, command: str) -> None:
        tree = self._regenerated_tree(command, self.details.old)
        head = self._clone.commit("HEAD")
        after = self._afterwards(0)
        assert after.rebase
        after.rebase.regenerate = None
        after.rebase.stale = []
        after.head = head
        if tree != tree_of(self._git, head):
            commit = write_own_commit(
                self._git, tree, [head], self.details.regenerated_subject, self._files.committer()
            )
            after.head = signed_if_wanted(self._git, commit, head)
        self._land(after, move_files=False)
