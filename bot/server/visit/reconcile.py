"""Bringing one thread in line: read, decide, then write only what differs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bot.base.names import COMMITS_STATUS, READY_STATUS, UNVALIDATED, VALIDATED
from bot.github.apply import Writer
from bot.github.read import read_bare_pull, read_statuses
from bot.github.writes import Write, comment_writes, difference, permission_for, write_for
from bot.messages.render import render
from bot.messages.text import status_text
from bot.project.config.policy import Policy
from bot.server.features.engine import pending_posts
from bot.server.features.feature import Decision
from bot.server.visit.gather import Gatherer
from bot.server.visit.run_commands import CommandRunner, Receipts, are_backports_behind
from bot.server.visit.runtime import Runtime
from bot.server.visit.shared_heads import evaluate, released_by
from bot.threads.backports import WatchedFile
from bot.threads.facts import Facts
from bot.threads.intents import SetState
from bot.threads.markers import own_comment, with_marker
from bot.threads.model import Status, Thread
from bot.threads.plan import Plan
from bot.threads.record import Pushes
from bot.threads.scope import NO_BACKPORT, UNLISTED, is_passed_over

_MOST_CORRECTIONS = 3
_FETCHING = Status("pending", "Fetching the history, which can take minutes; the commits are checked next")


@dataclass(frozen=True)
class Outcome:
    facts: Facts
    decision: Decision
    writes: tuple[Write, ...]
    # A last read found nothing left to write, so a sweep may pass over the thread until it changes.
    settled: bool
    # Pull requests whose status this one no longer holds back.
    released: frozenset[int]
    # A permission that is missing, or another refusal of a label, comment or status. Trying again would not help.
    obstacle: str | None
    # There are backports to make or to follow, which have been left to `make_backports`.
    has_backports: bool


def reconcile(
    runtime: Runtime,
    repository: str,
    policy: Policy,
    number: int,
    *,
    pushed: bool,
    since: float,
    may_close: Callable[[], bool],
    awaited: bool,
    patient: bool,
    receipts: Receipts,
    pushes: Callable[[], Pushes],
) -> Outcome:
    """If `patient`, a refusal that may pass leaves the visit unfinished, and is not yet shown to anybody."""
    writer = runtime.writer(repository)
    with Gatherer(runtime, repository, policy, since, awaited=awaited, pushes=pushes) as gatherer:
        if pushed:
            gatherer.commits.start(pushed_to=number)
        commands = CommandRunner(gatherer, writer, receipts)
        facts, decision = evaluate(gatherer, commands.run(number))
        released = released_by(gatherer, facts.thread)
        for withdrawal in decision.plan.withdrawals:
            writer.act(write_for(withdrawal, facts.thread))
        stages = difference(decision.plan, facts.thread)
        refused_before = len(writer.refused)
        writer.apply(stages)
        refused = writer.refused[refused_before:]
        if runtime.dry_run:
            stages = []
        elif stages or decision.plan.actions or decision.plan.expire:
            facts, decision = _last_look(lambda: evaluate(gatherer, commands.facts(number)), writer, stages)
            stages = difference(decision.plan, facts.thread)
        plan = decision.plan
        patient = patient and not own_comment(facts.thread, "obstacles")
        acted = _act(writer, facts.thread, plan, may_close, patient) if not stages else False
        if writer.held_back:
            plan.statuses |= plan.without_labels
            decision.blockers += [status.description for status in plan.without_labels.values()]
        _name_obstacles(writer, facts.thread)
        has_backports = commands.has_deferred or are_backports_behind(facts)
    plan.unfinished = plan.unfinished or commands.unfinished
    behind = bool(stages) and not writer.forbidden and not refused
    if (behind and plan.actions) or pending_posts(facts):
        plan.unfinished = plan.unfinished or "the thread has changed meanwhile"
    is_waiting = facts.thread.in_merge_queue or commands.has_deferred
    settled = not (behind or acted or plan.expire or plan.unfinished or is_waiting)
    obstacles = [f"cannot {write.description} without write access to {write.permission}" for write in writer.forbidden]
    obstacles += [f"cannot {description}: {reason}" for description, reason in refused]
    obstacle = next(iter(obstacles), None)
    return Outcome(facts, decision, tuple(writer.made), settled, released, obstacle, has_backports)


def _last_look(
    look: Callable[[], tuple[Facts, Decision]], writer: Writer, written: list[list[Write]]
) -> tuple[Facts, Decision]:
    """Another run may have acted since this one decided, so its labels and statuses are corrected until they hold.

    Comments are not: if GitHub were slow to show a new one, that would post another.
    """
    facts, decision = look()
    for _ in range(_MOST_CORRECTIONS):
        tried = [write.intent for stage in written for write in stage]
        written = difference(replace(decision.plan, comments={}), facts.thread)
        if all(write.intent in tried for stage in written for write in stage):
            break
        for withdrawal in decision.plan.withdrawals:
            writer.act(write_for(withdrawal, facts.thread))
        writer.apply(written)
        facts, decision = look()
    return facts, decision


@dataclass(frozen=True)
class BackportsOutcome:
    writes: tuple[Write, ...]
    # Why to try again.
    unfinished: str | None
    # The branches on which a backport has yet to merge.
    awaited: set[str]
    watched_files: set[WatchedFile]


def make_backports(
    runtime: Runtime, repository: str, policy: Policy, number: int, since: float, receipts: Receipts
) -> BackportsOutcome:
    """Make the backports that a visit has deferred."""
    writer = runtime.writer(repository)
    with Gatherer(runtime, repository, policy, since) as gatherer:
        commands = CommandRunner(gatherer, writer, receipts)
        backporter = commands.run_backports(number)
        return BackportsOutcome(
            tuple(writer.made), commands.unfinished, backporter.awaited(), backporter.watched_files()
        )


def mark_unchecked(runtime: Runtime, repository: str, number: int, *, even_if_checked: bool, reason: str = "") -> None:
    """After a failure that left no verdict, make sure by other routes that the head does not look validated."""
    if not (thread := _with_statuses(runtime, repository, number)):
        return
    plan = _closing_the_gate(thread, reason or "the pull request could not be read; trying again")
    if even_if_checked or thread.statuses.get(COMMITS_STATUS, _FETCHING) in (_FETCHING, NO_BACKPORT, UNLISTED):
        plan.labels = {VALIDATED: False, UNVALIDATED: True}
        plan.statuses[COMMITS_STATUS] = Status(
            "error", status_text(f"The commits could not be processed; {reason or 'trying again'}")
        )
    runtime.writer(repository).apply(difference(plan, thread))


def mark_waiting(runtime: Runtime, repository: str, number: int) -> None:
    """Say why there is no verdict yet, while a long fetch is under way."""
    if not (thread := _with_statuses(runtime, repository, number)):
        return
    plan = _closing_the_gate(thread, "the history is still being fetched")
    if thread.statuses.get(COMMITS_STATUS, UNLISTED) in (NO_BACKPORT, UNLISTED):
        plan.labels = {VALIDATED: False}
        plan.statuses[COMMITS_STATUS] = _FETCHING
    runtime.writer(repository).apply(difference(plan, thread))


def _with_statuses(runtime: Runtime, repository: str, number: int) -> Thread | None:
    client = runtime.github.client(repository)
    thread = read_bare_pull(client, repository, number)
    policy = runtime.config().repositories.get(repository)
    if policy and is_passed_over(thread, policy):
        return None
    return replace(thread, statuses=read_statuses(client, repository, thread.head)) if thread.state == "open" else None


def _closing_the_gate(thread: Thread, reason: str) -> Plan:
    """The job that could not be done may have been about a hold."""
    is_open = READY_STATUS in thread.statuses and thread.statuses[READY_STATUS].state == "success"
    return Plan(statuses={READY_STATUS: Status("pending", status_text(f"Waiting: {reason}"))} if is_open else {})


def report_on_merge_group(runtime: Runtime, repository: str, policy: Policy, number: int, sha: str) -> str | None:
    """The queue tests a commit of its own, and requires our statuses there. Returns why to try again."""
    with Gatherer(runtime, repository, policy) as gatherer:
        facts, decision = gatherer.decision(gatherer.facts(gatherer.thread(number)))
        group = replace(
            facts.thread, head=sha, queue_head=None, statuses=read_statuses(gatherer.client, repository, sha)
        )
    unfinished = decision.plan.unfinished or ("a command is outstanding" if pending_posts(facts) else None)
    # An error would eject the pull request for what a retry may mend.
    statuses = {name: s for name, s in decision.plan.statuses.items() if not unfinished or s.state == "success"}
    runtime.writer(repository).apply(difference(Plan(statuses=statuses), group))
    return unfinished


def _act(writer: Writer, thread: Thread, plan: Plan, may_close: Callable[[], bool], patient: bool) -> bool:
    """Whether anything was done."""
    before = len(writer.made)
    closing = [SetState("closed")] if plan.expire and may_close() else []
    for action in closing or plan.actions:
        plan.unfinished = writer.act(write_for(action, thread), patient=patient) or plan.unfinished
    return len(writer.made) > before


def _name_obstacles(writer: Writer, thread: Thread) -> None:
    """Keep one comment about what GitHub refuses, and remove it when nothing is refused any more."""
    missing = sorted({name for write in writer.forbidden for name in write.permission.split(" and ")})
    if permission_for(thread) not in missing:
        text = render("obstacles", missing=missing, refused=writer.refused[:10])
        writer.apply([comment_writes(thread, "obstacles", with_marker(text, "obstacles") if text else None)])
