"""A title that starts with WIP closes the gate."""

import re

from bot.base.names import WORK_IN_PROGRESS
from bot.server.features.feature import Decision, Feature
from bot.threads.facts import Facts

_WIP = re.compile(r"\W*WIP\b", re.IGNORECASE)


def decide(facts: Facts, decision: Decision) -> None:
    thread = facts.thread
    by_hand = thread.was_labelled_by_hand(WORK_IN_PROGRESS)
    decision.plan.labels[WORK_IN_PROGRESS] = by_hand or bool(_WIP.match(thread.title))


FEATURE = Feature("approve", decide)
