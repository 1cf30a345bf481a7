"""Finding the threads that need a look although no delivery said so."""

import logging

from bot.base.errors import BotError, Busy
from bot.github.listing import fingerprints_since, open_fingerprints
from bot.server.features.feature import Read
from bot.server.features.registry import commands_of, follows_issues, jobs_of, reads_of
from bot.server.jobs.base_moves import stale_by_base
from bot.server.jobs.concerned import policy_fingerprint, visits_for
from bot.server.jobs.followers import tables_to_update
from bot.server.jobs.job import Job, Result
from bot.server.jobs.pushes import unchecked_pushes
from bot.server.jobs.store import Remembered, Store
from bot.server.jobs.visibility import look_again
from bot.server.jobs.watch import present_values
from bot.server.visit.runtime import Runtime

log = logging.getLogger(__name__)

_RECENT_SECONDS = 7 * 86400
_OPEN_PULLS = "open pulls"


def sweep(runtime: Runtime, store: Store, job: Job) -> Result:
    """Every parked job gets one more try, and every push that no visit has seen gets one."""
    repository = job.repository
    look_again(runtime, store, repository)  # a fork without activity can become private too
    policy = runtime.config().repositories[repository]
    pulls = open_fingerprints(runtime.github.client(repository), repository, checks=Read.CHECKS in reads_of(policy))
    store.keep_document(repository, _OPEN_PULLS, {"numbers": sorted(pulls)})
    changed = _threads_to_visit(runtime, repository, pulls, store.threads(repository), job.created)
    numbers = {*changed, *unchecked_pushes(store, repository)}
    others = []
    try:
        others += tables_to_update(runtime, store, job)
    except (BotError, Busy) as error:
        log.warning("could not look at the branches of backports: %s", error)
    others += [Job(kind=each.name, repository=repository, created=job.created) for each in jobs_of(policy)]
    for failure in store.failures():
        if failure.repository != repository or not failure.parked or failure.key == job.key:
            continue
        if not (parked := Job.of_key(failure.key)):  # a merge queue does not wait that long
            store.clear_failure(failure.key)
        elif parked.kind == "thread":
            numbers.add(parked.number)
        elif not parked.is_a_features:
            others.append(parked)
    return Result([*visits_for(job, sorted(numbers)), *others])


def listed_pulls(store: Store, repository: str) -> list[int] | None:
    """The pull requests that the last sweep found open, or None before the first sweep."""
    return store.document(repository, _OPEN_PULLS).get("numbers")


def _threads_to_visit(
    runtime: Runtime, repository: str, pulls: dict[int, str], known: dict[int, Remembered], since: float
) -> list[int]:
    """What has been fetched after the time `since` is not fetched again, so forks of one upstream share that work."""
    config = runtime.config()
    policy = config.repositories[repository]
    client = runtime.github.client(repository)
    fingerprints = dict(pulls)
    closed = {number for number, thread in known.items() if thread.is_open_pull and number not in fingerprints}
    if follows_issues(policy) or any(command.place != "open pull requests" for command in commands_of(policy)):
        recently = runtime.clock() - _RECENT_SECONDS
        fingerprints |= fingerprints_since(client, repository, "ClosedPulls", recently)
        fingerprints |= fingerprints_since(client, repository, "OpenIssues", 0 if follows_issues(policy) else recently)
    suffix = policy_fingerprint(config, repository)
    quiet = {
        number: known[number]
        for number, fingerprint in fingerprints.items()
        if number in known and known[number].fingerprint == fingerprint + suffix
    }
    with runtime.sources(repository, policy, since, fresh=True) as sources:
        keys = {key for thread in quiet.values() for key in thread.watch}
        try:
            upstream = sources.mirror.repairing(lambda: present_values(sources, policy, keys), sources.close)
        except (BotError, Busy) as error:  # the fork's own changes must not wait for upstream
            log.warning("could not look at upstream: %s", error)
            upstream = {}
    stale = {
        number
        for number, thread in quiet.items()
        if (thread.due and thread.due <= runtime.clock())
        or any(upstream.get(key, value) != value for key, value in thread.watch.items())
    }
    try:
        stale |= stale_by_base(runtime, repository, (t for t in quiet.values() if t.is_open_pull), since)
    except (BotError, Busy) as error:
        log.warning("could not look at the base branches: %s", error)
    return sorted((fingerprints.keys() - quiet.keys()) | closed | stale)
