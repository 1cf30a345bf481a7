"""The lines that a change adds and removes: exactly as they stand, or only those that say something."""

import re
from collections import Counter
from collections.abc import Iterable

from bot.base.diff import Line, net, remark
from bot.base.linediff import is_meaningful, squeezed
from bot.git.patches import ABSENT, NO_BLOB, FileChange, Hunk

_GO_IMPORT = re.compile(r'\t(?:[\w.]+ )?"[\w./~-]+"\s*')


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
    return is_meaningful(text) and not _GO_IMPORT.fullmatch(text)


def significant(texts: Iterable[str]) -> list[str]:
    """The lines that say something, without their white space."""
    return [squeezed(text) for text in texts if is_significant(text)]


def significant_lines(hunk: Hunk) -> list[Line]:
    return [line.squeezed for line in hunk.lines if is_significant(line.text)]


def net_significant_lines(files: Iterable[FileChange]) -> frozenset[Line]:
    """The significant lines, without those that only move. A binary file's one line is its id."""
    lines: list[Line] = []
    for file in files:
        if file.opaque:
            lines += [line for line in (Line("-", file.old_blob), Line("+", file.new_blob)) if line.text != NO_BLOB]
        lines += [line for hunk in file.hunks for line in significant_lines(hunk)]
    return frozenset(net(lines))
