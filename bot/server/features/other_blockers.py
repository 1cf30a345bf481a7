"""What keeps a pull request from merging although no feature that is on has said so. The pages show it."""

from bot.base.names import COMMITS_STATUS, NEEDS_REBASE, READY_STATUS
from bot.server.features.ci.checks import is_optional
from bot.server.features.feature import Decision, Feature
from bot.threads.facts import Facts
from bot.threads.model import Check


def decide(facts: Facts, decision: Decision) -> None:
    thread = facts.thread
    planned = decision.plan.labels
    labels = sorted(name for name in {*thread.labels, *planned} if planned.get(name, True))
    found = ["is a draft"] if thread.draft else []
    found += [f"has {name}" for name in labels if name.startswith("do-not-merge/") or name == NEEDS_REBASE]
    checks = facts.checks or _failed_statuses(facts)
    found += [f"{check.name} is held" for check in checks if check.state == "held"]
    found += [f"{check.name} failed" for check in checks if check.state == "failed" and not is_optional(facts, check)]
    decision.other_blockers = [blocker for blocker in dict.fromkeys(found) if blocker not in decision.blockers]


def _failed_statuses(facts: Facts) -> tuple[Check, ...]:
    """These come with the thread, so they are known where checks are not read."""
    return tuple(
        Check(name, "failed", status.url)
        for name, status in facts.thread.statuses.items()
        if status.state in ("failure", "error") and name not in (COMMITS_STATUS, READY_STATUS)
    )


FEATURE = Feature(None, decide)
