"""Running jobs to their end in this process, without a server or a queue."""

import logging
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy.exc import DatabaseError

from bot.base import logs
from bot.base.errors import BotError, Paused
from bot.server.features.job import Remark
from bot.server.jobs.job import PATIENT_ATTEMPTS, Job
from bot.server.jobs.perform import perform, problem_of
from bot.server.jobs.store import Store
from bot.server.jobs.tables import sqlite_url
from bot.server.visit.reconcile import mark_unchecked
from bot.server.visit.runtime import Runtime
from bot.threads.markers import without_marker

log = logging.getLogger(__name__)

RETRY_SECONDS = (1, 4)
# A longer pause is left to the next sweep, since a waiting workflow costs money.
_LONGEST_PAUSE_SECONDS = 120


@dataclass(frozen=True)
class Done:
    job: Job
    problem: str | None = None
    statuses: tuple[tuple[str, str, str], ...] = ()
    writes: tuple[str, ...] = ()
    comment: str = ""
    remarks: tuple[Remark, ...] = ()


@contextmanager
def cache_store(path: Path) -> Iterator[Store]:
    """A store for commands without a server. It only saves work, so an unreadable one is started afresh."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(Store(sqlite_url(path))) as store:
        try:
            store.prepare()
        except (DatabaseError, BotError):
            store.close()
            path.unlink(missing_ok=True)
            store.prepare()
        yield store


def run_directly(runtime: Runtime, store: Store, jobs: Iterable[Job]) -> list[Done]:
    """One job's failure stops no other."""
    waiting = deque(jobs)
    finished = []
    while waiting:
        job = waiting.popleft()
        with logs.context(repository=job.repository, pull_request=job.number):
            finished.append(_run(runtime, store, job, waiting))
    return finished


def _run(runtime: Runtime, store: Store, job: Job, waiting: deque[Job]) -> Done:
    retries = deque(RETRY_SECONDS)
    writes: list[str] = []
    while True:
        try:
            if not job.urgent:
                runtime.github.limits_of(runtime.github.credential_name(job.repository)).check_reserve()
            result = perform(runtime, store, job if retries else job.model_copy(update={"failures": PATIENT_ATTEMPTS}))
        except Paused as pause:
            if pause.seconds > _LONGEST_PAUSE_SECONDS:
                return Done(job, str(pause))
            time.sleep(pause.seconds)
            continue
        except Exception as error:
            done = Done(job, problem_of(error))
            if job.kind == "thread" and not retries:
                with suppress(BotError, Paused):
                    mark_unchecked(runtime, job.repository, job.number, even_if_checked=True)
        else:
            waiting.extend(follow_up for follow_up in result.follow_ups if follow_up not in waiting)
            writes += [write.description for write in result.writes]
            done = Done(job, result.unfinished or result.obstacle, writes=tuple(writes), remarks=result.remarks)
            if outcome := result.outcome:
                plan = outcome.decision.plan
                writes += [write.description for write in outcome.writes]
                statuses = tuple((name, status.state, status.description) for name, status in plan.statuses.items())
                comment = without_marker(plan.comments.get("report") or "")
                done = Done(job, result.unfinished or outcome.obstacle, statuses, tuple(writes), comment)
            if not result.unfinished:
                return done
        if not retries:
            store.unsettle(job.repository, job.number)
            return done
        log.warning("%s; trying again", done.problem)
        time.sleep(retries.popleft())
