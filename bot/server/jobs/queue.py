"""The durable queue, on DBOS. No other module imports it.

DBOS takes partitions in random order, and keeps to priorities only within one. So what people wait for and all else
each have a lane with workers of its own, in which forks take turns. A job whose key is in use moves to a third lane,
where each key has a line.
"""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from datetime import UTC, datetime
from typing import Any

from dbos import DBOS, DBOSClient, EnqueueOptions, WorkflowSerializationFormat, error
from pydantic import ValidationError

from bot.server.jobs.intake import Intake
from bot.server.jobs.job import Job

WORKERS = 8
# The events of one commit's checks are gathered for this long.
CHECK_SECONDS = 2
_POLL_SECONDS = 0.1

# These names are stored with every job. Changing one strands the jobs that an earlier release queued.
_APPLICATION = "backport-bot"
_VERSION = "1"
_WORKFLOW = "job"
_BY_KEY = "jobs"
_AWAITED = "awaited"
_BACKGROUND = "background"
# By urgency. A job stands in only for one that is no more urgent.
_RANKS = ("new", "later", "routine")

_WAITING = ["ENQUEUED", "DELAYED", "PENDING"]
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


def migrate(url: str) -> None:
    DBOS.migrate(url)


def _connect(url: str) -> DBOSClient:
    return DBOSClient(
        system_database_url=url,
        # SQLite has one writer anyway, and waiting for the pool is quicker than its busy timeout.
        system_database_pool_size=1 if url.startswith("sqlite") else 4,
        application_name=_APPLICATION,
        retry_connection_errors=False,
    )


class Queue:
    """Make it after forking: it holds connections."""

    def __init__(self, url: str, executor: str) -> None:
        self._url = url
        self._executor = executor
        self.intake = Intake()
        self._running: set[str] = set()
        self._idle_before: set[str] = set()
        self._last_put: dict[str, float] = {}
        # Storing a delivery must not wait for a connection behind the workers' searches.
        self._client = _connect(url)
        self._writer = _connect(url)

    def start(self, run: Callable[[Job], None]) -> None:
        DBOS(
            config={
                "name": _APPLICATION,
                "system_database_url": self._url,
                "application_version": _VERSION,
                "executor_id": self._executor,
                "log_level": "WARNING",
            }
        )

        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=3, serialization_type=WorkflowSerializationFormat.PORTABLE)
        def workflow(stored: dict[str, Any]) -> None:
            name = DBOS.workflow_id or ""
            self._running.add(name)
            try:
                self.intake.wait_for_a_lull()
                # Outside DBOS's context. Inside it, the job's calls to the queue would be recorded as steps, and a
                # resumed job, which may decide otherwise, would get the old answers and queue nothing.
                Context().run(self._run_alone, name, Job.model_validate(stored), run)
            finally:
                self._running.discard(name)

        DBOS.launch()
        # No fork gets all of a lane's workers.
        lanes: dict[str, dict[str, Any]] = {
            _AWAITED: {"worker_concurrency": WORKERS, "partition_worker_concurrency": 6},
            _BACKGROUND: {"worker_concurrency": 4, "partition_worker_concurrency": 3},
            _BY_KEY: {"worker_concurrency": WORKERS, "partition_concurrency": 1},
        }
        for lane, options in lanes.items():
            DBOS.register_queue(lane, polling_interval_sec=_POLL_SECONDS, on_conflict="always_update", **options)

    def _run_alone(self, name: str, job: Job, run: Callable[[Job], None]) -> None:
        """A job is marked as pending before it looks for others, so of two with one lock key, one sees that."""
        while True:
            pending = self._client.list_workflows(
                workflow_id_prefix=job.lock_key, status="PENDING", load_input=False, load_output=False
            )
            lanes = {found.workflow_id: found.queue_name for found in pending}
            lane = lanes.pop(name, None)
            if not lanes:
                return run(job)
            if self.has_successor(job):
                return None
            if lane != _BY_KEY:
                return self._enqueue(job, _BY_KEY, job.lock_key.removesuffix("|"))
            time.sleep(0.1)  # only the first in line waits

    def stop(self, drain_seconds: int) -> None:
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=drain_seconds)
        self._client.destroy()
        self._writer.destroy()

    def receive(self, job: Job) -> None:
        """Store a delivery's job. Checks end in bursts, and one look afterwards serves them all."""
        if job.kind != "head":
            return self.put(job)
        period, elapsed = divmod(time.time(), CHECK_SECONDS)
        return self.put(job, CHECK_SECONDS - elapsed, once=f"{period:.0f}")

    def put(self, job: Job, delay: float = 0, once: str = "") -> None:
        """Returns when the job is stored. Of the jobs with one key and one `once`, only the first is."""
        self._enqueue(job, _AWAITED if job.urgent else _BACKGROUND, job.repository, delay, once)

    def _enqueue(self, job: Job, lane: str, partition: str, delay: float = 0, once: str = "") -> None:
        # Ids sort by time, since SQLite before 3.42 would shuffle the jobs of one second.
        name = once or f"{time.time_ns()}-{uuid.uuid4().hex[:8]}"
        options: EnqueueOptions = {
            "workflow_name": _WORKFLOW,
            "queue_name": lane,
            "workflow_id": f"{job.key}|{'retry' if job.retry_token else _rank(job)}|{name}",
            "queue_partition_key": partition,
            "app_version": _VERSION,
            "serialization_type": WorkflowSerializationFormat.PORTABLE,
            "priority": 1 if job.urgent else 2 if job.delivery else 3,
        }
        if delay:
            options["delay_seconds"] = delay
        self._writer.enqueue(options, job.model_dump())
        # Each look at a lane takes the database's lock, so in a burst the regular looks must do.
        if not delay and time.monotonic() - self._last_put.get(lane, 0) > _POLL_SECONDS:
            with suppress(error.DBOSException):  # not started yet, or stopping
                DBOS.wake_queue(lane)
        self._last_put[lane] = time.monotonic()

    def has_successor(self, job: Job, even_if_delayed: bool = False) -> bool:
        """Whether a job is waiting that will do the same work with newer facts."""
        statuses = ["ENQUEUED", "DELAYED"] if even_if_delayed else ["ENQUEUED"]
        prefixes = [f"{job.key}|{rank}|" for rank in _RANKS[: _RANKS.index(_rank(job)) + 1]]
        return bool(self._ids(workflow_id_prefix=prefixes, status=statuses, limit=1))

    def depth(self) -> int:
        return len(self._ids(status=_WAITING))

    def take_over(self, executor: str) -> None:
        DBOS.recover_workflows([executor])

    def requeue_dropped(self) -> None:
        """Put back the jobs that a database failure cut short. One left pending would block its thread for good."""
        idle = set(self._ids(status="PENDING", executor_id=self._executor)) - self._running
        # Twice in a row, since a job is pending for a moment before it starts and after it ends.
        dropped = [*(idle & self._idle_before), *self._ids(status="ERROR", limit=100)]
        self._idle_before = idle
        for found in self._client.list_workflows(workflow_ids=dropped, load_output=False) if dropped else []:
            with suppress(ValidationError):  # a later release's job, after a downgrade
                self.put(Job.model_validate(found.input["args"][0] if found.input else None))
            self._client.delete_workflows([found.workflow_id])

    def remove_abandoned(self) -> list[str]:
        """Keys of the jobs that DBOS gave up on, because the process died each time that they ran."""
        ids = self._ids(status="MAX_RECOVERY_ATTEMPTS_EXCEEDED")
        if ids:
            self._client.delete_workflows(ids)
        return [name.partition("|")[0] for name in ids]

    def prune(self, seconds: float) -> None:
        before = datetime.fromtimestamp(time.time() - seconds, UTC).isoformat()
        while ids := self._ids(status=_ENDED, end_time=before, limit=500):
            self._client.delete_workflows(ids)

    def _ids(self, **filters: Any) -> list[str]:
        return [
            found.workflow_id for found in self._client.list_workflows(load_input=False, load_output=False, **filters)
        ]


def _rank(job: Job) -> str:
    return "new" if job.urgent else "routine" if job.routine else "later"
