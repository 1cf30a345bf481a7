"""The one view of a difference: from what a file should be to what it is, with line numbers and context."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bot.base.linediff import Edit, edits

CONTEXT = 3
LONGEST_LINE = 2000
# A definition that starts in the first column, as git has it, or a method in the usual languages.
_HEADING = re.compile(r"[A-Za-z_$]|\s+(?:(?:async|pub|public|private|protected|static)\s+)*(?:def|fn|function)\s")
_LABEL = re.compile(r"\w+:\s*$")

Kind = Literal["source", "modules", "generated"]


@dataclass(frozen=True)
class Difference:
    path: str
    # Where its first change stands in the commit's file, from 1.
    line: int
    # Each starts with a space, `+` or `-`.
    lines: tuple[str, ...]
    function: str = ""
    # A reader is shown `modules` as a table, and need not read `generated`.
    kind: Kind = "source"
    # Lines are left off its end, or one is shortened.
    cut: bool = False

    @property
    def changes(self) -> list[str]:
        return [line for line in self.lines if line[0] != " "]

    @property
    def start(self) -> int:
        """The number of its first line."""
        return self.line - next((count for count, line in enumerate(self.lines) if line[0] != " "), 0)


def differences(path: str, expected: Sequence[str], actual: Sequence[str]) -> list[Difference]:
    groups: list[list[Edit]] = []
    for edit in edits(expected, actual):
        if groups and edit.start - groups[-1][-1].end <= 2 * CONTEXT:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return [_difference(path, expected, actual, group) for group in groups]


def signed(path: str, line: int, lines: Sequence[str], function: str = "") -> Difference:
    """From lines of a file that have been given their signs."""
    shown = tuple(readable(text.removesuffix("\n")[:LONGEST_LINE]) for text in lines)
    return Difference(path, line, shown, readable(function), cut=any(len(text) > LONGEST_LINE + 1 for text in lines))


def readable(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="replace")


def heading(lines: Sequence[str], before: int) -> str:
    """The line that opens the function, or whatever else, in which this place lies."""
    indent = next((_indent(line) for line in lines[before:] if line.strip()), 0)
    for index in reversed(range(min(before, len(lines)))):
        line = lines[index]
        if _HEADING.match(line) and (not _indent(line) or _indent(line) < indent):
            is_go_label = _LABEL.match(line) and lines[index + 1 : index + 2] and lines[index + 1].startswith("\t")
            if not is_go_label:
                return line.strip()[:120]
    return ""


def within(found: Iterable[Difference], most_lines: int) -> list[Difference]:
    """Past the limit, each keeps only its place."""
    kept: list[Difference] = []
    for difference in found:
        if len(difference.lines) > most_lines:
            lead = difference.line - difference.start
            difference = replace(difference, lines=difference.lines[: most_lines if most_lines > lead else 0], cut=True)
        most_lines -= len(difference.lines)
        if difference.lines or not kept or kept[-1].path != difference.path:
            kept.append(difference)
    return kept


def _difference(path: str, expected: Sequence[str], actual: Sequence[str], group: list[Edit]) -> Difference:
    first = group[0]
    lines, at = [], max(first.new_start - CONTEXT, 0)
    for edit in group:
        lines += [f" {line}" for line in actual[at : edit.new_start]]
        lines += [f"-{line}" for line in expected[edit.start : edit.end]]
        lines += [f"+{line}" for line in actual[edit.new_start : edit.new_end]]
        at = edit.new_end
    lines += [f" {line}" for line in actual[at : at + CONTEXT]]
    opens_one = first.new_start < first.new_end and _HEADING.match(actual[first.new_start])
    return signed(path, first.new_start + 1, lines, "" if opens_one else heading(actual, first.new_start))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
