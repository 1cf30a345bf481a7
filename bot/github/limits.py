"""Keeping within GitHub's rate limits without holding a thread."""

import threading
import time
from collections.abc import Mapping

from bot.base.errors import Paused

# This part of each hourly quota is kept for what people do.
RESERVED_SHARE = 0.2


class Limits:
    """The state of one credential, shared by every job that uses it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._strikes = 0
        self._spent = 0.0
        self._spent_at = time.monotonic()
        self.paused_until = 0.0
        # Requests left this hour, by GitHub's name for the quota.
        self.remaining: dict[str, int] = {}
        # For each quota that is down to its reserve, when it is renewed.
        self._low_until: dict[str, float] = {}

    def check(self) -> None:
        if (seconds := self.paused_until - time.time()) > 0:
            raise Paused(seconds)

    @property
    def reserved_until(self) -> float:
        """Until this time, the requests that are left are kept for what people do."""
        with self._lock:
            return max(self._low_until.values(), default=0)

    def check_reserve(self) -> None:
        """Pause work that nobody is waiting for, if few requests are left."""
        if (seconds := self.reserved_until - time.time()) > 0:
            raise Paused(min(seconds, 3700))

    def pause_until(self, moment: float) -> None:
        with self._lock:
            self.paused_until = max(self.paused_until, moment)

    def observe(self, headers: Mapping[str, str], limited: bool) -> None:
        """Note a response; raise Paused if it was a refusal for going too fast."""
        remaining = headers.get("x-ratelimit-remaining", "")
        quota = headers.get("x-ratelimit-limit", "")
        reset = headers.get("x-ratelimit-reset", "")
        resource = headers.get("x-ratelimit-resource", "core")
        if remaining.isdigit():
            self.remaining[resource] = int(remaining)
        if remaining.isdigit() and quota.isdigit() and reset.isdigit():
            with self._lock:
                self._low_until[resource] = int(reset) if int(remaining) < int(quota) * RESERVED_SHARE else 0
        if not limited:
            self._strikes = 0
            return
        retry_after = headers.get("retry-after", "")
        if retry_after.isdigit():
            seconds = float(retry_after)
        elif remaining == "0" and reset.isdigit():
            seconds = int(reset) - time.time()
        else:
            seconds = 60 * 2 ** min(self._strikes, 4)
            self._strikes += self.paused_until < time.time()
        seconds = min(max(seconds, 1), 3700)
        self.pause_until(time.time() + seconds)
        raise Paused(seconds)

    def reserve_writes(self, count: int, per_minute: float, begun: bool) -> None:
        """A pull request's writes go out together, or wait together for room."""
        with self._lock:
            now = time.monotonic()
            rate = per_minute / 60
            self._spent = max(0, self._spent - (now - self._spent_at) * rate)
            self._spent_at = now
            # A small burst on top of the steady rate keeps any one minute close to the limit.
            excess = self._spent - per_minute / 8
            if excess > 0 and not begun:
                raise Paused(excess / rate + 0.05)
            self._spent += count
