"""Doing one job, for the server and for the commands that need none."""

import logging

from bot.base.errors import BotError
from bot.server.jobs.concerned import pulls_at, pulls_onto, visits_for
from bot.server.jobs.followers import tables_to_update
from bot.server.jobs.job import Job, Result
from bot.server.jobs.repository_jobs import run_repository_job
from bot.server.jobs.store import Store
from bot.server.jobs.sweep import sweep
from bot.server.jobs.visits import backport, say_unconfigured, visit
from bot.server.visit.reconcile import report_on_merge_group
from bot.server.visit.runtime import Runtime

log = logging.getLogger(__name__)


def perform(runtime: Runtime, store: Store, job: Job) -> Result:
    if not (policy := runtime.config().repositories.get(job.repository)):
        return say_unconfigured(runtime, job) if job.kind == "unconfigured" else Result()
    match job.kind:
        case "thread" | "unconfigured":
            return visit(runtime, store, job)
        case "backports":
            return backport(runtime, store, job)
        case "sweep":
            return sweep(runtime, store, job)
        case "head":
            return Result(visits_for(job, pulls_at(runtime, store, job)))
        case "branch":
            return Result([*visits_for(job, pulls_onto(runtime, store, job)), *tables_to_update(runtime, store, job)])
        case "merge-group":
            return Result(unfinished=report_on_merge_group(runtime, job.repository, policy, job.number, job.target))
    return run_repository_job(runtime, store, job)


def problem_of(error: Exception) -> str:
    """Words for a job's failure. Call it while handling the error, so that a fault of ours is logged in full."""
    if isinstance(error, BotError):
        return str(error)
    log.exception("the job crashed")
    return f"internal error: {type(error).__name__}"
