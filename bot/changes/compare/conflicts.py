"""git's result for one file, with each conflict cut down to what a reader needs. No I/O."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.base.linediff import edits, is_meaningful, matches, meaningful
from bot.git.workbench import MARKER_SIZE

_OPENING, _BASE, _THEIRS, _CLOSING = (sign * MARKER_SIZE for sign in "<|=>")


@dataclass(frozen=True)
class Conflict:
    """Three versions of one stretch: as the file has it, and as the change has it before and after."""

    ours: Sequence[str]
    base: Sequence[str]
    theirs: Sequence[str]

    @property
    def removes(self) -> list[str]:
        return [line for edit in edits(self.base, self.theirs) for line in self.base[edit.start : edit.end]]

    @property
    def adds(self) -> list[str]:
        return [line for edit in edits(self.base, self.theirs) for line in self.theirs[edit.new_start : edit.new_end]]

    def with_own_entries(self) -> list[str]:
        """A changelog's lines, with each conflict settled by taking only what the change adds or rewords."""
        lines = list(self.ours)
        before = list[str]()
        after = list[str]()
        for edit in edits(self.base, self.theirs):
            old = self.base[edit.start : edit.end]
            new = self.theirs[edit.new_start : edit.new_end]
            if (place := _place_of(old, lines)) is not None:
                lines[place : place + len(old)] = new
            elif not meaningful(old) and _place_of(new, lines) is None:
                (after if edit.start and edit.end == len(self.base) else before).extend(new)
        ended = (line if line.endswith("\n") else f"{line}\n" for line in (*before, *lines, *after))
        return list(ended)

    def with_edits(self, *, last: bool) -> list[str]:
        """The file's lines, less those that the change removes, and with those that it adds near their neighbours.

        It is a guess, which only leaves less to read. With `last`, added lines follow the file's own at their place.
        """
        kept = matches(self.base, self.ours)
        lines = [[line] for line in self.ours]
        inserted: list[list[str]] = [[] for _ in range(len(lines) + 1)]
        had = set(matches(self.ours, self.theirs).values()) - set(matches(self.base, self.theirs).values())
        for edit in edits(self.base, self.theirs):
            removed = [kept[place] for place in range(edit.start, edit.end) if place in kept]
            for place in removed:
                lines[place] = []
            top = max((twin + 1 for place, twin in kept.items() if place < edit.start), default=0)
            bottom = min((twin for place, twin in kept.items() if place >= edit.end), default=len(lines))
            has_top = edit.start == 0 or edit.start - 1 in kept
            has_bottom = edit.end == len(self.base) or edit.end in kept
            goes_last = last if has_top == has_bottom else has_bottom
            new = range(edit.new_start, edit.new_end)
            if not had.issuperset(new):
                inserted[removed[0] if removed else bottom if goes_last else top] += self.theirs[new.start : new.stop]
        return [line for before, own in zip(inserted, [*lines, []], strict=True) for line in (*before, *own)]

    def still_to_add(self) -> Counter[str]:
        """The file may have some of the change's lines already."""
        return Counter(self.adds) - (Counter(self.ours) - Counter(self.base))

    def kept_in_another_form(self, removed: Counter[str]) -> list[str]:
        """Lines that the change removes, where the file has others in their place, and none of those was removed."""
        found = []
        removes = set(filter(is_meaningful, self.removes))
        for edit in edits(self.base, self.ours):
            forms = set(filter(is_meaningful, self.ours[edit.new_start : edit.new_end])) - set(self.theirs)
            if forms and forms.isdisjoint(removed):
                found += [line for line in self.base[edit.start : edit.end] if line in removes]
        return found


@dataclass
class Expected:
    """What the file should be. Conflicts stand in it between markers, so a diff shows how each was resolved."""

    lines: list[str] = field(default_factory=list)
    # The places of the markers, and of the lines that the change would remove. No file has these.
    notes: set[int] = field(default_factory=set)
    # The places of the lines that the change would add in a conflict.
    adds: set[int] = field(default_factory=set)
    conflicts: dict[range, Conflict] = field(default_factory=dict)

    @property
    def as_ours(self) -> list[int]:
        """The places of its lines if every conflict is left as the file had it."""
        return [place for place in range(len(self.lines)) if place not in self.notes and place not in self.adds]

    def with_edits(self, places: range, *, last: bool) -> list[str]:
        """The lines at these places, with each conflict's edits put in instead of its markers."""
        lines = self.lines[places.start : places.stop]
        for at, conflict in reversed(self.conflicts.items()):
            if at.start in places:
                lines[at.start - places.start : at.stop - places.start] = conflict.with_edits(last=last)
        return lines

    def add(self, conflict: Conflict) -> None:
        """The lines around the change, which git's conflict also has, are neither the file's nor the change's."""
        start = len(self.lines)
        removes = conflict.removes
        adds = conflict.adds
        around = (Counter(conflict.theirs) - Counter(adds) - Counter(conflict.ours)).total()
        self._extend(self.notes, ["<<<<<<< conflict: the file had\n" if conflict.ours else "<<<<<<< conflict\n"])
        self.lines += conflict.ours
        self._extend(self.notes, ["||||||| the change removes\n", *removes] if removes else [])
        self._extend(self.notes, ["======= the change adds\n"] if adds else [])
        self._extend(self.adds, adds)
        unshown = f" (not shown: the change's context, {around} of whose lines the file never had)" if around else ""
        self._extend(self.notes, [f">>>>>>> end of conflict{unshown}\n"])
        self.conflicts[range(start, len(self.lines))] = conflict

    def _extend(self, places: set[int], lines: Sequence[str]) -> None:
        places.update(range(len(self.lines), len(self.lines) + len(lines)))
        self.lines += lines


def _place_of(run: Sequence[str], lines: Sequence[str]) -> int | None:
    places = (place for place in range(len(lines)) if list(lines[place : place + len(run)]) == list(run))
    return next(places, None) if meaningful(run) else None


def with_own_entries(merged: Sequence[str]) -> list[str]:
    """A changelog as `read_conflicts` takes it, without its conflicts."""
    expected = read_conflicts(merged)
    lines = list(expected.lines)
    for places, conflict in reversed(expected.conflicts.items()):
        lines[places.start : places.stop] = conflict.with_own_entries()
    return lines


def with_edits(merged: Sequence[str]) -> list[str]:
    """A guess at a file without its conflicts, for a caller that can check the result."""
    expected = read_conflicts(merged)
    return expected.with_edits(range(len(expected.lines)), last=True)


def read_conflicts(merged: Sequence[str]) -> Expected:
    """Read the conflicts from a file that `Workbench.merge` wrote with `to_read`."""
    expected = Expected()
    sides = list[list[str]]()
    for line in merged:
        if line.startswith((_OPENING, _BASE, _THEIRS)[len(sides) : len(sides) + 1]):
            sides.append([])
        elif len(sides) == 3 and line.startswith(_CLOSING):
            expected.add(Conflict(*sides))
            sides = []
        else:
            (sides[-1] if sides else expected.lines).append(line)
    return expected
