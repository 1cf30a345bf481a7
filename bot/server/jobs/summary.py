"""What is kept of an evaluation, so that pages need not ask GitHub."""

from typing import Any

from bot.messages.branches.newer import newer_data
from bot.messages.data import report_data
from bot.server.jobs.base_moves import base_snapshot_of, newer_tips_of
from bot.server.visit.reconcile import Outcome


def summary_of(outcome: Outcome) -> dict[str, Any]:
    thread = outcome.facts.thread
    report = outcome.facts.report
    context = outcome.decision.context
    return {
        "title": thread.title,
        "state": thread.state,
        "author": thread.author,
        "base": thread.base,
        "head": thread.head,
        "blockers": [*outcome.decision.blockers, *outcome.decision.other_blockers],
        "verdict": report.verdict.value if report else None,
        "accepted_by": list(context.accepted_by) if context else [],
        "private": thread.private,
        "follows_checks": outcome.decision.plan.follows_checks,
        "footing": base_snapshot_of(outcome),
        "newer": newer_tips_of(outcome),
        "statuses": {
            context: {"state": status.state, "description": status.description}
            for context, status in outcome.decision.plan.statuses.items()
        },
    }


def details_of(outcome: Outcome) -> dict[str, Any]:
    report = outcome.facts.report
    decision = outcome.decision
    if not report:
        return {}
    return {
        "report": report_data(report, decision.accepted, overridden=bool(decision.overriders)),
        "withheld": decision.context.to_check_locally if decision.context and report.has_withheld_lines else "",
        "accepters": decision.context.accepters if decision.context else {},
        "branches": newer_data(outcome.facts.newer or (), report.upstream),
    }
