"""The one status to require in branch protection."""

from fnmatch import fnmatchcase

from bot.messages.text import status_text
from bot.model import Status
from bot.names import COMMITS_STATUS, NEEDS_REBASE, READY_STATUS
from bot.plan import Plan
from bot.review.approval import Approval
from bot.review.facts import Facts

_COMMITS = {
    "error": "commits not checked",
    "failure": "commits must be corrected",
    "pending": "needs a top-level approver",
}


def decide(facts: Facts, approval: Approval, plan: Plan, *, undecided: bool) -> list[str]:
    """Returns what keeps the gate closed. Runs after every feature that sets labels."""
    options = facts.policy.gate
    wanted = {name.lower(): present for name, present in plan.labels.items()}
    labels = sorted(name for name in {*facts.thread.labels, *wanted} if wanted.get(name, True))
    forbidden = ("do-not-merge/*", NEEDS_REBASE, *options.forbidden_labels)
    conditions = (
        (_COMMITS.get(plan.statuses[COMMITS_STATUS].state, ""), plan.statuses[COMMITS_STATUS].state != "success"),
        ("needs /approve", not approval.approved),
        ("adapted files need an explicit /approve", approval.approved and bool(approval.unsigned)),
        ("needs /lgtm", not approval.lgtm),
        ("is a draft", facts.thread.draft),
        *((f"has {name}", any(_matches(name, pattern) for pattern in forbidden)) for name in labels),
        *((f"needs {want}", not any(_matches(name, want) for name in labels)) for want in options.required_labels),
        ("a lookup or a command is outstanding", undecided),
    )
    missing = [text for text, holds in conditions if holds]
    description = status_text(f"Waiting: {'; '.join(missing)}") if missing else "Ready to merge once tests pass"
    plan.statuses[READY_STATUS] = Status("pending" if missing else "success", description, facts.page_url)
    return missing


def _matches(label: str, pattern: str) -> bool:
    return label == pattern or fnmatchcase(label, pattern)
