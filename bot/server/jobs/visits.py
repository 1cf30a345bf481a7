"""The jobs about one thread, and what is remembered of them."""

import time
from functools import partial

from bot.base.errors import Refused
from bot.base.limits import TooLarge
from bot.github.read import read_thread
from bot.github.writes import comment_writes
from bot.messages.render import render
from bot.server.features.feature import Read
from bot.server.features.registry import enabled, opens_backports, reads_of
from bot.server.jobs.concerned import is_indifferent_to_checks, policy_fingerprint, visits_for
from bot.server.jobs.followers import follow, followers_of, watch_branches
from bot.server.jobs.job import Job, Result
from bot.server.jobs.pushes import checking_push, delivered_pushes
from bot.server.jobs.store import Remembered, Store
from bot.server.jobs.summary import details_of, summary_of
from bot.server.jobs.visibility import is_hidden, note_public
from bot.server.jobs.watch import watched
from bot.server.visit.reconcile import make_backports, mark_unchecked, reconcile
from bot.server.visit.run_commands import Receipts
from bot.server.visit.runtime import Runtime
from bot.threads.markers import with_marker
from bot.threads.scope import is_passed_over


def visit(runtime: Runtime, store: Store, job: Job) -> Result:
    if job.routine and is_indifferent_to_checks(runtime, store, job):
        return Result()
    try:
        with checking_push(store, job):
            return _visit(runtime, store, job)
    except TooLarge as error:
        mark_unchecked(runtime, job.repository, job.number, even_if_checked=True, reason=str(error))
        store.unsettle(job.repository, job.number)
        return Result(refusal=str(error))


def _visit(runtime: Runtime, store: Store, job: Job) -> Result:
    config = runtime.config()
    began = time.time()
    policy = config.repositories[job.repository]

    def may_close() -> bool:
        sweep = f"closures {job.repository} {job.created}"
        most = sum(feature.closures(policy) for feature in enabled(policy))
        return job.caused_by == "sweep" and store.claim(sweep, most)

    try:
        outcome = reconcile(
            runtime,
            job.repository,
            policy,
            job.number,
            pushed=job.pushed,
            since=job.created,
            may_close=may_close,
            awaited=not job.caused_by,
            patient=job.is_patient,
            receipts=receipts_of(store, job),
            pushes=partial(delivered_pushes, store, job),
        )
    except Refused as error:
        if not _is_gone(error):
            raise
        store.remember(Remembered(job.repository, job.number, False, "", {}, None, time.time(), {}), {})
        return Result()
    thread = outcome.facts.thread
    report = outcome.facts.report
    plan = outcome.decision.plan
    remembered = Remembered(
        job.repository,
        job.number,
        is_open_pull=thread.is_pull and thread.state == "open" and not is_passed_over(thread, policy),
        fingerprint=thread.fingerprint + policy_fingerprint(config, job.repository) if outcome.settled else "",
        watch=watched(report) if report else {},
        due=plan.due,
        seen=time.time(),
        summary=summary_of(outcome),
    )
    follow_ups = visits_for(job, sorted(outcome.released))
    reads_branches = Read.BRANCHES in reads_of(policy)
    if opens_backports(policy) or reads_branches:
        before = store.threads(job.repository, job.number).get(job.number)
        follow_ups += followers_of(store, job, thread, before)
    if reads_branches:
        follow(store, job, [each.branch.name for each in outcome.facts.newer or () if each.lacking])
    store.remember(remembered, details_of(outcome))
    if not thread.private and is_hidden(store, job.repository):
        note_public(store, job.repository, began)
    if outcome.has_backports:
        follow_ups.append(
            Job(kind="backports", **job.model_dump(include={"repository", "number", "delivery", "created"}))
        )
    return Result(follow_ups, plan.unfinished, outcome)


def backport(runtime: Runtime, store: Store, job: Job) -> Result:
    """These can take minutes, so they are a job of their own, and the thread's other commands do not wait."""
    policy = runtime.config().repositories[job.repository]
    try:
        done = make_backports(runtime, job.repository, policy, job.number, job.created, receipts_of(store, job))
    except Refused as error:
        if not _is_gone(error):
            raise
        follow(store, job, [])
        watch_branches(store, job, [])
        return Result()
    follow(store, job, done.awaited)
    watch_branches(store, job, done.watched_files)
    return Result(unfinished=done.unfinished, writes=done.writes)


def _is_gone(error: Refused) -> bool:
    """Whether the thread was deleted, as spam is, or is an issue that moved."""
    return error.status == 404 and "with the number of" in str(error)


def receipts_of(store: Store, job: Job) -> Receipts:
    key = Job(kind="thread", repository=job.repository, number=job.number).key
    return Receipts(store.reactions(key), partial(store.note_reaction, key))


def say_unconfigured(runtime: Runtime, job: Job) -> Result:
    client = runtime.github.client(job.repository)
    thread, runtime.github.login = read_thread(client, job.repository, job.number)
    body = with_marker(render("unconfigured", repository=job.repository), "unconfigured")
    runtime.writer(job.repository).apply([comment_writes(thread, "unconfigured", body)])
    return Result()
