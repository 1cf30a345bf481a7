"""Saying that a pull request conflicts with its base."""

from bot.base.names import NEEDS_REBASE
from bot.messages.render import render
from bot.server.features.feature import BaseInterest, Decision, Feature, Read
from bot.threads.facts import Facts
from bot.threads.markers import with_marker

_MOST_FILES = 30


def decide(facts: Facts, decision: Decision) -> None:
    if facts.conflicts is None:
        return
    thread = facts.thread
    plan = decision.plan
    plan.labels[NEEDS_REBASE] = bool(facts.conflicts)
    text = render(
        "needs_rebase",
        author=facts.author,
        base=thread.base,
        files=facts.conflicts[:_MOST_FILES],
        more=max(0, len(facts.conflicts) - _MOST_FILES),
        url=f"{facts.server_url}/{thread.repository}.git",
    )
    plan.comments["rebase"] = with_marker(text, "rebase") if facts.conflicts else None


FEATURE = Feature("needs-rebase", decide, reads=[Read.CONFLICTS], base=BaseInterest(conflicts=True))
