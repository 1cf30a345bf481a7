"""What is kept of an evaluation, so that pages need not ask GitHub."""

from typing import Any

from bot.jobs.base_moves import footing_of
from bot.messages.data import report_data
from bot.visit.reconcile import Outcome


def summary_of(outcome: Outcome) -> dict[str, Any]:
    thread = outcome.facts.thread
    return {
        "title": thread.title,
        "author": thread.author,
        "base": thread.base,
        "head": thread.head,
        "blockers": outcome.decision.blockers,
        "private": thread.private,
        "follows_checks": outcome.decision.plan.follows_checks,
        "footing": footing_of(outcome),
        "statuses": {
            context: {"state": status.state, "description": status.description}
            for context, status in outcome.decision.plan.statuses.items()
        },
    }


def details_of(outcome: Outcome) -> dict[str, Any]:
    report = outcome.facts.report
    return {"report": report_data(report, outcome.decision.accepted)} if report else {}
