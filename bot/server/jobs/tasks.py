"""Doing one job, for the server and for the commands that need none."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from bot.base.errors import BotError, Busy, Refused
from bot.base.limits import TooLarge
from bot.git.run import GitError, lines
from bot.github.listing import open_heads
from bot.github.read import read_thread
from bot.github.writes import comment_writes
from bot.messages.render import render
from bot.server.features.registry import enabled
from bot.server.jobs.advisories import update_advisories
from bot.server.jobs.base_moves import stale_by_base
from bot.server.jobs.direct_pushes import tables_to_update, watch_branches
from bot.server.jobs.followers import follow, followers_of
from bot.server.jobs.job import Job
from bot.server.jobs.pushes import checking_push, delivered_pushes, unchecked_pushes
from bot.server.jobs.store import Remembered, Store
from bot.server.jobs.summary import details_of, summary_of
from bot.server.jobs.sweep import policy_fingerprint, threads_to_visit
from bot.server.jobs.visibility import is_hidden, look_again, note_public
from bot.server.jobs.watch import watched
from bot.server.visit.reconcile import Outcome, make_backports, mark_unchecked, reconcile, report_on_merge_group
from bot.server.visit.run_commands import Receipts
from bot.server.visit.runtime import Runtime
from bot.threads.markers import with_marker
from bot.threads.plan import Write
from bot.threads.scope import is_passed_over

log = logging.getLogger(__name__)

# A refusal that may pass is shown on the pull request only if it outlasts this many attempts.
PATIENT_ATTEMPTS = 3


@dataclass(frozen=True)
class Result:
    follow_ups: list[Job] = field(default_factory=list)
    # Why the job must run again.
    unfinished: str | None = None
    outcome: Outcome | None = None
    # Why there is no outcome, and would be none on another try.
    refusal: str | None = None
    # Of a job that writes without a visit.
    writes: tuple[Write, ...] = ()

    @property
    def obstacle(self) -> str | None:
        return self.outcome.obstacle if self.outcome else self.refusal


def perform(runtime: Runtime, store: Store, job: Job) -> Result:
    configured = job.repository in runtime.config().repositories
    if job.kind == "unconfigured" and not configured:
        return _say_unconfigured(runtime, job)
    if not configured:
        return Result()
    if job.kind == "sweep":
        return _sweep(runtime, store, job)
    if job.kind == "head":
        return Result(_visits(job, _pulls_at(runtime, store, job)))
    if job.kind == "branch":
        return Result([*_visits(job, _pulls_onto(runtime, store, job)), *tables_to_update(runtime, store, job)])
    if job.kind == "merge-group":
        policy = runtime.config().repositories[job.repository]
        return Result(unfinished=report_on_merge_group(runtime, job.repository, policy, job.number, job.target))
    if job.kind == "backports":
        return _make_backports(runtime, store, job)
    if job.kind == "advisories":
        writer = runtime.writer(job.repository)
        if runtime.config().repositories[job.repository].has("advisories"):
            update_advisories(runtime, store, job, writer)
        return Result(writes=tuple(writer.made))
    if job.routine and _is_indifferent_to_checks(runtime, store, job):
        return Result()
    try:
        with checking_push(store, job):
            return _visit(runtime, store, job)
    except TooLarge as error:
        mark_unchecked(runtime, job.repository, job.number, even_if_checked=True, reason=str(error))
        store.unsettle(job.repository, job.number)
        return Result(refusal=str(error))


def problem_of(error: Exception) -> str:
    """Words for a job's failure. Call it while handling the error, so that a fault of ours is logged in full."""
    if isinstance(error, BotError):
        return str(error)
    log.exception("the job crashed")
    return f"internal error: {type(error).__name__}"


def _sweep(runtime: Runtime, store: Store, job: Job) -> Result:
    """Every parked job gets one more try, and every push that no visit has seen gets one."""
    repository = job.repository
    look_again(runtime, store, repository)  # a fork without activity can become private too
    changed = threads_to_visit(runtime, repository, store.threads(repository), job.created)
    numbers, others = {*changed, *unchecked_pushes(store, repository)}, []
    try:
        others += tables_to_update(runtime, store, job)
    except (BotError, Busy) as error:
        log.warning("could not look at the branches of backports: %s", error)
    if runtime.config().repositories[repository].has("advisories"):
        others.append(Job(kind="advisories", repository=repository, created=job.created))
    for failure in store.failures():
        if failure.repository != repository or not failure.parked or failure.key == job.key:
            continue
        if not (parked := Job.of_key(failure.key)):  # a merge queue does not wait that long
            store.clear_failure(failure.key)
        elif parked.kind == "thread":
            numbers.add(parked.number)
        elif parked.kind != "advisories":
            others.append(parked)
    return Result([*_visits(job, sorted(numbers)), *others])


def _pulls_at(runtime: Runtime, store: Store, job: Job) -> list[int]:
    """Events about checks name no pull request from a fork, and are many, so what is remembered comes first."""
    known = store.threads(job.repository).values()
    if numbers := [t.number for t in known if t.is_open_pull and t.summary.get("head") == job.target]:
        return numbers
    if job.routine and _has_landed(runtime, job):
        return []
    heads = open_heads(runtime.github.client(job.repository), job.repository)
    policy = runtime.config().repositories[job.repository]
    return [head.number for head in heads if head.sha == job.target and policy.may_attend(head.base)]


def _has_landed(runtime: Runtime, job: Job) -> bool:
    """The checks that run on a branch after each merge concern no pull request."""
    sources = runtime.sources(job.repository, runtime.config().repositories[job.repository])
    with suppress(GitError):  # the mirror lacks it
        beyond = lines([job.target, *(f"^{tip}" for tip in sources.fork_branch_tips())])
        return not sources.mirror.git.text("rev-list", "--max-count=1", "--stdin", stdin=beyond)
    return False


def _pulls_onto(runtime: Runtime, store: Store, job: Job) -> list[int]:
    """Those whose result may differ now that the branch has moved."""
    known = store.threads(job.repository)
    watching = {number for number, thread in known.items() if _follows_newer(runtime, thread, job.target)}
    heads = open_heads(runtime.github.client(job.repository), job.repository)
    is_checked = runtime.config().repositories[job.repository].may_attend(job.target)
    heads = [head for head in heads if (is_checked and head.base == job.target) or head.number in watching]
    settled = {
        head.number: thread
        for head in heads
        if (thread := known.get(head.number))
        and _is_settled(runtime, thread)
        and (thread.summary.get("head"), thread.summary.get("base")) == (head.sha, head.base)
    }
    stale = stale_by_base(runtime, job.repository, settled.values(), job.created)
    return [head.number for head in heads if head.number not in settled or head.number in stale]


def _follows_newer(runtime: Runtime, thread: Remembered, branch: str) -> bool:
    newer = thread.summary.get("newer")
    is_release = runtime.config().repositories[thread.repository].is_release(branch)
    return bool(newer and (is_release or branch == newer["default"]))


def _is_settled(runtime: Runtime, thread: Remembered) -> bool:
    return thread.is_open_pull and thread.fingerprint.endswith(policy_fingerprint(runtime.config(), thread.repository))


def _is_indifferent_to_checks(runtime: Runtime, store: Store, job: Job) -> bool:
    """Asked in the thread's own turn, so that no visit is under way whose result is not yet stored."""
    thread = store.threads(job.repository, job.number).get(job.number)
    return bool(thread and _is_settled(runtime, thread) and not thread.summary.get("follows_checks", True))


def _visits(cause: Job, numbers: list[int]) -> list[Job]:
    """They inherit the time, so that one fetch of upstream serves them all."""
    shared = cause.model_dump(include={"repository", "delivery", "created"})
    routine = cause.routine and cause.kind == "head"
    return [Job(kind="thread", number=number, caused_by=cause.kind, routine=routine, **shared) for number in numbers]


def _visit(runtime: Runtime, store: Store, job: Job) -> Result:
    config, began = runtime.config(), time.time()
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
            patient=job.failures < PATIENT_ATTEMPTS,
            receipts=receipts_of(store, job),
            pushes=partial(delivered_pushes, store, job),
        )
    except Refused as error:
        if not _is_gone(error):
            raise
        store.remember(Remembered(job.repository, job.number, False, "", {}, None, time.time(), {}), {})
        return Result()
    thread, report, plan = outcome.facts.thread, outcome.facts.report, outcome.decision.plan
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
    follow_ups = _visits(job, sorted(outcome.released))
    if policy.has("cherry-pick", "newer-first", "advisories"):
        before = store.threads(job.repository, job.number).get(job.number)
        follow_ups += followers_of(store, job, thread, before)
    if policy.has("newer-first"):
        follow(store, job, [each.branch.name for each in outcome.facts.newer or () if each.lacking])
    store.remember(remembered, details_of(outcome))
    if not thread.private and is_hidden(store, job.repository):
        note_public(store, job.repository, began)
    if outcome.has_backports:
        follow_ups.append(
            Job(kind="backports", **job.model_dump(include={"repository", "number", "delivery", "created"}))
        )
    return Result(follow_ups, plan.unfinished, outcome)


def _make_backports(runtime: Runtime, store: Store, job: Job) -> Result:
    """These can take minutes, so they have a turn of their own, and the thread's other commands do not wait."""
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


def _say_unconfigured(runtime: Runtime, job: Job) -> Result:
    client = runtime.github.client(job.repository)
    thread, runtime.github.login = read_thread(client, job.repository, job.number)
    body = with_marker(render("unconfigured", repository=job.repository), "unconfigured")
    runtime.writer(job.repository).apply([comment_writes(thread, "unconfigured", body)])
    return Result()
