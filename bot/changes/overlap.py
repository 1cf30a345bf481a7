"""How many of a change's lines another change has."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from bot.git.patches import ABSENT, FileChange, Patch

# Lines of punctuation alone are in every change, so they show no likeness.
_MEANINGFUL = re.compile(rb"[A-Za-z0-9\x80-\xff]")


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


def exact_lines(file: FileChange) -> list[bytes]:
    """Changed lines with their signs; for a change without any, what describes it."""
    found = [line for hunk in file.hunks for line in hunk.lines]
    return found or [f"!{mark}".encode(errors="surrogateescape") for mark in sorted(marks(file))]


def loose_lines(file: FileChange) -> Counter[bytes]:
    """The meaningful changed lines, without whitespace."""
    name = b"" if any(hunk.text for hunk in file.hunks) else file.path.rpartition("/")[2].encode(errors="replace")
    lines = Counter(b"".join(line.split()) + name for line in exact_lines(file) if _MEANINGFUL.search(line))
    if not name:
        return lines + _unread(file)
    return _unread(file) or lines


def _unread(file: FileChange) -> Counter[bytes]:
    """A hunk whose text was not kept counts as that many lines which only the same hunk has."""
    return Counter({hunk.digest: hunk.size for hunk in file.hunks if hunk.text is None})


def all_loose_lines(files: Iterable[FileChange]) -> Counter[bytes]:
    total: Counter[bytes] = Counter()
    for file in files:
        total.update(loose_lines(file))
    return total


class LinePool:
    """Upstream's lines, whatever their file."""

    def __init__(self, patch: Patch) -> None:
        self._patch = patch

    @cached_property
    def source(self) -> Counter[bytes]:
        return all_loose_lines(file for file in self._patch.files if not file.generated)

    @cached_property
    def everything(self) -> Counter[bytes]:
        generated = [file for file in self._patch.files if file.generated]
        digests = Counter({hunk.digest: hunk.size for file in generated for hunk in file.hunks})
        return self.source + all_loose_lines(generated) + digests


def net_lines(files: Iterable[FileChange]) -> Counter[bytes]:
    """Exact lines, once those that are both removed and added have cancelled out."""
    lines = Counter(line for file in files for line in exact_lines(file) if not line.startswith(b"!"))
    opposite = Counter({(b"-" if line[:1] == b"+" else b"+") + line[1:]: count for line, count in lines.items()})
    return lines - opposite
