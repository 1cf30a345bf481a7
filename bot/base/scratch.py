"""Temporary folders. Each process keeps its own in one place, and clears away what killed processes left."""

import atexit
import fcntl
import os
import shutil
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

_PREFIX = "backport-bot-scratch-"
# A folder exists for a moment before it is locked.
_YOUNG_SECONDS = 60


def scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    root = _root_of(os.getpid())
    root.mkdir(mode=0o700, exist_ok=True)  # a system's cleaner may have taken it from an idle server
    return tempfile.TemporaryDirectory(dir=root)


@cache
def _root_of(pid: int) -> Path:
    remove_abandoned(Path(tempfile.gettempdir()))
    root = Path(tempfile.mkdtemp(prefix=_PREFIX))
    # The lock is never released, so it ends only with the process, however that ends.
    fcntl.flock(os.open(root, os.O_RDONLY), fcntl.LOCK_EX)
    atexit.register(_remove, root, pid)
    return root


def _remove(root: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked worker inherits its parent's exit handlers
        shutil.rmtree(root, ignore_errors=True)


def remove_abandoned(folder: Path) -> None:
    for root in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            handle = os.open(root, os.O_RDONLY | os.O_NOFOLLOW | os.O_DIRECTORY)
            try:
                facts = os.fstat(handle)
                if facts.st_uid == os.getuid() and time.time() - facts.st_mtime > _YOUNG_SECONDS:
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(root)
            finally:
                os.close(handle)
