"""How many of a change's lines another change has."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from bot.changes.lines import exact_lines
from bot.git.patches import FileChange, Patch

# Lines of punctuation alone are in every change, so they show no likeness.
_MEANINGFUL = re.compile(rb"[A-Za-z0-9\x80-\xff]")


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
