"""A status belongs to a commit, so it shows the worst result among the open pull requests with that head."""

from dataclasses import replace

from bot.github.listing import open_heads
from bot.messages.text import status_text
from bot.server.features.engine import decide
from bot.server.features.feature import Decision
from bot.server.visit.gather import Gatherer
from bot.threads.facts import Facts
from bot.threads.model import Status, Thread
from bot.threads.plan import worst
from bot.threads.record import read_record


def evaluate(gatherer: Gatherer, facts: Facts) -> tuple[Facts, Decision]:
    facts, decision = gatherer.decision(facts)
    thread = facts.thread
    plan = decision.plan
    if not plan.statuses:
        return facts, decision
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
    return facts, decision


def released_by(gatherer: Gatherer, thread: Thread) -> frozenset[int]:
    """Open pull requests at a head that this one has left, by a push or by closing."""
    left = {sighting.change.head for sighting in read_record(thread).sightings[-1:]} | {thread.head}
    if thread.state == "open":
        left.discard(thread.head)
    return frozenset(_open_at(gatherer, thread, left, everywhere=True) if thread.is_pull and left else ())


def _naming(number: int, status: Status) -> Status:
    return replace(status, description=status_text(f"#{number}: {status.description}"))


def _open_at(gatherer: Gatherer, thread: Thread, heads: set[str], everywhere: bool) -> list[int]:
    neighbours = thread.neighbours
    if everywhere and thread.more_neighbours:
        neighbours = {head.number: head.sha for head in open_heads(gatherer.client, thread.repository)}
    return [number for number, sha in neighbours.items() if sha in heads and number != thread.number]
