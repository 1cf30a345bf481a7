"""Results kept in memory between jobs. Losing one costs only the work of making it again."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

V = TypeVar("V")


class Memo(Generic[V]):
    """For any thread. When the weights exceed `room`, what was used longest ago goes."""

    def __init__(self, room: int) -> None:
        self._room, self._used = room, 0
        self._lock = threading.Lock()
        self._entries: OrderedDict[Hashable, tuple[V, int]] = OrderedDict()

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: V, weight: int = 1) -> None:
        with self._lock:
            if key in self._entries:
                self._used -= self._entries.pop(key)[1]
            if weight > self._room:
                return
            self._entries[key] = value, weight
            self._used += weight
            while self._used > self._room:
                self._used -= self._entries.popitem(last=False)[1][1]
