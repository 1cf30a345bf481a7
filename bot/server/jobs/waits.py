"""Which jobs wait for GitHub's rate limit, so that the pages can say which results are out of date."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from bot.github.limits import Limits
from bot.server.jobs.job import Job
from bot.server.jobs.store import Store

PAUSE = "pause"
_RESERVE = "reserve"


@dataclass(frozen=True)
class Wait:
    until: float
    # Some requests are left, and they are kept for what people do.
    is_for_reserve: bool = False


def note_wait(store: Store, job: Job, limits: Mapping[str, Limits]) -> None:
    """`limits` are by the name of the credential."""
    now = time.time()
    ends = {(PAUSE, name): each.paused_until for name, each in limits.items()}
    ends |= {(_RESERVE, name): each.reserved_until for name, each in limits.items() if not job.urgent}
    ends = {key: until for key, until in ends.items() if until > now}
    for (kind, name), until in ends.items():
        store.set_moment(kind, name, until)
    if ends:
        store.set_moment(f"waiting {job.repository}", job.key, now)


def waits(store: Store) -> dict[str, Wait]:
    """The wait of each credential that has one now."""
    now = time.time()
    return {
        credential: Wait(until, kind == _RESERVE)
        for kind in (_RESERVE, PAUSE)
        for credential, until in store.moments(kind).items()
        if until > now
    }


def postponed_jobs(store: Store, repository: str) -> dict[str, float]:
    """When each job, by its key, was last put off."""
    return store.moments(f"waiting {repository}")
