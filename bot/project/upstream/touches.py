"""Which commits changed which files, packed for the index. No blob is read."""

import codecs
import os
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from bot.git.run import Git, lines

# The commit's time comes first, so that records sort by it. Then its id, and the blobs before and after.
RECORD = struct.Struct(">Q20s20s20s")
_BULK_FILES = 300
_COMMITS_PER_PROCESS = 10_000
_DIFF = ("diff-tree", "--stdin", "--root", "-r", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
# A raw line is a colon, two modes, two ids, a letter, a tab and the path.
_BLOBS, _PATH = slice(15, 96), slice(99, None)


def scan(git: Git, commits: Sequence[tuple[str, int]], advance: Callable[[int], None]) -> Iterator[tuple[bytes, bytes]]:
    """Each path with its records, from ids and times. git is far quicker if neighbours come together."""
    batches = [commits[start : start + _COMMITS_PER_PROCESS] for start in range(0, len(commits), _COMMITS_PER_PROCESS)]
    found: dict[str, list[str]] = defaultdict(list)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        outputs = pool.map(lambda batch: git.run(*_DIFF, stdin=lines(sha for sha, _ in batch)), batches)
        for batch, output in zip(batches, outputs, strict=True):
            _collect(output.decode("ascii"), dict(batch), found)
            advance(len(batch))
    return ((_unquoted(path), bytes.fromhex("".join(records))) for path, records in found.items())


def _collect(output: str, times: dict[str, int], found: dict[str, list[str]]) -> None:
    # Each commit's id stands on a line of its own, before the lines of its files.
    for section in output.replace("\n:", "\0:").split("\n")[:-1]:
        sha, *changes = section.split("\0")
        if len(changes) > _BULK_FILES:
            changes = [change for change in changes if "vendor/" not in change]
        start = f"{times[sha]:016x}{sha}"
        for change in changes:
            found[change[_PATH]].append(start + change[_BLOBS])


def _unquoted(path: str) -> bytes:
    return codecs.decode(path[1:-1], "unicode_escape").encode("latin-1") if path.startswith('"') else path.encode()
