"""The one status to require in branch protection."""

from bot.base.names import COMMITS_STATUS, NEEDS_REBASE, READY_STATUS, matches_label
from bot.messages.text import status_text
from bot.server.features.feature import Decision, Feature
from bot.threads.facts import Facts
from bot.threads.model import Status
from bot.threads.scope import UNLISTED, is_passed_over

_COMMITS = {
    "error": "commits not checked",
    "failure": "commits must be corrected",
    "pending": "needs a top-level approver",
}


def decide(facts: Facts, decision: Decision) -> None:
    if facts.report:
        _gate(facts, decision)
    elif is_passed_over(facts.thread, facts.policy):
        decision.plan.statuses[READY_STATUS] = UNLISTED


def _gate(facts: Facts, decision: Decision) -> None:
    plan = decision.plan
    commits = _COMMITS.get(plan.statuses[COMMITS_STATUS].state)
    if commits == _COMMITS["pending"] and facts.report and not facts.report.needs_top_level:
        commits = "a pick needs a reviewer"
    missing = [commits] if commits else []
    missing += decision.missing_sign_offs
    if facts.thread.draft:
        missing.append("is a draft")
    for label, wanted in decision.unmet.labels.items():
        # A refused label counts as written if that closes the gate, and never if that would open it.
        if set(_wrong_labels(facts, plan.labels | {label: wanted})) - set(_wrong_labels(facts, plan.labels)):
            plan.labels[label] = wanted
    missing += _wrong_labels(facts, plan.labels)
    if decision.unmet.closing:
        missing.append("GitHub refused /close; /reopen takes that back")
    if decision.commands_outstanding:  # it may be a hold
        missing.append("a lookup or a command is outstanding")
    description = status_text(f"Waiting: {'; '.join(missing)}") if missing else "Ready to merge once tests pass"
    plan.statuses[READY_STATUS] = Status("pending" if missing else "success", description, facts.page_url)
    plan.without_labels[READY_STATUS] = Status("pending", "Waiting: GitHub did not take a label", facts.page_url)
    decision.blockers = missing


def _wrong_labels(facts: Facts, planned: dict[str, bool]) -> list[str]:
    options = facts.policy.gate
    wanted = {name.lower(): present for name, present in planned.items()}
    labels = sorted(name for name in {*facts.thread.labels, *wanted} if wanted.get(name, True))
    forbidden = ("do-not-merge/*", NEEDS_REBASE, *options.forbidden_labels)
    return [
        *(f"has {name}" for name in labels if any(matches_label(name, pattern) for pattern in forbidden)),
        *(f"needs {want}" for want in options.required_labels if not any(matches_label(name, want) for name in labels)),
    ]


FEATURE = Feature("approve", decide, on_any_thread=True)
