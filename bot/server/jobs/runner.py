"""Running queued jobs: retries with backoff, pauses for rate limits, and parking."""

import logging
import random
import time
import uuid
from contextlib import suppress

from bot.base import logs
from bot.base.errors import BotError, Busy, Paused, Refused, Unauthenticated, Unavailable
from bot.git.run import GitError
from bot.server.jobs.job import Job, Result
from bot.server.jobs.metrics import Metrics
from bot.server.jobs.perform import perform, problem_of
from bot.server.jobs.queue import Queue
from bot.server.jobs.store import UNAUTHENTICATED, Failure, Store
from bot.server.jobs.visibility import look_again
from bot.server.jobs.visits import receipts_of
from bot.server.jobs.waits import PAUSE, note_wait
from bot.server.visit.first_fetches import GRACE_SECONDS
from bot.server.visit.reconcile import mark_unchecked, mark_waiting
from bot.server.visit.runtime import Runtime

log = logging.getLogger(__name__)

# The waits between attempts come to about an hour.
MOST_ATTEMPTS = 14
_LONGEST_WAIT_SECONDS = 600
_LONGEST_FETCH_POLL_SECONDS = 30
# One failed read says little; this many say that the last verdict can no longer be relied on.
_ATTEMPTS_BEFORE_DOUBT = 3


def wait_before_retry(attempts: int) -> float:
    return float(min(2 * 1.8 ** (attempts - 1), _LONGEST_WAIT_SECONDS))


class Runner:
    def __init__(self, runtime: Runtime, store: Store, queue: Queue, metrics: Metrics) -> None:
        self._runtime = runtime
        self._store = store
        self._queue = queue
        self._metrics = metrics

    def run(self, job: Job) -> None:
        with logs.context(delivery=job.delivery, repository=job.repository, pull_request=job.number, job=job.kind):
            failure = self._store.failure(job.key)
            superseded = job.retry_token and (not failure or failure.retry_token != job.retry_token)
            if superseded or self._queue.has_successor(job):
                return
            answered = receipts_of(self._store, job).given if failure else set()
            try:
                result = self._attempt(job)
            except Busy as busy:
                self._await_fetch(job, busy)
            except Paused as pause:
                self._postpone(job, pause.seconds)
            except Exception as error:
                attempts = self._retry(job, failure, answered, problem_of(error))
                if isinstance(error, Unauthenticated):
                    self._store.set_moment(UNAUTHENTICATED, self._credential(job), time.time())
                if isinstance(error, (Refused, Unauthenticated, GitError)):
                    look_again(self._runtime, self._store, job.repository)
                if job.kind == "thread":
                    with suppress(BotError, Paused):
                        doubt = attempts >= _ATTEMPTS_BEFORE_DOUBT
                        mark_unchecked(self._runtime, job.repository, job.number, even_if_checked=doubt)
            else:
                self._metrics.observe(job, result.outcome)
                if job.kind == "sweep" or failure:
                    self._store.clear_moment(UNAUTHENTICATED, self._credential(job))
                if result.unfinished:
                    self._retry(job, failure, answered, result.unfinished)
                elif result.obstacle:
                    # Parked at once: it may be the very comment that would name the permission that is refused.
                    parked = Failure(job.key, job.repository, 1, "", result.obstacle, time.time())
                    self._store.note_failure(parked)
                elif failure and (result.outcome or not job.routine):
                    self._store.clear_failure(job.key)

    def _credential(self, job: Job) -> str:
        return self._runtime.github.credential_name(job.repository)

    def _attempt(self, job: Job) -> Result:
        github = self._runtime.github
        for name, until in self._store.moments(PAUSE).items():  # as other replicas learnt them
            github.limits_of(name).pause_until(until)
        limits = github.limits_of(github.credential_name(job.repository))
        limits.check()
        if not job.urgent:
            limits.check_reserve()
        result = perform(self._runtime, self._store, job)
        for follow_up in result.follow_ups:
            self._queue.put(follow_up)
        return result

    def _await_fetch(self, job: Job, busy: Busy) -> None:
        waited = time.time() - job.created
        if job.kind == "thread" and not job.announced and waited >= GRACE_SECONDS:
            log.info("waiting: %s", busy)
            self._store.unsettle(job.repository, job.number)
            # Refused for an issue, which has no status. Any other failure leaves it for the next turn.
            with suppress(Unavailable, Paused):
                with suppress(Refused):
                    mark_waiting(self._runtime, job.repository, job.number)
                job = job.model_copy(update={"announced": True})
        if not job.announced or not self._queue.has_successor(job, even_if_delayed=True):
            self._queue.put(job, min(max(busy.seconds, waited / 5), _LONGEST_FETCH_POLL_SECONDS))

    def _postpone(self, job: Job, seconds: float) -> None:
        note_wait(self._store, job, dict(self._runtime.github.limits))
        # Waiting jobs spread out, or they would all wake, read, and find the pace used up again.
        crowd = min(self._queue.depth(), 600) * 60 / self._runtime.config().writes_per_minute
        delay = seconds + random.uniform(0, 0.2 + crowd * (0 if job.urgent else 3))
        log.info("waiting %.0f s for GitHub's rate limit", delay)
        # A delivery keeps its own turn. Sweeps must not pile up one more for the same thread each time.
        if job.urgent or not self._queue.has_successor(job, even_if_delayed=True):
            self._queue.put(job, delay)

    def _retry(self, job: Job, earlier: Failure | None, answered: set[tuple[str, str]], problem: str) -> int:
        """`answered` has the reactions that the bot had given on the thread before this attempt.

        A new delivery starts the count again. So does an attempt that got through a command, or else a long backlog
        would be parked half done. A sweep gives a parked job one more try.
        """
        attempts = 1
        if earlier and (job.retry_token or not job.delivery) and receipts_of(self._store, job).given <= answered:
            attempts += earlier.attempts
        token = uuid.uuid4().hex if attempts < MOST_ATTEMPTS else ""
        log.warning("attempt %d failed%s: %s", attempts, "" if token else ", so the job is parked", problem)
        self._store.note_failure(Failure(job.key, job.repository, attempts, token, logs.redact(problem), time.time()))
        self._store.unsettle(job.repository, job.number)
        if token:
            self._queue.put(
                job.model_copy(update={"retry_token": token, "failures": attempts}), wait_before_retry(attempts)
            )
        return attempts
