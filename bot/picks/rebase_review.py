"""What a report says of a range that brings in upstream's commits. `rebase/` finds it out."""

from dataclasses import dataclass
from typing import Literal

from bot.picks.compare.bumps import ModuleChange, is_lowered
from bot.picks.compare.differences import Difference
from bot.picks.compare.model import Excerpt

Fate = Literal["lost", "changed", "kept", "upstream", "dropped", "superseded"]


@dataclass(frozen=True)
class Carry:
    """One of the fork's own commits from before the rebase."""

    sha: str
    subject: str
    fate: Fate


@dataclass(frozen=True)
class LeftBehind:
    """A change of upstream's release branch that the fork had, and that the target lacks."""

    sha: str
    subject: str
    number: int | None


@dataclass(frozen=True)
class RebaseReview:
    # The fork's commit that it is held against.
    base: str
    target: str
    tag: str | None
    carries: tuple[Carry, ...] = ()
    # From the fork's changes, as they would be on the target, to the result.
    lost: tuple[Difference, ...] = ()
    new: tuple[Difference, ...] = ()
    lost_lines: tuple[Excerpt, ...] = ()
    new_lines: tuple[Excerpt, ...] = ()
    # From the old branch to the result, beside the target's: those that go backwards, or are not the target's.
    modules: tuple[ModuleChange, ...] = ()
    left_behind: tuple[LeftBehind, ...] = ()
    # Further commits of that release branch, which were too many to look at.
    unexamined: int = 0
    # It conflicts with its base, so its head stands in for what would land.
    conflicts: bool = False

    @property
    def lowered(self) -> list[ModuleChange]:
        return list(filter(is_lowered, self.modules))

    @property
    def loses(self) -> bool:
        lost_carry = any(carry.fate == "lost" for carry in self.carries)
        return bool(lost_carry or self.lost or self.lowered or self.left_behind or self.unexamined)

    def having(self, fate: Fate) -> list[Carry]:
        return [carry for carry in self.carries if carry.fate == fate]
