"""Where each of upstream's edits belongs in a file that has changed since. No I/O.

An edit's place is fixed by lines around it that both files have, and that each has only once. The checks on
indentation and on the enclosing function can only refuse a place.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple

from bot.base.linediff import Edit, edits, is_meaningful, matches, meaningful
from bot.changes.compare.differences import CONTEXT, heading

_START = "\0start"
_END = "\0end"
_MOST_SLIDES = 20
_MOST_STATES = 50


class Placement(NamedTuple):
    """The file's `lines[start:end]` become these."""

    start: int
    end: int
    lines: tuple[str, ...]


# Does nothing, and fits anywhere.
ALREADY_THERE = Placement(-1, -1, ())


class FileLines:
    """Its start and its end count as lines, so that an edit at either has a neighbour."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = (_START, *lines, _END)

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.lines)

    def places_of(self, run: Sequence[str]) -> list[int]:
        rarest = min(range(len(run)), key=lambda offset: self.counts[run[offset]])
        starts = (place - rarest for place in self._places.get(run[rarest], ()) if place >= rarest)
        return [start for start in starts if self.lines[start : start + len(run)] == run]

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, line in enumerate(self.lines):
            places.setdefault(line, []).append(place)
        return places


class FileEdits:
    """Upstream's edits to one file, and the branch's version of that file."""

    def __init__(self, base: Sequence[str], theirs: Sequence[str], ours: Sequence[str]) -> None:
        self.base = FileLines(base)
        self._theirs = FileLines(theirs)
        self.ours = FileLines(ours)
        self.edits = edits(self.base.lines, self._theirs.lines)

    def places(self, edit: Edit) -> set[Placement]:
        """There are two where the branch has put lines of its own at the very place of an insertion."""
        if self._is_inserted_already(edit):
            return {ALREADY_THERE}
        return {
            place
            for reading in self._readings(edit)
            for place in self._places(reading)
            if not self._is_in_another_function(reading, place)
        }

    def moved_place(self, edit: Placement, file: FileLines) -> tuple[Placement, tuple[str, ...]] | None:
        """Its place in code that has moved within this file or to another, and the lines that show it to be that."""
        start, end, lines = edit
        base = self.base.lines
        core = range(start, end) if end > start else range(start - 1, end + 1)
        found = []
        for place in file.places_of(base[core.start : core.stop])[:_MOST_SLIDES]:
            shift = place - core.start
            top = core.start
            bottom = core.stop
            while top > 0 and top + shift > 0 and base[top - 1] == file.lines[top - 1 + shift]:
                top -= 1
            while bottom < len(base) and base[bottom : bottom + 1] == file.lines[bottom + shift : bottom + shift + 1]:
                bottom += 1
            run = base[top:bottom]
            if len(meaningful(x for x in run if x not in (_START, _END))) >= CONTEXT and _names_one_place(
                run, self.base, file
            ):
                found.append((Placement(start + shift, end + shift, lines), run))
        if len(found) != 1 or self._has_stayed_behind(edit, *found[0], file):
            return None
        return found[0]

    def change(self, edit: Edit) -> Placement:
        """The edit, as a place in upstream's own file."""
        return Placement(edit.start, edit.end, self._theirs.lines[edit.new_start : edit.new_end])

    @cached_property
    def _anchors(self) -> dict[int, int]:
        return _anchored(self.base, self.ours)

    @cached_property
    def _anchors_after(self) -> dict[int, int]:
        return _anchored(self._theirs, self.ours)

    def _is_inserted_already(self, edit: Edit) -> bool:
        if edit.start < edit.end or not meaningful(self.change(edit).lines):
            return False
        with_neighbour = range(edit.new_start - 1, edit.new_end), range(edit.new_start, edit.new_end + 1)
        return any(_stand_together(self._anchors_after, places) for places in with_neighbour)

    def _readings(self, edit: Edit) -> Iterator[Placement]:
        """A diff may start an added function at the closing brace of the one before it. Each reading is as good."""
        base = self.base.lines
        first = self.change(edit)
        yield first
        if first.start < first.end:
            return
        at, _, lines = first
        while at > first.start - _MOST_SLIDES and base[at - 1] == lines[-1]:
            at = at - 1
            lines = (lines[-1], *lines[:-1])
            yield Placement(at, at, lines)
        at, _, lines = first
        while at < first.start + _MOST_SLIDES and base[at] == lines[0]:
            at = at + 1
            lines = (*lines[1:], lines[0])
            yield Placement(at, at, lines)

    def _places(self, edit: Placement) -> Iterator[Placement]:
        start, end, new = edit
        above = self._anchors.get(start - 1)
        below = self._anchors.get(end)
        removed = self.base.lines[start:end]
        if removed and _stand_together(self._anchors, range(start, end)):
            yield Placement(self._anchors[start], self._anchors[end - 1] + 1, new)
        elif above is not None and below is not None:
            between = self.ours.lines[above + 1 : below]
            # The branch never had some of the old lines, or has some of the new ones already.
            if _is_part_of(between, removed) or _is_part_of(between, new):
                if not self._stand_elsewhere(line for line in removed if line not in between):
                    yield Placement(above + 1, below, new)
            elif not removed and _can_stand_side_by_side(between, new):
                yield from (Placement(at, at, new) for at in (above + 1, below) if self._fits(edit, at))
        elif not removed and (at := below if above is None else above + 1) is not None:
            other_neighbour = self.base.lines[start - 1 if above is None else end]
            if self._fits(edit, at) and not self._stand_elsewhere([other_neighbour]):
                yield Placement(at, at, new)

    def _stand_elsewhere(self, lines: Iterable[str]) -> bool:
        return any(self.base.counts[line] == 1 and line in self.ours.counts for line in meaningful(lines))

    def _fits(self, edit: Placement, at: int) -> bool:
        """Inserted lines must not come between a line and what it governs, nor come to govern other lines."""
        base = self.base.lines
        ours = self.ours.lines
        above = _first_text(reversed(ours[:at]))
        was_above = _first_text(reversed(base[: edit.start]))
        below = _first_text(ours[at:])
        was_below = _first_text(base[edit.end :])
        if (_opens(above) and not _opens(was_above)) or (
            _opens(_first_text(reversed(edit.lines))) and below != was_below
        ):
            return False
        return _indent(below) <= max(_indent(_first_text(edit.lines)), _indent(was_below))

    def _is_in_another_function(self, edit: Placement, place: Placement) -> bool:
        """A function's first line may have changed too, so it counts only if the other file has it as well."""
        theirs = _heading(self.base, edit)
        ours = _heading(self.ours, place._replace(lines=edit.lines))
        return theirs != ours and (_has_heading(self.ours, theirs) or _has_heading(self.base, ours))

    def _has_stayed_behind(self, edit: Placement, place: Placement, run: Sequence[str], file: FileLines) -> bool:
        """Whether upstream's code is still in its own file, in some form. What was found is then only a copy."""
        moved = Counter(run) if file is self.ours else Counter[str]()
        telling = (line for line in meaningful(run) if self.base.counts[line] == 1 and line not in (_START, _END))
        if any(self.ours.counts[line] > moved[line] for line in telling):
            return True
        function = _heading(self.base, edit)
        return _has_heading(self.ours, function) and (file is not self.ours or _heading(file, place) != function)


def gives(file: FileLines, choices: Iterable[set[Placement]], result: Sequence[str], *, in_part: bool = False) -> bool:
    """Whether one placement of each set makes the result. With `in_part`, any edit or new line may be lacking."""
    ours = file.lines
    wanted = FileLines(result).lines

    def ends(start: int, lines: tuple[str, ...]) -> Iterator[int]:
        """Where these lines can end in the result."""
        if not in_part:
            yield from [start + len(lines)] if wanted[start : start + len(lines)] == lines else []
            return
        rest = iter(lines)
        end = start
        yield end
        while end < len(wanted) and wanted[end] in rest:
            end += 1
            yield end

    # How much of the file has been used, and how much of the result that has made.
    states = {(0, 0)}
    for places in sorted(choices, key=lambda places: max(places)[:2]):
        following = set(states) if in_part or ALREADY_THERE in places else set()
        for used, made in states:
            for place in (place for place in places if place.start >= used):
                kept = place.start - used
                if wanted[made : made + kept] == ours[used : place.start]:
                    following.update((place.end, end) for end in ends(made + kept, place.lines))
        # Each line that may be lacking gives another state. Giving up on some can only fail to find a proof.
        states = set(nlargest(_MOST_STATES, following))
    return any(ours[used:] == wanted[made:] for used, made in states)


def _is_part_of(some: Iterable[str], lines: Iterable[str]) -> bool:
    rest = iter(lines)
    return all(line in rest for line in some)


def _anchored(one: FileLines, other: FileLines) -> dict[int, int]:
    """The place in the other file of each line that stays, as part of a run that names one place in both."""
    runs: list[list[tuple[int, int]]] = []
    for place, twin in sorted(matches(one.lines, other.lines).items()):
        if not runs or runs[-1][-1] != (place - 1, twin - 1):
            runs.append([])
        runs[-1].append((place, twin))
    telling = (run for run in runs if _names_one_place(one.lines[run[0][0] : run[-1][0] + 1], one, other))
    return {place: twin for run in telling for place, twin in run}


def _names_one_place(run: Sequence[str], *files: FileLines) -> bool:
    return any(map(is_meaningful, run)) and all(len(file.places_of(run)) == 1 for file in files)


def _stand_together(anchors: dict[int, int], places: range) -> bool:
    return len({anchors[place] - place if place in anchors else None for place in places}) == 1 and places[0] in anchors


def _can_stand_side_by_side(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether the lines that each side inserted at one place are whole, at one depth, and not the same lines."""
    depths = {
        min((_indent(line) for line in side if line.strip()), default=0)
        for side in (ours, theirs)
        if "".join(side).strip()
    }
    balances = (sum(map("".join(side).count, "([{")) - sum(map("".join(side).count, ")]}")) for side in (ours, theirs))
    return len(depths) < 2 and not any(balances) and not _is_part_of(meaningful(theirs), ours)


def _heading(file: FileLines, edit: Placement) -> str:
    return heading(file.lines, edit.start, [*file.lines[edit.start : edit.end], *edit.lines])


def _has_heading(file: FileLines, text: str) -> bool:
    return bool(text) and any(line.strip().startswith(text) for line in file.counts)


def _first_text(lines: Iterable[str]) -> str:
    return next((line for line in lines if line.strip()), "")


def _opens(line: str) -> bool:
    """Whether it governs the next line, as the start of a block or a decorator does."""
    return line.rstrip().endswith((*":([{\\", "&&", "||")) or line.lstrip().startswith(("@", "#[", "#if", "/*"))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
