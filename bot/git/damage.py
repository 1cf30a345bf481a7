"""Finding out whether a mirror is damaged, and throwing away one that is."""

import hashlib
import shutil
import time
from contextlib import suppress
from pathlib import Path

from bot.base.errors import BotError
from bot.base.locks import file_lock
from bot.git.run import Git, GitError
from bot.git.upkeep import TIMEOUT_SECONDS, beside, pack_files, remove_mirror

SECONDS_BETWEEN_REBUILDS = 600
# After a look that found nothing, the next waits this many times as long as it took.
_REST = 20
_CHECKSUM_BYTES = 20


def is_damage(error: BotError) -> bool:
    """Whether a mirror that the failed command read is damaged, so that `repairing` will rebuild it."""
    return isinstance(error, GitError) and bool(damaged_mirror(error))


def damaged_mirror(error: GitError, *others: Path) -> Path | None:
    """Found by looking at the mirror. One that was just rebuilt is left alone, or clone would follow clone."""
    if error.damaged:
        return error.damaged
    read = [error.directory, *_lenders(error.directory)] if error.directory else []
    mirrors = [path for path in read if beside(path, "writers.lock").exists()] or others
    for mirror in mirrors:
        recent = was_rebuilt(mirror, since=time.time() - SECONDS_BETWEEN_REBUILDS)
        if not recent and _is_damaged(mirror, files_too=error.read_files):
            error.damaged = mirror
            break
    return error.damaged


def _lenders(directory: Path) -> list[Path]:
    """The repositories whose objects a workbench sees."""
    try:
        return [Path(store).parent for store in (directory / "objects/info/alternates").read_text().splitlines()]
    except OSError:
        return []


def was_rebuilt(directory: Path, since: float) -> bool:
    marker = beside(directory, "rebuilt")
    return marker.exists() and marker.stat().st_mtime >= since


def discard(directory: Path) -> None:
    with file_lock(beside(directory, "rebuild.lock")):
        if not was_rebuilt(directory, since=time.time() - SECONDS_BETWEEN_REBUILDS):  # by another job
            beside(directory, "rebuilt").touch()
            remove_mirror(directory)


def _is_damaged(directory: Path, *, files_too: bool) -> bool:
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
