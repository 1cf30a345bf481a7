"""Saying that a pull request conflicts with its base."""

from bot.messages.render import render
from bot.names import NEEDS_REBASE
from bot.plan import Plan, with_marker
from bot.review.facts import Facts

_MOST_FILES = 30


def decide(facts: Facts, plan: Plan) -> None:
    if facts.conflicts is None:
        return
    thread = facts.thread
    plan.labels[NEEDS_REBASE] = bool(facts.conflicts)
    text = render(
        "rebase",
        author=facts.author,
        base=thread.base,
        files=facts.conflicts[:_MOST_FILES],
        more=max(0, len(facts.conflicts) - _MOST_FILES),
        url=f"{facts.server_url}/{thread.repository}.git",
    )
    plan.comments["rebase"] = with_marker(text, "rebase") if facts.conflicts else None
