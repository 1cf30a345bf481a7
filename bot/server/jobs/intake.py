"""Deliveries go before jobs: GitHub waits ten seconds for an answer, and does not send a delivery again."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Intake:
    """Counts the deliveries that this process is storing. Jobs compete with them for the processor and the database."""

    def __init__(self) -> None:
        self._storing = 0
        self._changed = threading.Condition()

    @contextmanager
    def storing(self) -> Iterator[None]:
        with self._changed:
            self._storing += 1
        try:
            yield
        finally:
            with self._changed:
                self._storing -= 1
                self._changed.notify_all()

    def wait_for_a_lull(self, most_seconds: float = 1) -> bool:
        """Whether a lull came. The wait is limited, so that jobs still run in a flood that never ends."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._storing, most_seconds)
