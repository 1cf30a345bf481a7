"""A server's first fetch of a fork and its upstream. It can take an hour, so it has a thread of its own."""

import logging
import threading

from bot.base.errors import BotError, Busy, Paused
from bot.github.auth import GitHub
from bot.github.sources import Sources
from bot.project.config.policy import Policy

log = logging.getLogger(__name__)

# A small repository is there by then, and the job that asked for it can go straight on.
GRACE_SECONDS = 5


class FirstFetches:
    def __init__(self, github: GitHub) -> None:
        self._github = github
        self._lock = threading.Lock()
        self._threads: dict[str, threading.Thread] = {}

    def require(self, fork: str, policy: Policy) -> None:
        """Raises Busy while the fetch is under way. After a failed one, the job tries for itself and says why."""
        sources = Sources(self._github, fork, policy)
        with self._lock:
            thread = self._threads.get(fork)
            grace = 0
            if not thread:
                if sources.upstream().has_fetched and sources.mirror.has_fetched(sources.fork_remote):
                    return
                thread = self._threads[fork] = threading.Thread(target=_fetch, args=[sources], daemon=True)
                thread.start()
                grace = GRACE_SECONDS
        thread.join(grace)
        if thread.is_alive():
            raise Busy(policy.upstream if policy.upstream and not sources.upstream().has_fetched else fork)
        with self._lock:
            if self._threads.get(fork) is thread:
                del self._threads[fork]


def _fetch(sources: Sources) -> None:
    try:
        with sources:
            sources.upstream().open()  # first, since the fork shares most of its history
            sources.mirror.fetch_branches(sources.fork_remote)
    except (BotError, Paused, OSError) as error:
        log.warning("%s", error)
