"""The lines that a change adds and removes: exactly as they stand, or only those that say something."""

import re
from collections import Counter
from collections.abc import Iterable

from bot.base.diff import Line, net, remark
from bot.base.linediff import squeezed
from bot.git.patches import ABSENT, NO_BLOB, FileChange, Hunk

# It has a letter or a digit, and is no Go import.
_SIGNIFICANT = r'(?!\t(?:[\w.]+ )?"[\w./~-]+"[^\S\n]*$).*?[^\W_].*'
_SIGNIFICANT_TEXT = re.compile(_SIGNIFICANT)
_SIGNIFICANT_LINES = re.compile(rf"^([+-])({_SIGNIFICANT})", re.M)


def marks(file: FileChange) -> set[str]:
    """What changes about a file besides its lines."""
    if file.new_mode == ABSENT:
        return {"deleted file"}
    found = {f"content {file.new_blob}"} if file.opaque else set()
    if file.old_mode != file.new_mode:
        found.add(f"{'new file ' if file.old_mode == ABSENT else ''}mode {file.new_mode}")
    if file.old_path != file.path:
        found.add(f"renamed from {file.old_path} to {file.path}")
    return found


def exact_lines(file: FileChange) -> list[Line]:
    """The changed lines. A change that has none is described by remarks."""
    return file.lines or [remark(mark) for mark in sorted(marks(file))]


def net_lines(files: Iterable[FileChange]) -> Counter[Line]:
    """The exact lines, without those that only move."""
    return net(line for file in files for line in file.lines)


def is_significant(text: str) -> bool:
    """Whether a line says something. Punctuation does not, and neither does the place of a Go import."""
    return bool(_SIGNIFICANT_TEXT.match(text))


def significant(texts: Iterable[str]) -> list[str]:
    """The lines that say something, without their white space."""
    return [squeezed(text) for text in texts if is_significant(text)]


def significant_lines(hunk: Hunk) -> list[Line]:
    return [Line(sign, squeezed(text)) for sign, text in _SIGNIFICANT_LINES.findall(hunk.written)]


def net_significant_lines(files: Iterable[FileChange]) -> frozenset[Line]:
    """The significant lines, without those that only move. A binary file's one line is its id."""
    return frozenset(net(line for file in files for lines in significant_hunks(file) for line in lines))


def significant_hunks(file: FileChange) -> list[list[Line]]:
    if file.opaque:
        return [[line for line in (Line("-", file.old_blob), Line("+", file.new_blob)) if line.text != NO_BLOB]]
    return list(map(significant_lines, file.hunks))
