"""Noticing upstream's lines in another place than its change gives them, or once too often. No I/O.

Lines are compared without whitespace, and only where they say something. This can only ask for an approval.
"""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from bot.base.diff import texts_of
from bot.base.linediff import edits, squeezed
from bot.changes.diff import significant
from bot.git.patches import FileChange

_VALUE = re.compile(r'"[^"]*"|\b(?:v|go)?\d[\w.+-]*|\b(?:true|false)\b')

Lines = list[str]


@dataclass
class Moves:
    """The lines that have changed places in one file."""

    # The runs of lines that upstream adds, if git's cherry-pick is clean here and so their place is certain.
    certain: list[Lines] = field(default_factory=list)
    # How the file differs from what upstream's change would give.
    extra: list[Lines] = field(default_factory=list)
    lacking: set[str] = field(default_factory=set)
    # A diff shows a line of the fork's as moved when upstream's lines have in fact moved past it.
    passed: set[str] = field(default_factory=set)

    def note(self, ours: Sequence[str], expected: Sequence[str], result: Sequence[str]) -> None:
        self.certain = added_runs(ours, expected)
        for edit in edits([squeezed(line) for line in expected], [squeezed(line) for line in result]):
            old = expected[edit.start : edit.end]
            new = result[edit.new_start : edit.new_end]
            # Another value in the same place is no move, even if upstream gives that value elsewhere.
            if len(old) != len(new) or list(map(_shape, old)) != list(map(_shape, new)):
                self.extra.append(significant(new))
                self.lacking.update(significant(old))
        written = {line for run in added_runs(ours, result) for line in run}
        self.passed = {line for run in self.extra for line in run if line in self.lacking} - written


def misplaced(files: Mapping[str, Moves], clean: Iterable[FileChange], left_out: Container[str]) -> list[str]:
    """`clean` are upstream's changes to files in which git has no conflict. The pick does not touch `left_out`."""
    untouched = []
    for file in clean:
        added = [significant(texts_of("+", hunk.lines)) for hunk in file.hunks]
        if file.path in left_out:
            untouched += added
        elif file.path in files:
            files[file.path].certain += added  # the file may have had them already
    runs = list(filter(None, [*untouched, *(run for moves in files.values() for run in moves.certain)]))
    absent = {line for run in untouched for line in run}.union(*(moves.lacking for moves in files.values()))
    moved_runs = list(filter(absent.issuperset, runs))
    moved_lines = absent & {line for run in runs for line in run}

    def is_misplaced(moves: Moves) -> bool:
        """Code of the pick's own may well repeat a few of upstream's lines, so only whole runs count."""
        upstreams = moved_lines.union(*moves.certain, moves.passed if moves.certain else ())
        extra = {line for run in moves.extra for line in run}
        return any(map(upstreams.issuperset, filter(None, moves.extra))) or any(map(extra.issuperset, moved_runs))

    return [path for path, moves in files.items() if is_misplaced(moves)]


def _shape(line: str) -> str:
    return squeezed(_VALUE.sub("\0", line))


def added_runs(old: Sequence[str], new: Sequence[str]) -> list[Lines]:
    return [significant(new[edit.new_start : edit.new_end]) for edit in edits(old, new)]
