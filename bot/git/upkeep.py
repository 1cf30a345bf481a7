"""Looking after a mirror's files: clearing what dead processes left, repacking, and removing unused mirrors."""

import logging
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.base.locks import file_lock, shared_lock
from bot.git.run import Git, GitError

log = logging.getLogger(__name__)

MOST_PACKS = 30
TIMEOUT_SECONDS = 3600
UNUSED_SECONDS = 30 * 86400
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


def remove_unused_mirrors(cache: Path) -> None:
    for pattern, seconds in (("*.git", UNUSED_SECONDS), ("*.tmp", 3600)):
        for directory in cache.glob(f"mirrors/*/{pattern}"):
            with suppress(FileNotFoundError):
                if time.time() - directory.stat().st_mtime > seconds:
                    remove_mirror(directory)


def remove_mirror(directory: Path) -> None:
    """Renamed first, so that nobody sees half a repository."""
    with suppress(FileNotFoundError):
        shutil.rmtree(directory.rename(directory.with_name(f"{uuid.uuid4().hex}.tmp")), ignore_errors=True)
