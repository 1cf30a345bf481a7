"""From the facts about a thread to the plan for it."""

from dataclasses import dataclass, field

from bot.model import Thread
from bot.plan import Plan
from bot.review import validation
from bot.review.facts import Facts


@dataclass
class Decision:
    plan: Plan = field(default_factory=Plan)
    accepted_by: list[str] = field(default_factory=list)


def people_who_matter(thread: Thread) -> set[str]:
    return {event.actor for event in validation.label_events(thread) if event.actor}


def decide(facts: Facts) -> Decision:
    decision = Decision()
    if facts.report:
        decision.accepted_by = validation.accepted_by_label(facts)
        validation.decide(facts, decision.plan, decision.accepted_by, validation.BY_LABEL)
    if facts.people.unknown:
        decision.plan.unfinished = f"could not look up the permissions of {', '.join(sorted(facts.people.unknown))}"
    return decision
