"""Pushes, noted when they are delivered: a job may wait, fail, or give way to a later one."""

from collections.abc import Iterator
from contextlib import contextmanager

from bot.server.jobs.job import Job
from bot.server.jobs.store import Store
from bot.threads.record import Push, Pushes


def note_push(store: Store, job: Job) -> None:
    if job.pushed:
        store.set_moment(f"unchecked {job.repository}", str(job.number), job.created)
    if job.pusher:
        store.set_moment(f"pushers {job.key}", job.pusher, job.created)
    if job.head:
        store.set_moment(f"heads {job.key}", f"{job.pushed_at} {job.head}", job.created)


def delivered_pushes(store: Store, job: Job) -> Pushes:
    pushers = frozenset(filter(None, [job.pusher, *store.moments(f"pushers {job.key}")]))
    arrivals = store.moments(f"heads {job.key}")
    heads = (Push(head, int(at)) for at, head in map(str.split, sorted(arrivals, key=arrivals.__getitem__)))
    return Pushes(pushers, tuple(sorted(heads, key=lambda push: push.at)))


def unchecked_pushes(store: Store, repository: str) -> dict[int, float]:
    """When each pull request got a push that no visit has seen."""
    return {int(number): at for number, at in store.moments(f"unchecked {repository}").items()}


@contextmanager
def checking_push(store: Store, job: Job) -> Iterator[None]:
    """Wraps a visit. A push stays unchecked if the visit fails, or if the push came meanwhile."""
    at = unchecked_pushes(store, job.repository).get(job.number)
    yield
    if at:
        store.clear_moment(f"unchecked {job.repository}", str(job.number), up_to=at)
