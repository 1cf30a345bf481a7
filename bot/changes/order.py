"""Noticing upstream's lines in another place than its change gives them, or once too often. No I/O.

Lines are compared without whitespace, and only where they say something. This can only ask for an approval.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from bot.base.linediff import edits, is_meaningful, squeezed
from bot.git.patches import FileChange, Hunk

# The order of a Go file's imports means nothing.
_GO_IMPORT = re.compile(r'\t(?:[\w.]+ )?"[\w./~-]+"\s*')

_VALUE = re.compile(r'"[^"]*"|\b(?:v|go)?\d[\w.+-]*|\b(?:true|false)\b')

Lines = list[str]


@dataclass
class Moves:
    """About one file."""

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
            old, new = expected[edit.start : edit.end], result[edit.new_start : edit.new_end]
            # Another value in the same place is no move, even if upstream gives that value elsewhere.
            if len(old) != len(new) or list(map(_shape, old)) != list(map(_shape, new)):
                self.extra.append(significant(new))
                self.lacking.update(significant(old))
        written = {line for run in added_runs(ours, result) for line in run}
        self.passed = {line for run in self.extra for line in run if line in self.lacking} - written


def misplaced(files: Mapping[str, Moves], left_out: Iterable[FileChange]) -> list[str]:
    """`left_out` are upstream's changes that would apply cleanly to files which the pick does not touch."""
    untouched = [significant(lines_with(b"+", hunk)) for file in left_out for hunk in file.hunks]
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


def significant(lines: Iterable[str]) -> Lines:
    return [squeezed(line) for line in lines if is_meaningful(line) and not _GO_IMPORT.fullmatch(line)]


def lines_with(sign: bytes, hunk: Hunk) -> Lines:
    return [line[1:].decode(errors="surrogateescape") for line in hunk.lines if line.startswith(sign)]
