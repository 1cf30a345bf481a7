"""The lines that a change adds and removes, exactly as they stand."""

from collections import Counter
from collections.abc import Iterable

from bot.git.patches import ABSENT, FileChange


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


def net_lines(files: Iterable[FileChange]) -> Counter[bytes]:
    """Exact lines, once those that are both removed and added have cancelled out."""
    lines = Counter(line for file in files for line in exact_lines(file) if not line.startswith(b"!"))
    opposite = Counter({(b"-" if line[:1] == b"+" else b"+") + line[1:]: count for line, count in lines.items()})
    return lines - opposite
