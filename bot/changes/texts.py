"""Reading many blobs as lines, in bounded memory."""

from collections.abc import Iterable, Mapping, Sequence

from bot.base.linediff import split_lines
from bot.git.objects import iter_blobs
from bot.git.patches import MEGABYTE, NO_BLOB
from bot.git.run import Git

# The lines of each blob that could be read; None for one that is binary or too large.
Texts = Mapping[str, Sequence[str] | None]
_MOST_BYTES = 64 * MEGABYTE
_LARGEST_FILE = 8 * MEGABYTE


def read_texts(git: Git, blobs: Iterable[str]) -> Texts:
    texts: dict[str, list[str] | None] = {NO_BLOB: []}
    room = _MOST_BYTES
    for blob, data in iter_blobs(git, (blob for blob in blobs if blob != NO_BLOB)):
        # git takes a file for binary by the same sign.
        is_text = len(data) <= min(room, _LARGEST_FILE) and b"\0" not in data[:8000]
        room -= len(data) if is_text else 0
        texts[blob] = split_lines(data) if is_text else None
    return texts
