"""Bringing one thread in line: read, decide, then write only what differs."""

from dataclasses import dataclass, replace

from bot.config import Policy
from bot.gather import Gatherer
from bot.github.apply import Writer
from bot.github.listing import open_heads
from bot.github.read import read_bare_pull, read_statuses
from bot.messages.render import render
from bot.messages.text import status_text
from bot.model import Status, Thread
from bot.names import COMMITS_STATUS, UNVALIDATED, VALIDATED
from bot.plan import Plan, Write, comment_writes, difference, with_marker, worst
from bot.review.decide import Decision, decide
from bot.review.facts import Facts
from bot.review.record import read_record
from bot.runtime import Runtime


@dataclass(frozen=True)
class Outcome:
    facts: Facts
    decision: Decision
    writes: tuple[Write, ...]
    # A last read found nothing left to write, so a sweep may pass over the thread until it changes.
    settled: bool
    # Pull requests whose status this one no longer holds back.
    released: frozenset[int]


def reconcile(
    runtime: Runtime,
    repository: str,
    policy: Policy,
    number: int,
    *,
    pushed: bool = False,
    since: float | None = None,
) -> Outcome:
    writer = runtime.writer(repository)
    with Gatherer(runtime, repository, policy, since) as gatherer:
        if pushed:
            gatherer.commits.start(pushed_to=number)
        facts, decision = _evaluate(gatherer, gatherer.thread(number))
        released = _released(gatherer, facts.thread)
        stages = difference(decision.plan, facts.thread)
        writer.apply(stages)
        _name_missing_permissions(writer, facts.thread)
        settled = not stages
        if writer.made and not runtime.dry_run:
            # This second look never writes: if GitHub were slow to show a new comment, it would post another.
            facts, decision = _evaluate(gatherer, gatherer.thread(number))
            settled = not difference(decision.plan, facts.thread)
        settled = (settled or bool(writer.forbidden)) and not decision.plan.unfinished
        return Outcome(facts, decision, tuple(writer.made), settled, released)


def mark_unchecked(runtime: Runtime, repository: str, number: int, *, even_if_checked: bool) -> None:
    """After a failure that left no verdict, make sure by other routes that the head does not look validated."""
    client = runtime.github.client(repository)
    thread = read_bare_pull(client, repository, number)
    if thread.state != "open":
        return
    thread = replace(thread, statuses=read_statuses(client, repository, thread.head))
    if even_if_checked or COMMITS_STATUS not in thread.statuses:
        status = Status("error", "The commits could not be processed; trying again")
        plan = Plan(labels={VALIDATED: False, UNVALIDATED: True}, statuses={COMMITS_STATUS: status})
        runtime.writer(repository).apply(difference(plan, thread))


def _evaluate(gatherer: Gatherer, thread: Thread) -> tuple[Facts, Decision]:
    facts = gatherer.facts(thread)
    decision = decide(facts)
    _share_statuses(gatherer, thread, decision.plan)
    return facts, decision


def _share_statuses(gatherer: Gatherer, thread: Thread, plan: Plan) -> None:
    """A status belongs to a commit, so it shows the worst of the open pull requests with that head."""
    if not plan.statuses:
        return
    # An idle twin beyond the first page has left a status here; without one, it has yet to be looked at.
    replacing = any(thread.statuses.get(context, status) != status for context, status in plan.statuses.items())
    plans = {thread.number: plan}
    for number in _open_at(gatherer, thread, {thread.head}, everywhere=replacing):
        twin = gatherer.thread(number)
        if twin.state == "open" and twin.head == thread.head:
            plans[number] = decide(gatherer.facts(twin)).plan
            plan.unfinished = plan.unfinished or plans[number].unfinished
    if len(plans) > 1:
        plan.statuses = {
            context: worst(_naming(number, plans[number].statuses[context]) for number in sorted(plans))
            for context in plan.statuses
        }


def _naming(number: int, status: Status) -> Status:
    return replace(status, description=status_text(f"#{number}: {status.description}"))


def _released(gatherer: Gatherer, thread: Thread) -> frozenset[int]:
    """Open pull requests at a head that this one has left, by a push or by closing."""
    left = {sighting.change.head for sighting in read_record(thread).sightings[-1:]} | {thread.head}
    if thread.state == "open":
        left.discard(thread.head)
    return frozenset(_open_at(gatherer, thread, left, everywhere=True) if thread.is_pull and left else ())


def _open_at(gatherer: Gatherer, thread: Thread, heads: set[str], everywhere: bool) -> list[int]:
    neighbours = thread.neighbours
    if everywhere and thread.more_neighbours:
        neighbours = {head.number: head.sha for head in open_heads(gatherer.client, thread.repository)}
    return [number for number, sha in neighbours.items() if sha in heads and number != thread.number]


def _name_missing_permissions(writer: Writer, thread: Thread) -> None:
    """One comment, which goes when nothing is refused any more."""
    missing = sorted({write.permission for write in writer.forbidden})
    body = with_marker(render("permissions", missing=missing), "permissions") if missing else None
    if not any("comment" in write.description for write in writer.forbidden):
        writer.apply([comment_writes(thread, "permissions", body)])
