"""Pushes, noted when they are delivered: a job may wait, fail, or give way to a later one."""

from collections.abc import Iterator
from contextlib import contextmanager

from bot.jobs.job import Job
from bot.jobs.store import Store


def note_push(store: Store, job: Job) -> None:
    if job.pushed:
        store.set_moment(f"unchecked {job.repository}", str(job.number), job.created)
    if job.pusher:
        store.set_moment(f"pushers {job.key}", job.pusher, job.created)


def pushers(store: Store, job: Job) -> set[str]:
    return set(filter(None, [job.pusher, *store.moments(f"pushers {job.key}")]))


def unchecked_pushes(store: Store, repository: str) -> dict[int, float]:
    """When each pull request got a push that no visit has seen."""
    return {int(number): at for number, at in store.moments(f"unchecked {repository}").items()}


@contextmanager
def checking_push(store: Store, job: Job) -> Iterator[None]:
    """Around a visit. A push stays unchecked if the visit fails, or if it came meanwhile."""
    at = unchecked_pushes(store, job.repository).get(job.number)
    yield
    if at:
        store.clear_moment(f"unchecked {job.repository}", str(job.number), up_to=at)
