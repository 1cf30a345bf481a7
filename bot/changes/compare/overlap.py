"""How many of a change's lines another change has."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from bot.base.diff import Line, remark
from bot.changes.diff import marks
from bot.git.patches import FileChange, Patch

# Lines of punctuation alone are in every change, so they show no likeness.
_MEANINGFUL = re.compile(r"[A-Za-z0-9]|[^\x00-\x7f]")


def loose_lines(file: FileChange) -> Counter[Line]:
    """The meaningful changed lines, without whitespace."""
    if any(hunk.text for hunk in file.hunks):
        return Counter(line.squeezed for line in file.lines if _MEANINGFUL.search(line.text)) + _unread(file)
    name = file.path.rpartition("/")[2]
    return _unread(file) or Counter(remark(f"{mark} {name}") for mark in marks(file))


def _unread(file: FileChange) -> Counter[Line]:
    """A hunk whose text was not kept counts as that many lines which only the same hunk has."""
    return Counter({remark(hunk.digest.hex()): hunk.size for hunk in file.hunks if hunk.text is None})


def all_loose_lines(files: Iterable[FileChange]) -> Counter[Line]:
    total: Counter[Line] = Counter()
    for file in files:
        total.update(loose_lines(file))
    return total


class LinePool:
    """Upstream's lines, whatever their file."""

    def __init__(self, patch: Patch) -> None:
        self._patch = patch

    @cached_property
    def source(self) -> Counter[Line]:
        return all_loose_lines(file for file in self._patch.files if not file.generated)

    @cached_property
    def everything(self) -> Counter[Line]:
        generated = [file for file in self._patch.files if file.generated]
        digests = Counter({remark(hunk.digest.hex()): hunk.size for file in generated for hunk in file.hunks})
        return self.source + all_loose_lines(generated) + digests
