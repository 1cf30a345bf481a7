"""What `missing` finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from bot.changes import Change, Presence
from bot.project.branches import Branch
from bot.project.upstream.history import LaterCommit
from bot.tasks.advisories.exposure import Assessed

# In the order in which they are listed.
GapGroup = Literal[
    "security", "follow-up", "incomplete", "other",
    "overridden", "adapted", "withdrawn", "generated", "release", "no-such-code", "notes",
]  # fmt: skip
# Why a change that the branch lacks is proved to need nothing.
Excuse = Literal["release", "notes", "withdrawn"]


@dataclass(frozen=True)
class Gap:
    """A pull request of upstream's, or a commit, that the branch lacks."""

    # Oldest first. Several for a pick of several commits.
    changes: tuple[Change, ...]
    presence: Presence
    number: int | None
    # What to give `pick`.
    references: tuple[str, ...]
    advisories: tuple[str, ...] = ()
    was_private: bool = False
    # None if it could not be tried.
    conflicts: tuple[str, ...] | None = None
    group: GapGroup = "other"
    # The branch's changes that it says it fixes or reverts.
    follows: tuple[LaterCommit, ...] = ()
    # It changes only tests, documents or notes.
    is_all_aside: bool = False

    @property
    def first(self) -> Change:
        return self.changes[0]

    @property
    def is_security(self) -> bool:
        return bool(self.advisories) or self.was_private


@dataclass(frozen=True)
class Gaps:
    branch: Branch
    source: Branch
    upstream: str | None
    # Oldest first, and all that may need something.
    gaps: tuple[Gap, ...]
    looked_at: int
    # Releases and notes. They need nothing, but can be picked.
    excused: tuple[Gap, ...] = ()
    # How many changes need nothing for each reason, those included.
    excuses: Mapping[Excuse, int] = field(default_factory=dict)
    # The branch has upstream's later form of these.
    superseded: tuple[Gap, ...] = ()
    # The fork edits too many of upstream's files to search them for changes that it has undone.
    is_inheritance_unchecked: bool = False
    # The source is upstream's, and may have the name of one of the fork's branches.
    of_upstream: bool = False
    # Advisories that the branch may be open to, and that have no known fix.
    unfixable: tuple[Assessed, ...] = ()
