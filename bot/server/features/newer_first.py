"""Telling a backport which newer branches lack its change, since an upgrade to those would lose it."""

from bot.messages.branches.newer import newer_note
from bot.server.features.feature import BaseInterest, Decision, Feature, Read
from bot.threads.facts import Facts
from bot.threads.markers import with_marker

BLOCKED = "do-not-merge/newer-first"
# Only people with triage rights can set a label.
WAIVED = "backports/this-branch-only"


def decide(facts: Facts, decision: Decision) -> None:
    plan = decision.plan
    is_waived = WAIVED in facts.thread.labels
    lacking = [] if is_waived else [each for each in facts.newer or () if each.lacking]
    is_unknown = facts.newer is None and not is_waived
    plan.labels[BLOCKED] = facts.policy.newer_first.required and (is_unknown or bool(lacking))
    if is_unknown:
        plan.unfinished = plan.unfinished or "could not find out whether newer branches have the change"
    else:
        plan.comments["newer"] = with_marker(newer_note(facts, lacking, WAIVED), "newer") if lacking else None


FEATURE = Feature("newer-first", decide, reads=[Read.BRANCHES], base=BaseInterest())
