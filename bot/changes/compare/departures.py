"""Where one file departs from git's result, and whose each differing line is. No I/O."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.base.diff import Line, Sign, signed
from bot.base.linediff import Edit, edits, is_meaningful, matches
from bot.changes.compare.conflicts import Expected
from bot.changes.compare.differences import CONTEXT, LONGEST_LINE, NO_NEWLINE, Difference, heading, shown, shown_text

_RESOLVED = "! git's cherry-pick conflicts here, and the commit has upstream's edits beside the branch's lines"


@dataclass(frozen=True)
class Departure:
    """One place in a file. Its lines are signed as the change, or the commit, has them."""

    differences: tuple[Difference, ...]
    # What the commit does there and the change does not.
    own: tuple[Line, ...] = ()
    # What the change does there and the commit does not.
    lacking: tuple[Line, ...] = ()
    # In a routine conflict: how the commit differs from the file with upstream's edits put in. It may not differ.
    without_markers: tuple[Difference, ...] | None = None
    # Where it does not: the lines as they stand.
    resolution: tuple[Difference, ...] = ()

    @property
    def path(self) -> str:
        return self.differences[0].path

    @property
    def is_cut(self) -> bool:
        return any(difference.cut for difference in self.differences)


def departures(path: str, ours: Sequence[str], expected: Expected, result: Sequence[str]) -> list[Departure]:
    """git would take the file from `ours` to `expected`, and the commit takes it to `result`."""
    return _Departures(path, ours, expected, result).all()


def covers(found: Sequence[Departure], expected: Sequence[str], result: Sequence[str]) -> bool:
    """Whether the lines shown are all that lies between the two texts."""
    changes = Counter(line for each in found for difference in each.differences for line in difference.changes)
    gone = Counter(map(shown_text, expected))
    come = Counter(map(shown_text, result))
    for line, count in changes.items():
        if line.text != NO_NEWLINE:
            (gone if line.is_removed else come)[line.text] -= count
    return gone == come and bool(changes) == (list(expected) != list(result))


class _Departures:
    def __init__(self, path: str, ours: Sequence[str], expected: Expected, result: Sequence[str]) -> None:
        self._path = path
        self._expected = expected
        self._result = result
        keys = [f"\0{line}" if place in expected.notes else line for place, line in enumerate(expected.lines)]
        self._edits = edits(keys, result)
        places = expected.as_ours
        # Which lines of each text the file had before.
        self._old_in_expected = {places[n] for n in matches(ours, [expected.lines[n] for n in places]).values()}
        self._old_in_result = set(matches(ours, result).values())

    def all(self) -> list[Departure]:
        conflicts = self._expected.conflicts
        # Both sides may have been kept, so what the file had is shown whole wherever the change removes any of it.
        whole = [range(at.start, at.start + len(each.ours) + 2) for at, each in conflicts.items() if each.removes]
        found = []
        for group in _grouped(self._edits, list(conflicts)):
            met = [at for at in conflicts if group[0].start <= at.start < group[-1].end]
            parts = _grouped(group, whole)
            differences = tuple(self._difference(self._expected, part, conflict=bool(met)) for part in parts)
            own, lacking = self._in_conflict(group, met) if met else self._by_place(group)
            departure = Departure(differences, tuple(map(shown, own)), tuple(map(shown, lacking)))
            found.append(self._without_markers(departure, group, met) if met else departure)
        return found

    def _without_markers(self, departure: Departure, group: list[Edit], met: list[range]) -> Departure:
        """Markers stay where the commit keeps a line in place of one that upstream removes: only they show that."""
        expected = self._expected
        start = group[0].new_start
        end = group[-1].new_end
        result = self._result[start:end]
        removed = Counter(line for at in met for line in expected.conflicts[at].ours) - Counter(result)
        if any(expected.conflicts[at].kept_in_another_form(removed) for at in met):
            return departure
        orders = (expected.with_edits(range(group[0].start, group[-1].end), last=last) for last in (True, False))
        lines, found = min(((lines, edits(lines, result)) for lines in orders), key=lambda each: _size(each[1]))
        moved = [Edit(edit.start, edit.end, edit.new_start + start, edit.new_end + start) for edit in found]
        plain = tuple(self._difference(Expected(lines), part, conflict=True, context=1) for part in _grouped(moved, ()))
        return replace(departure, without_markers=plain, resolution=() if plain else (self._resolution(start, end),))

    def _resolution(self, start: int, end: int) -> Difference:
        lines = self._result[max(start - 1, 0) : min(end + 1, start + 2 * CONTEXT)]
        remark = Line("+", _RESOLVED)
        function = heading(self._result, start, self._result[start:end])
        return Difference(self._path, start + 1, (remark, *map(shown, signed(" ", lines))), function, conflict=True)

    def _by_place(self, group: list[Edit]) -> tuple[list[Line], list[Line]]:
        own: list[Line] = []
        lacking: list[Line] = []
        for edit in group:
            for place in range(edit.start, edit.end):
                is_old = place in self._old_in_expected
                (own if is_old else lacking).append(Line("-" if is_old else "+", self._expected.lines[place]))
            for place in range(edit.new_start, edit.new_end):
                is_old = place in self._old_in_result
                (lacking if is_old else own).append(Line("-" if is_old else "+", self._result[place]))
        return own, lacking

    def _in_conflict(self, group: list[Edit], met: list[range]) -> tuple[list[Line], list[Line]]:
        """A conflict gives lines no place, so they are counted."""
        expected = self._expected
        conflicts = [self._expected.conflicts[at] for at in met]
        places = [n for n in range(group[0].start, group[-1].end) if n not in expected.notes and n not in expected.adds]
        had = Counter(expected.lines[place] for place in places)
        has = Counter(self._result[group[0].new_start : group[-1].new_end])
        added = has - had
        removed = had - has
        to_add = sum((conflict.still_to_add() for conflict in conflicts), Counter[str]())
        to_remove = sum((Counter(each.removes) & Counter(each.ours) for each in conflicts), Counter[str]())
        # Beside the conflict, git may have added lines of the change cleanly.
        dropped = removed & Counter(expected.lines[place] for place in places if place not in self._old_in_expected)
        stand_ins = [line for conflict in conflicts for line in conflict.kept_in_another_form(removed)]
        unadded = to_add - added + dropped
        unremoved = to_remove - removed
        moved = Counter({line: count for line, count in (unadded & unremoved).items() if not is_meaningful(line)})
        own = [*_signed("-", removed - dropped - to_remove), *_signed("+", added - to_add)]
        return own, [*_signed("-", unremoved - moved + Counter(stand_ins)), *_signed("+", unadded - moved)]

    def _difference(self, wanted: Expected, group: list[Edit], *, conflict: bool, context: int = CONTEXT) -> Difference:
        expected = wanted.lines
        result = self._result
        first = group[0]
        lines: list[Line] = []
        at = max(first.new_start - context, 0)
        for edit in group:
            lines += signed(" ", result[at : edit.new_start])
            removed = expected[edit.start : edit.end]
            added = result[edit.new_start : edit.new_end]
            lines += [*_side("-", removed, added), *_side("+", added, removed)]
            at = edit.new_end
        lines += signed(" ", result[at : at + context])
        changed = [expected[n] for n in range(first.start, first.end) if n not in wanted.notes]
        changed += result[first.new_start : first.new_end] or (() if changed else result[first.new_start :][:1])
        function = heading(result, first.new_start, changed)
        cut = any(len(line.text) > LONGEST_LINE for line in lines if not line.is_unchanged)
        lines = [_shortened(line) if line.is_unchanged else line for line in lines]
        return Difference(
            self._path, first.new_start + 1, tuple(map(shown, lines)), function, cut=cut, conflict=conflict
        )


def _grouped(found: Sequence[Edit], unbroken: Sequence[range]) -> list[list[Edit]]:
    groups: list[list[Edit]] = []
    for edit in found:
        end = groups[-1][-1].end if groups else None
        if end is not None and (edit.start - end <= 2 * CONTEXT or any(end in at[1:] for at in unbroken)):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def _size(found: Sequence[Edit]) -> int:
    return sum(edit.end - edit.start + edit.new_end - edit.new_start for edit in found)


def _signed(sign: Sign, texts: Counter[str]) -> list[Line]:
    return signed(sign, texts.elements())


def _side(sign: Sign, texts: Sequence[str], others: Sequence[str]) -> list[Line]:
    """One side of an edit. It says so if the other side differs by the line break at the end of the file."""
    lacks_break = texts and not texts[-1].endswith("\n") and f"{texts[-1]}\n" in others
    return signed(sign, [*texts, NO_NEWLINE] if lacks_break else texts)


def _shortened(line: Line) -> Line:
    return Line(line.sign, f"{line.text[: LONGEST_LINE - 2]}…") if len(line.text) >= LONGEST_LINE else line
