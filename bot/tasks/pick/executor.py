"""The one way in which commits are applied: in memory, up to the first conflict that is a person's to resolve."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.git.diffs import Entry
from bot.git.objects import read_commits
from bot.git.patches import Span
from bot.git.replay import Replay
from bot.git.trial import Trial
from bot.git.workbench import Workbench
from bot.git.write import write_commit
from bot.tasks.pick.steps import Step

# From a step, the steps after it and git's merge of it, to the entries that some paths get instead.
Settle = Callable[[Step, Sequence[Step], Trial], Mapping[str, Entry]]


@dataclass(frozen=True)
class Stop:
    """The step at `place` conflicts."""

    place: int
    # With the settled entries in its tree, and only the other conflicts.
    merged: Trial
    settled: Mapping[str, Entry]


class Executor:
    """It writes only to the bench, and no commit until `write`, so a trial costs little."""

    def __init__(self, bench: Workbench, onto: str, settle: Settle | None = None, *, may_fold: bool = False) -> None:
        """`may_fold`: `onto` is a commit into which the first step may be folded."""
        self._bench = bench
        self._onto = onto
        self._settle = settle
        self._replay = Replay(bench, onto)
        self._start_tree = self._replay.tree
        self.may_fold = may_fold
        self._made: list[tuple[Step, str]] = []
        # Steps that changed nothing.
        self.no_ops: list[Step] = []

    @property
    def tree(self) -> str:
        return self._replay.tree

    @property
    def has_changed_nothing(self) -> bool:
        return self.tree == self._start_tree

    def apply(self, steps: Sequence[Step], tell: Callable[[int], None] = lambda _: None) -> Stop | None:
        """`tell` gets the place of each step."""
        present: dict[Span, bool] = {}
        done = 0
        for place, step in enumerate(steps):
            if step.whole and step.whole not in present:
                present[step.whole] = step.whole != step.commit.span and self._bench.changes_nothing(
                    step.whole, self.tree
                )
            if place < done or (step.whole and present[step.whole]):
                continue
            tell(place)
            merged = self._replay.attempt(step.commit.span)
            if not merged.clean and step.whole and (run := self._run_already_applied(steps[place:])):
                done = place + run
                continue
            if settled := self._settle(step, steps[place + 1 :], merged) if self._settle else {}:
                merged = self._with(merged, settled)
            if not merged.clean:
                return Stop(place, merged, settled)
            self.record(step, merged.tree)
        return None

    def apply_despite_conflicts(
        self, steps: Sequence[Step], marked: Callable[[Trial], str] = lambda merged: merged.tree
    ) -> dict[str, tuple[str, ...]]:
        """Nobody resolves a conflict, so the tree that `marked` gives stays. Returns each commit's conflicts."""
        conflicts = {}
        while stop := self.apply(steps):
            conflicts[steps[stop.place].commit.sha] = tuple(stop.merged.conflicts)
            self.record(steps[stop.place], marked(stop.merged))
            steps = steps[stop.place + 1 :]
        return conflicts

    def record(self, step: Step, tree: str) -> None:
        """Take this tree for the result of the step."""
        folds = step.folds and self.may_fold
        if tree == self.tree:
            self.no_ops.append(step)
        else:
            self._made.append((replace(step, folds=folds), tree))
        self.may_fold = folds or tree != self.tree
        self._replay.tree = tree

    def write(self, committer: str | None) -> str:
        """Returns the last commit."""
        git = self._bench.git
        head = self._onto
        for step, tree in self._made:
            parent, author = (
                (read_commits(git, [head])[head].parent, head) if step.folds else (head, step.author_source)
            )
            head = write_commit(git, tree, parent, step.message, author, committer)
        return head

    def _with(self, merged: Trial, settled: Mapping[str, Entry]) -> Trial:
        stages = {path: each for path, each in merged.conflicts.items() if path not in settled}
        is_clean = merged.clean or (bool(merged.conflicts) and not stages)
        return replace(merged, tree=self._bench.with_entries(merged.tree, settled), clean=is_clean, conflicts=stages)

    def _run_already_applied(self, steps: Sequence[Step]) -> int:
        """How many steps the tree has as a whole. The first conflicts there if a later one rewrote its lines."""
        for place in range(1, len(steps)):
            if steps[place].commit.parent != steps[place - 1].commit.sha:
                break
            if self._bench.changes_nothing((steps[0].commit.parent, steps[place].commit.sha), self.tree):
                return place + 1
        return 0


def applies(bench: Workbench, steps: Sequence[Step], onto: str, settle: Settle | None = None) -> bool:
    return Executor(bench, onto, settle).apply(steps) is None
