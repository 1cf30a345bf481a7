"""File locks, which hold between threads and processes and end with their holder."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def file_lock(path: Path, *, wait: bool = True, patience: float | None = None) -> Iterator[int]:
    """Yield the lock's descriptor. Without `wait`, or after `patience` seconds, raise BlockingIOError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        if wait and patience is None:
            fcntl.flock(file, fcntl.LOCK_EX)
        else:
            _take(file.fileno(), time.monotonic() + (patience or 0))
        yield file.fileno()


@contextmanager
def shared_lock(path: Path) -> Iterator[int]:
    """Many may hold it at once, while nobody holds `file_lock`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield file.fileno()


def _take(descriptor: int, deadline: float) -> None:
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(0.01)
