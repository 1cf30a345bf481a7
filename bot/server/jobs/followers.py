"""Jobs that must run again when a pull request into some branch opens, changes or ends."""

import time
from collections.abc import Collection

from bot.server.jobs.job import Job
from bot.server.jobs.store import FOLLOWS, Remembered, Store
from bot.threads.backports import asked_in
from bot.threads.model import Thread


def follow(store: Store, job: Job, branches: Collection[str]) -> None:
    """From now on the job follows these branches, and no others."""
    replace_entries(store, FOLLOWS + job.repository, job, branches)


def replace_entries(store: Store, kind: str, job: Job, entries: Collection[str]) -> None:
    wanted = {f"{job.key} {entry}" for entry in entries}
    stored = {name for name in store.moments(kind) if name.startswith(f"{job.key} ")}
    for name in stored - wanted:
        store.clear_moment(kind, name)
    for name in wanted - stored:
        store.set_moment(kind, name, time.time())


def followers_of(store: Store, cause: Job, thread: Thread, before: Remembered | None) -> list[Job]:
    """`before` is what was known of the pull request until this visit."""
    seen = (before.summary.get(key) for key in ("state", "head", "base")) if before else ()
    if not thread.is_pull or tuple(seen) == (thread.state, thread.head, thread.base):
        return []
    bases = {thread.base, before.summary.get("base") if before else None}
    entries = (name.partition(" ") for name in store.moments(FOLLOWS + thread.repository))
    keys = {key for key, _, branch in entries if branch in bases}
    # This needs no database, so it also works in GitHub Actions.
    if origin := asked_in(thread):
        keys.add(Job(kind="backports", repository=thread.repository, number=origin).key)
    shared = cause.model_dump(include={"delivery", "created"}) | {"caused_by": "branch"}
    jobs = filter(None, map(Job.of_key, sorted(keys - {cause.key})))
    return [job.model_copy(update=shared) for job in jobs]
