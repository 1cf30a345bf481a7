"""Where upstream's hunks belong in a file on which git's cherry-pick gives no answer. No I/O.

A hunk is placed only where its surroundings agree. The commit's own result settles nothing but on which side of
the fork's own lines it goes, where those stand exactly in its place.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from bot.base.linediff import Edit, edits, is_meaningful, matches, squeezed
from bot.picks.compare.differences import LONGEST_LINE, heading

_VALUE = re.compile(r""""[^"]*"|'[^']*'|\b(?:v|go)?\d[\w.+-]*|\b[0-9a-f]{7,}\b|\b(?:true|false)\b""", re.I)
_SETTING = re.compile(r"\s*((?:\w+\s+)?[\w.-]+)\s*(?::=|\?=|[=:])\s*[\w./:@+-]+[,;]?\s*")
_FUNCTION = re.compile(r"(?:func\s*\([^)]*\))?.*?(\w+)(?:\[[^\]]*\])?\s*\(")
_LEAST_LIKENESS = 0.6
_MOST_LIKENESS_TRIALS = 400


@dataclass(frozen=True)
class Placed:
    """What one of upstream's hunks comes to in the fork's file."""

    # None if it belongs nowhere in that file.
    at: int | None
    added: Sequence[str] = ()
    # The places of the fork's lines that it takes out.
    removed: Collection[int] = ()
    # The surroundings agree on both sides.
    firm: bool = False


def is_old_value(upstreams: str, forks: str) -> bool:
    """Whether two lines are the same but for whitespace, or a number, a string or the value that a name is given."""
    if squeezed(upstreams) == squeezed(forks):
        return True
    if max(len(upstreams), len(forks)) > LONGEST_LINE:
        return False
    settings = [_SETTING.fullmatch(line) for line in (upstreams, forks)]
    if settings[0] and settings[1]:
        return settings[0][1] == settings[1][1]
    shapes = [squeezed(_VALUE.sub("\0", line.replace("// indirect", ""))) for line in (upstreams, forks)]
    if shapes[0] != shapes[1]:
        return False
    if not any(quote in upstreams + forks for quote in "\"'"):
        return True
    # In `"name": "value"` the first string is no value, nor is a string in a list.
    keys = [_VALUE.findall(line)[:1] for line in (upstreams, forks)]
    return is_meaningful(shapes[0]) or (shapes[0].count("\0") > 1 and keys[0] == keys[1])


def applied(lines: Sequence[str], hunks: Iterable[Placed]) -> list[str]:
    removed: set[int] = set()
    added: dict[int, list[str]] = defaultdict(list)
    for hunk in hunks:
        if hunk.at is not None:
            removed.update(hunk.removed)
            added[hunk.at] += hunk.added
    result: list[str] = []
    for index in range(len(lines) + 1):
        result += added.get(index, ())
        if index < len(lines) and index not in removed:
            result.append(lines[index])
    return result


class Placer:
    """Upstream changed `base` to `theirs`. The commit changed `ours` to `result`."""

    def __init__(self, base: Sequence[str], theirs: Sequence[str], ours: Sequence[str], result: Sequence[str]) -> None:
        self._base, self._theirs, self._ours = base, theirs, ours
        self._result = "\n".join(["", "\0", *map(squeezed, result), "\0", ""])
        self.hunks = edits(base, theirs)
        self._places = _counterparts(base, ours)

    def place(self, hunk: Edit) -> Placed:
        base, ours, places = self._base, self._ours, self._places
        added = self._theirs[hunk.new_start : hunk.new_end]
        low, high = self.window(hunk)
        replaced = [places[i] for i in range(hunk.start, hunk.end) if i in places]
        removed = {
            places[i] for i in range(hunk.start, hunk.end) if i in places and is_old_value(base[i], ours[places[i]])
        }
        above, below = self._agrees(hunk.start - 1, -1), self._agrees(hunk.end, 1)
        candidates = [replaced[0], replaced[-1] + 1] if any(is_meaningful(ours[i]) for i in removed) else []
        candidates += [at for at, agrees in ((low, above), (high, below)) if agrees]
        if not candidates or not self._same_function(hunk, candidates[0]):
            return Placed(None)
        own = [index for index in range(low, high) if index not in removed]
        if any(is_meaningful(ours[index]) and ours[index] in added for index in own):
            return Placed(low, _union([ours[index] for index in own], added), range(low, high))
        chosen = max(candidates, key=lambda at: self._fit(at, added, removed))
        return Placed(chosen, added, removed, firm=above and below and not own)

    def window(self, hunk: Edit) -> tuple[int, int]:
        """The fork's lines between the nearest lines around the hunk that both files have."""
        places = self._places
        low = next((places[i] + 1 for i in reversed(range(hunk.start)) if i in places), 0)
        return low, next((places[i] for i in range(hunk.end, len(self._base)) if i in places), len(self._ours))

    def _agrees(self, index: int, step: int) -> bool:
        """Whether the fork has the lines on this side of a hunk, up to one that says something."""
        expected = None
        while 0 <= index < len(self._base):
            place = self._places.get(index)
            if place is None or (expected is not None and place != expected):
                return False
            if is_meaningful(self._base[index]):
                return True
            index, expected = index + step, place + step
        return expected is None or not 0 <= expected < len(self._ours)

    def _same_function(self, hunk: Edit, at: int) -> bool:
        """Two functions can have the same lines in them. A new function lies in none."""
        if (self._theirs[hunk.new_start : hunk.new_end] or [" "])[0].lstrip("\n")[:1].strip() or hunk.start == 0:
            return True
        names = [_FUNCTION.match(heading(*place)) for place in ((self._base, hunk.start), (self._ours, at))]
        return not (names[0] and names[1]) or names[0][1] == names[1][1]

    def _fit(self, at: int, added: Sequence[str], removed: Collection[int]) -> int:
        """On how many sides the commit has put the hunk's lines beside the lines that stand at this place."""
        above = next((self._ours[i] for i in reversed(range(at)) if i not in removed), "\0")
        below = next((self._ours[i] for i in range(at, len(self._ours)) if i not in removed), "\0")
        sides = ([above, *added[:3]], [*added[-3:], below])
        return sum("\n".join(["", *map(squeezed, side), ""]) in self._result for side in sides)


def _counterparts(base: Sequence[str], ours: Sequence[str]) -> dict[int, int]:
    """The fork's line for each of upstream's: the same, or what the fork has made of it."""
    base_keys, our_keys = ([squeezed(line) for line in lines] for lines in (base, ours))
    places = matches(base_keys, our_keys)
    for edit in edits(base_keys, our_keys):
        size, new_size, at = edit.end - edit.start, edit.new_end - edit.new_start, edit.new_start
        if size * new_size > _MOST_LIKENESS_TRIALS:
            continue
        for index in range(edit.start, edit.end):
            others = range(at, edit.new_end)
            like = next((j for j in others if is_old_value(base[index], ours[j])), None)
            if like is None:
                like = next((j for j in others if _resemble(base_keys[index], our_keys[j])), None)
            if like is not None:
                places[index], at = like, like + 1
    return places


def _resemble(one: str, other: str) -> bool:
    matcher = SequenceMatcher(None, one[:200], other[:200], autojunk=False)
    return all(ratio() >= _LEAST_LIKENESS for ratio in (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio))


def _union(own: Sequence[str], added: Sequence[str]) -> list[str]:
    """The fork has some of the hunk's lines already, and must not get them twice."""
    lines: list[str] = []
    at = 0
    for edit in edits(own, added):
        new = added[edit.new_start : edit.new_end]
        lines += own[at : edit.start]
        lines += [old for old in own[edit.start : edit.end] if not any(is_old_value(line, old) for line in new[:50])]
        lines += new
        at = edit.end
    return [*lines, *own[at:]]
