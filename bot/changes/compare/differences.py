"""The one view of a difference: from what a file should be to what it is, with line numbers and context."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bot.base.diff import Line, Sign

CONTEXT = 3
LONGEST_LINE = 2000
NO_NEWLINE = "! no line break at the end of the file"
# A definition that starts in the first column, as git has it, or a method in the usual languages.
_HEADING = re.compile(r"[A-Za-z_$]|\s+(?:(?:async|pub|public|private|protected|static)\s+)*(?:def|fn|function)\s")
# These stand further left than the code around them, and open nothing of their own.
_IN_PASSING = re.compile(r"\s*(?:[{)]|#|//|/?\*)")
# Python reads such a byte as a surrogate.
_SPELT_BYTES = {0xDC00 + byte: f"<0x{byte:02X}>" for byte in range(0x80, 0x100)}
_LABEL = re.compile(r"\w+:\s*$")

DifferenceKind = Literal["source", "modules", "generated"]


@dataclass(frozen=True)
class Difference:
    path: str
    # Where its first change stands in the commit's file, from 1. It is 0 for a remark on the whole file.
    line: int
    # A remark, such as on the file's mode, is the text of an added or a removed line.
    lines: tuple[Line, ...]
    function: str = ""
    # A reader is shown `modules` as a table, and need not read `generated`.
    kind: DifferenceKind = "source"
    # Lines are left off its end, one is shortened, or further differences of its file are left out.
    cut: bool = False
    # git's cherry-pick conflicts here, and these lines show how that was resolved.
    conflict: bool = False
    # If the commit lacks the file: a commit that has it.
    found_in: str | None = None
    # The file is proved all the same, so nobody needs to read this.
    proved: bool = False

    @property
    def changes(self) -> list[Line]:
        return [line for line in self.lines if not line.is_unchanged]

    @property
    def start(self) -> int:
        """The number of its first line."""
        return self.line - next((count for count, line in enumerate(self.lines) if not line.is_unchanged), 0)


def shown_text(text: str) -> str:
    """A line of a file as a difference has it: without its end, and of limited length.

    A byte that is not UTF-8 is spelt out, as in `caf<0xE9>`.
    """
    return text.removesuffix("\n")[: LONGEST_LINE - 1].translate(_SPELT_BYTES)


def shown(line: Line) -> Line:
    return Line(line.sign, shown_text(line.text))


def as_lines(sign: Sign, remarks: Iterable[Line]) -> tuple[Line, ...]:
    """Remarks as a difference has them: `+` for what the commit does, and `-` for what it should have done."""
    return tuple(Line(sign, str(each)) for each in remarks)


def heading(lines: Sequence[str], place: int, changed: Iterable[str]) -> str:
    """The line that opens the function, or whatever else, which encloses these changed lines at this place."""
    indent = min((_indent(line) for line in changed if line.strip()), default=0)
    for index in reversed(range(min(place, len(lines)) if indent else 0)):
        line = lines[index]
        is_go_label = _LABEL.match(line) and "".join(lines[index + 1 : index + 2]).startswith("\t")
        if line.strip() and _indent(line) < indent and not _IN_PASSING.match(line) and not is_go_label:
            if _HEADING.match(line):
                return shown_text(line.strip()[:120])
            indent = _indent(line)
    return ""


def within(found: Iterable[Difference], most_lines: int) -> list[Difference]:
    """Past the limit, each file keeps only the place of its next difference, marked as cut."""
    kept: list[Difference] = []
    for difference in found:
        if len(difference.lines) > most_lines:
            lead = difference.line - difference.start
            difference = replace(difference, lines=difference.lines[: most_lines if most_lines > lead else 0], cut=True)
        most_lines -= len(difference.lines)
        if difference.lines or not kept or kept[-1].path != difference.path or not kept[-1].cut:
            kept.append(difference)
    return kept


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
