"""Doing one job, for the server and for the commands that need none."""

import time
from dataclasses import dataclass, field

from bot.base.errors import Refused
from bot.features.registry import enabled
from bot.github.listing import open_heads
from bot.github.read import read_thread
from bot.github.writes import comment_writes
from bot.jobs.job import Job
from bot.jobs.store import Remembered, Store
from bot.jobs.summary import details_of, summary_of
from bot.jobs.sweep import policy_fingerprint, threads_to_visit
from bot.jobs.watch import watched
from bot.messages.render import render
from bot.thread.markers import with_marker
from bot.visit.reconcile import Outcome, reconcile, report_on_merge_group
from bot.visit.runtime import Runtime


@dataclass(frozen=True)
class Result:
    follow_ups: list[Job] = field(default_factory=list)
    # Why the job must run again.
    unfinished: str | None = None
    outcome: Outcome | None = None


def perform(runtime: Runtime, store: Store, job: Job) -> Result:
    configured = job.repository in runtime.config().repositories
    if job.kind == "unconfigured" and not configured:
        return _say_unconfigured(runtime, job)
    if not configured:
        return Result()
    if job.kind == "sweep":
        return Result(_visits(job, threads_to_visit(runtime, job.repository, store.threads(job.repository))))
    if job.kind in ("head", "branch"):
        return Result(_visits(job, _pulls_of(runtime, store, job)))
    if job.kind == "merge-group":
        policy = runtime.config().repositories[job.repository]
        return Result(unfinished=report_on_merge_group(runtime, job.repository, policy, job.number, job.target))
    return _visit(runtime, store, job)


def _pulls_of(runtime: Runtime, store: Store, job: Job) -> list[int]:
    """Events about checks name no pull request from a fork, and are many, so what is remembered comes first."""
    if job.kind == "head":
        known = store.threads(job.repository).values()
        if numbers := [t.number for t in known if t.is_open_pull and t.summary.get("head") == job.target]:
            return numbers
    heads = open_heads(runtime.github.client(job.repository), job.repository)
    return [head.number for head in heads if job.target == (head.sha if job.kind == "head" else head.base)]


def _visits(cause: Job, numbers: list[int]) -> list[Job]:
    """They inherit the time, so that one fetch of upstream serves them all."""
    shared = cause.model_dump(include={"repository", "delivery", "created"})
    return [Job(kind="thread", number=number, caused_by=cause.kind, **shared) for number in numbers]


def _visit(runtime: Runtime, store: Store, job: Job) -> Result:
    config = runtime.config()
    policy = config.repositories[job.repository]

    def may_close() -> bool:
        sweep = f"closures {job.repository} {job.created}"
        most = sum(feature.closures(policy) for feature in enabled(policy))
        return job.caused_by == "sweep" and store.claim(sweep, most)

    try:
        outcome = reconcile(
            runtime, job.repository, policy, job.number, pushed=job.pushed, since=job.created, may_close=may_close
        )
    except Refused as error:
        if error.status != 404 or "with the number of" not in str(error):
            raise
        # Deleted, as spam is, or an issue that moved.
        store.remember(Remembered(job.repository, job.number, False, "", {}, None, time.time(), {}), {})
        return Result()
    thread, report, plan = outcome.facts.thread, outcome.facts.report, outcome.decision.plan
    remembered = Remembered(
        job.repository,
        job.number,
        is_open_pull=thread.is_pull and thread.state == "open",
        fingerprint=thread.fingerprint + policy_fingerprint(config, job.repository) if outcome.settled else "",
        watch=watched(report) if report else {},
        due=plan.due,
        seen=time.time(),
        summary=summary_of(outcome),
    )
    store.remember(remembered, details_of(outcome))
    return Result(_visits(job, sorted(outcome.released)), plan.unfinished, outcome)


def _say_unconfigured(runtime: Runtime, job: Job) -> Result:
    client = runtime.github.client(job.repository)
    thread, runtime.github.login = read_thread(client, job.repository, job.number)
    body = with_marker(render("unconfigured", repository=job.repository), "unconfigured")
    runtime.writer(job.repository).apply([comment_writes(thread, "unconfigured", body)])
    return Result()
