"""Looking after a mirror's files: finding damage, clearing what dead processes left, and repacking."""

import hashlib
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.base.locks import file_lock, shared_lock
from bot.git.run import Git, GitError

log = logging.getLogger(__name__)

MOST_PACKS = 30
TIMEOUT_SECONDS = 3600
# After a look that found nothing, the next waits this many times as long as it took.
_REST = 20
_CHECKSUM_BYTES = 20
_LEFTOVERS = (
    "packed-refs.lock",
    "packed-refs.new",
    "objects/pack/tmp_*",
    "objects/pack/.tmp-*",
    "objects/pack/*.keep",
    "objects/info/commit-graphs/*.lock",
    "objects/info/commit-graphs/tmp_*",
)


def beside(directory: Path, suffix: str) -> Path:
    """A file that outlasts the mirror."""
    return directory.with_name(f"{directory.name}.{suffix}")


@contextmanager
def writing(directory: Path) -> Iterator[int]:
    """Yield a lock for git to inherit. When nobody holds it, whatever is half made belongs to a dead process."""
    lock = beside(directory, "writers.lock")

    def clear() -> None:
        with suppress(BlockingIOError), file_lock(lock, wait=False):
            for pattern in _LEFTOVERS:
                for leftover in directory.glob(pattern):
                    leftover.unlink(missing_ok=True)

    clear()
    try:
        with shared_lock(lock) as descriptor:
            yield descriptor
    finally:
        clear()


def pack_files(directory: Path) -> set[Path]:
    """Unfinished ones too."""
    return set(directory.glob("objects/pack/*"))


def repack(directory: Path, *, at_least: int = MOST_PACKS) -> None:
    """Roll the small packs up, and leave the large ones. A failure costs only speed."""
    if len(list(directory.glob("objects/pack/*.pack"))) >= at_least:
        _maintain(
            directory, ("repack", "-d", "-q", "-n", "--geometric=2", "--no-write-bitmap-index"), ("pack-refs", "--all")
        )
        write_commit_graph(directory)


def write_commit_graph(directory: Path) -> None:
    _maintain(directory, ("commit-graph", "write", "--reachable", "--split", "--no-progress"))


def _maintain(directory: Path, *commands: tuple[str, ...]) -> None:
    try:
        with file_lock(beside(directory, "repack.lock"), wait=False), writing(directory) as lock:
            for command in commands:
                with Git(directory).start(*command, timeout=TIMEOUT_SECONDS, keep_open=[lock]) as process:
                    process.check()
    except BlockingIOError:
        return  # another job is at it
    except GitError as error:
        log.warning("could not tidy %s: %s", directory.name, error)


def is_damaged(directory: Path, *, files_too: bool) -> bool:
    """Whether the mirror lacks or has spoilt something. A commit graph that is spoilt is only removed."""
    rested = beside(directory, "sound" if files_too else "sound-commits")
    with suppress(OSError, ValueError):
        if time.time() < float(rested.read_text()) < time.time() + _REST * TIMEOUT_SECONDS:
            return False
    started = time.time()
    # Twice, since a repack or a fetch may be moving things meanwhile.
    if not _is_whole(directory, files_too) and not _is_whole(directory, files_too):
        return True
    if not all(map(_has_its_checksum, directory.glob("objects/info/commit-graphs/*.graph"))):
        shutil.rmtree(directory / "objects/info/commit-graphs", ignore_errors=True)
    with suppress(OSError):
        rested.write_text(str(time.time() + _REST * (time.time() - started)))
    return False


def _is_whole(directory: Path, files_too: bool) -> bool:
    if not directory.is_dir():
        return False
    packs = [path for path in pack_files(directory) if path.match("pack-*.pack") or path.match("pack-*.idx")]
    if files_too and not all(map(_has_its_checksum, packs)):
        return False
    git = Git(directory, config={"core.commitGraph": "false"})
    depth = ["--objects"] if files_too else []
    with git.start("rev-list", "--quiet", "--all", *depth, timeout=TIMEOUT_SECONDS) as process:
        return process.wait() <= 0  # one that was killed has shown nothing


def _has_its_checksum(path: Path) -> bool:
    """git ends these files with the SHA-1 of all that comes before."""
    digest = hashlib.sha1(usedforsecurity=False)
    try:
        with path.open("rb") as file:
            left = path.stat().st_size - _CHECKSUM_BYTES
            while left > 0 and (chunk := file.read(min(left, 1 << 20))):
                digest.update(chunk)
                left -= len(chunk)
            return file.read() == digest.digest()
    except FileNotFoundError:  # rolled into another
        return True
