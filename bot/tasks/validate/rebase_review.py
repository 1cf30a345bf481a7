"""What a report says of a range that brings in upstream's commits. `rebase/` finds it out."""

from dataclasses import dataclass
from typing import Literal

from bot.changes import Difference, Excerpt
from bot.project.deps.bumps import ModuleChange, is_lowered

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
    # The target has a commit with its title or its lines, which differs or has been undone since.
    has_twin: bool = False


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
    # Vendored files and lock files that differ from git's replay, and follow from the versions.
    regenerated: tuple[str, ...] = ()
    # Files that the fork had removed and upstream has edited since. They stay removed.
    still_removed: tuple[str, ...] = ()

    @property
    def lowered(self) -> list[ModuleChange]:
        return list(filter(is_lowered, self.modules))

    @property
    def losses(self) -> list[object]:
        """A digest of all that the rebase loses, for comparing two versions. What is cut short counts too."""
        lowered = [(row.manifest, row.name, str(row.before), str(row.after)) for row in self.lowered]
        paths = sorted({difference.path for difference in self.lost})
        return [
            *self.having("lost"),
            *self.lost_lines,
            *paths,
            *lowered,
            *self.left_behind,
            *filter(None, [self.unexamined]),
        ]

    @property
    def loses(self) -> bool:
        return bool(self.losses)

    def having(self, fate: Fate) -> list[Carry]:
        return [carry for carry in self.carries if carry.fate == fate]
