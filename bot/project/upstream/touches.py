"""Which commits changed which files, packed for the index. No blob is read."""

import os
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from bot.git.diffs import RAW_DIFF, parse_raw
from bot.git.run import Git, lines

# The commit's time comes first, so that records sort by it. Then its id, and the blobs before and after.
RECORD = struct.Struct(">Q20s20s20s")
_BULK_FILES = 300
_COMMITS_PER_PROCESS = 10_000
_DIFF = (*RAW_DIFF, "--stdin", "--root", "--no-renames")


def scan(git: Git, commits: Sequence[tuple[str, int]], advance: Callable[[int], None]) -> Iterator[tuple[bytes, bytes]]:
    """Each path with its records, from ids and times. git is far quicker if neighbours come together."""
    batches = [commits[start : start + _COMMITS_PER_PROCESS] for start in range(0, len(commits), _COMMITS_PER_PROCESS)]
    found: dict[str, list[str]] = defaultdict(list)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        outputs = pool.map(lambda batch: git.run(*_DIFF, stdin=lines(sha for sha, _ in batch)), batches)
        for batch, output in zip(batches, outputs, strict=True):
            _collect(output, dict(batch), found)
            advance(len(batch))
    return ((path.encode(errors="surrogateescape"), bytes.fromhex("".join(records))) for path, records in found.items())


def _collect(output: bytes, times: dict[str, int], found: dict[str, list[str]]) -> None:
    # Each commit's id stands on a line of its own, before the lines of its files.
    for section in output.replace(b"\n:", b"\0:").split(b"\n")[:-1]:
        sha, *changes = section.split(b"\0")
        if len(changes) > _BULK_FILES:
            changes = [change for change in changes if b"vendor/" not in change]
        start = f"{times[sha.decode()]:016x}{sha.decode()}"
        for change in map(parse_raw, changes):
            found[change.path].append(start + change.old[1] + change.new[1])
