"""Results kept in memory between jobs. Losing one costs only the work of making it again."""

import threading
from collections.abc import Hashable
from operator import itemgetter
from typing import Generic, TypeVar

from cachetools import LRUCache

V = TypeVar("V")


class Memo(Generic[V]):
    """cachetools' cache, under the lock that it leaves to its users. It holds values whose weights add up to `room`."""

    def __init__(self, room: int) -> None:
        self._lock = threading.Lock()
        self._entries = LRUCache[Hashable, tuple[V, int]](room, getsizeof=itemgetter(1))

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            return self._entries.get(key, (None, 0))[0]

    def put(self, key: Hashable, value: V, weight: int = 1) -> None:
        with self._lock:
            self._entries.pop(key, None)
            if weight <= self._entries.maxsize:
                self._entries[key] = value, weight
