"""Searching one release's changes by their words, with SQLite's BM25."""

import sqlite3
import weakref
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from bot.tasks.advisories.flaw_words import words_in
from bot.tasks.advisories.release_changes import ReleaseChange

_COLUMNS = {"title": 3.0, "message": 1.0, "paths": 1.0, "lines": 0.5, "tests": 0.5}
_SHORTEST_LINE = 8


class ReleaseIndex:
    def __init__(self, changes: Sequence[ReleaseChange]) -> None:
        self.changes = changes

    def scores(self, words: Sequence[str], **weights: float) -> list[float]:
        """How well each change matches any of the words. With `weights`, only those columns count."""
        numbers = ", ".join(str((weights or _COLUMNS).get(column, 0)) for column in _COLUMNS)
        query = f"SELECT rowid, -bm25(changes, {numbers}) FROM changes WHERE changes MATCH ?"
        found = dict(self._table.execute(query, [" OR ".join(f'"{word}"' for word in words)])) if words else {}
        return [found.get(place, 0.0) for place in range(len(self.changes))]

    def has_like(self, change: ReleaseChange) -> bool:
        """Whether one of these changes has over half of its lines in common with another release's change."""
        own = _telling_lines(change)
        shared = Counter(other for line in own for other in self._by_line.get(line, ()))
        return any(2 * count > max(len(own), size) for (_, size), count in shared.items())

    @cached_property
    def _table(self) -> sqlite3.Connection:
        table = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, table.close)
        table.execute(f"CREATE VIRTUAL TABLE changes USING fts5({', '.join(_COLUMNS)}, tokenize=porter)")
        texts = ((x.titles, x.messages, x.paths, x.lines, x.test_lines) for x in self.changes)
        rows = ((place, *map(words_in, columns)) for place, columns in enumerate(texts))
        table.executemany(f"INSERT INTO changes(rowid, {', '.join(_COLUMNS)}) VALUES (?, ?, ?, ?, ?, ?)", rows)
        return table

    @cached_property
    def _by_line(self) -> dict[str, list[tuple[int, int]]]:
        """The place and the number of lines of each change that has the line."""
        found = defaultdict(list)
        for place, lines in enumerate(map(_telling_lines, self.changes)):
            for line in lines:
                found[line].append((place, len(lines)))
        return found


def _telling_lines(change: ReleaseChange) -> set[str]:
    return {line for line in map(str.strip, change.lines) if len(line) >= _SHORTEST_LINE}
