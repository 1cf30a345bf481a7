"""Comparing lists of lines in memory. Lines that stand once on each side anchor it, so a brace cannot mislead it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

# difflib is quadratic. A larger stretch without an anchor counts as replaced whole.
_MOST_PAIRS = 1_000_000
_WORD = re.compile(r"[^\W_]")


class Edit(NamedTuple):
    """`old[start:end]` becomes `new[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int


def split_lines(data: bytes) -> list[str]:
    """The lines of a file, with their line ends. Encoding them again gives the same bytes."""
    *whole, last = data.decode(errors="surrogateescape").split("\n")
    lines = [f"{line}\n" for line in whole]
    return [*lines, last] if last else lines


def squeezed(line: str) -> str:
    return "".join(line.split())


def is_meaningful(line: str) -> bool:
    """Lines of punctuation alone are in every change, so they show no likeness."""
    return bool(_WORD.search(line))


def edits(old: Sequence[str], new: Sequence[str]) -> list[Edit]:
    found = []
    at = 0
    new_at = 0
    for index, new_index in (*sorted(matches(old, new).items()), (len(old), len(new))):
        if index > at or new_index > new_at:
            found.append(Edit(at, index, new_at, new_index))
        at = index + 1
        new_at = new_index + 1
    return found


def matches(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """The place in `new` of each line of `old` that stays."""
    found: dict[int, int] = {}
    stretches = [Edit(0, len(old), 0, len(new))]
    while stretches:
        start, end, new_start, new_end = stretches.pop()
        while start < end and new_start < new_end and old[start] == new[new_start]:
            found[start] = new_start
            start = start + 1
            new_start = new_start + 1
        while start < end and new_start < new_end and old[end - 1] == new[new_end - 1]:
            end = end - 1
            new_end = new_end - 1
            found[end] = new_end
        ours = old[start:end]
        theirs = new[new_start:new_end]
        if anchors := [(start + i, new_start + j) for i, j in _anchors(ours, theirs)]:
            found.update(anchors)
            for index, new_index in (*anchors, (end, new_end)):
                if start < index and new_start < new_index:
                    stretches.append(Edit(start, index, new_start, new_index))
                start = index + 1
                new_start = new_index + 1
        else:
            found.update((start + i, new_start + j) for i, j in _common(ours, theirs))
    return found


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest series of unique lines that both have in one order."""
    old_counts = Counter(old)
    new_counts = Counter(new)
    places = {line: j for j, line in enumerate(new) if new_counts[line] == old_counts[line] == 1}
    pairs = [(i, places[line]) for i, line in enumerate(old) if line in places and is_meaningful(line)]
    ends: list[int] = []
    last_of_length: list[int] = []
    previous: list[int] = []
    for position, (_, j) in enumerate(pairs):
        length = bisect_left(ends, j)
        previous.append(last_of_length[length - 1] if length else -1)
        ends[length : length + 1] = [j]
        last_of_length[length : length + 1] = [position]
    series = []
    position = last_of_length[-1] if pairs else -1
    while position >= 0:
        series.append(pairs[position])
        position = previous[position]
    return series[::-1]


def _common(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    if 0 < len(old) * len(new) <= _MOST_PAIRS:
        for block in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
            yield from ((block.a + offset, block.b + offset) for offset in range(block.size))


def clashes(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[Edit, Edit]]:
    """Each of our edits with each of theirs that it overlaps or touches. A merge conflicts there."""
    others = edits(base, theirs)
    return [
        (one, other)
        for one in edits(base, ours)
        for other in others
        if one.start <= other.end and other.start <= one.end
    ]


class CommonLines:
    """How many lines of one text another has, in order. It counts exactly, by Hyyrö's bit-parallel method."""

    def __init__(self, text: Sequence[str]) -> None:
        self._length = len(text)
        self._places = dict.fromkeys(text, 0)
        for place, line in enumerate(text):
            self._places[line] |= 1 << place

    def __call__(self, other: Iterable[str]) -> int:
        unmatched = everything = (1 << self._length) - 1
        for line in other:
            if found := unmatched & self._places.get(line, 0):
                unmatched = (unmatched + found | unmatched - found) & everything
        return self._length - unmatched.bit_count()


class Text:
    """A file without its blank lines and line ends, in the forms in which it is searched."""

    # Stands for the start and the end of the file.
    EDGE = "\0edge"

    def __init__(self, lines: Iterable[str]) -> None:
        self.lines = [self.EDGE, *filter(None, map(str.rstrip, lines)), self.EDGE]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.lines)

    @cached_property
    def squeezed(self) -> Counter[str]:
        return Counter(map(squeezed, self.lines))

    @cached_property
    def common(self) -> CommonLines:
        return CommonLines(meaningful(self.lines))

    def count(self, run: Sequence[str]) -> int:
        """How often these lines stand together."""
        return self._joined.count(_joined(run))

    @cached_property
    def _joined(self) -> str:
        return _joined(self.lines)


def meaningful(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(_WORD.search, lines))


def _joined(lines: Iterable[str]) -> str:
    return "\n{}\n".format("\n\n".join(lines))
