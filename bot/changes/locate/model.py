"""What the files at a tip show of a change. `proof.py` fills these in, and `tracing.py` explains them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from bot.base.diff import Line, signed
from bot.base.linediff import Edit
from bot.changes.diff import significant
from bot.changes.locate.presence import Presence
from bot.changes.locate.query import Query
from bot.git.diffs import Entry
from bot.git.patches import FileChange
from bot.project.deps.bumps import Versions


class HunkPlace(IntEnum):
    """Where a file has a hunk."""

    NOWHERE = 0
    # The file has the hunk between the same lines as the change has, but right beside it are other lines. One of
    # those could be what the hunk removes, in another form.
    IN_ORDER = 1
    # Its neighbours are right beside it too: both if it removes anything, or else one.
    IN_PLACE = 2


@dataclass(frozen=True)
class CodeHunk:
    """A hunk without its blank lines and punctuation. Its edit counts the lines of a `Text`."""

    edit: Edit
    removed: tuple[str, ...]
    added: tuple[str, ...]

    @cached_property
    def lines(self) -> set[Line]:
        """The lines that say something, without their white space."""
        return {*signed("-", significant(self.removed)), *signed("+", significant(self.added))}


# From a file before and after a change, and a third version of it, to the place of each hunk in that version.
Places = Callable[[Entry, Entry, Entry], Mapping[CodeHunk, HunkPlace]]


@dataclass(frozen=True, eq=False)
class FileState:
    """One file of the change, in the tip's file that stands for it."""

    file: FileChange
    path: str
    entry: Entry
    places: Mapping[CodeHunk, HunkPlace]
    # The tip lacks its mode, its new name or its removal.
    lacks_more: bool = False
    # Lines of which the change leaves none in the file, and which the tip has.
    strays: frozenset[str] = frozenset()
    # git has nothing left to do here, or the blobs are the same.
    is_settled: bool = False
    # git would apply it here, or in another file. Only a commit that made these very hunks outweighs that.
    is_disputed: bool = False


@dataclass(frozen=True)
class Contents:
    query: Query
    tip: str
    # The tip descends from the change.
    is_merged: bool
    code: Sequence[FileState]
    versions: Versions
    # Tests, documents and notes that the tip lacks.
    aside: tuple[str, ...]


@dataclass(frozen=True)
class ProofResult:
    contents: Contents
    # None unless the tip has the change.
    presence: Presence | None
    # The files that are not proved, each with the hunks that are not.
    unproved: Mapping[FileState, Sequence[CodeHunk]] = field(default_factory=dict)
    # Files to which the branch has moved lines that the change removes.
    moved_to: tuple[str, ...] = ()
