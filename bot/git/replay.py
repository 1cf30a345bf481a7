"""Applying a series of changes, one on top of another, without a work tree."""

from collections.abc import Iterable

from bot.git.objects import tree_of
from bot.git.patches import Span
from bot.git.trial import Trial
from bot.git.workbench import Workbench


class Replay:
    """Each change must start at an ancestor of its end, or at the empty tree."""

    def __init__(self, bench: Workbench, onto: str) -> None:
        self._bench = bench
        self.tree = tree_of(bench.git, onto)

    def attempt(self, change: Span) -> Trial:
        """What the change would give. Nothing moves until `keep`."""
        return self._bench.pick(change, self.tree)

    def keep(self, merged: Trial) -> None:
        self.tree = merged.tree

    def apply(self, changes: Iterable[Span]) -> bool:
        """Apply each change in turn. Returns False at the first conflict, and keeps the changes before it."""
        for change in changes:
            merged = self.attempt(change)
            if not merged.clean:
                return False
            self.keep(merged)
        return True
