"""The validation comment, its two labels and its status."""

from collections.abc import Sequence

from bot.messages.report import Setting, report_markdown, summary
from bot.model import Event, Status, StatusState, Thread
from bot.names import COMMITS_STATUS, UNVALIDATED, VALIDATED
from bot.picks.model import Report, Verdict
from bot.plan import Plan
from bot.review.facts import Facts
from bot.review.record import PURPOSE, report_body

BY_LABEL = f"Someone with write access accepts it by adding the label `{VALIDATED}`."

_STATES: dict[Verdict, StatusState] = {
    Verdict.ERROR: "error",
    Verdict.INVALID: "failure",
    Verdict.NEEDS_APPROVAL: "pending",
    Verdict.VALID: "success",
}


def state_of(report: Report, accepted_by: Sequence[str]) -> StatusState:
    return "success" if accepted_by and report.verdict is Verdict.NEEDS_APPROVAL else _STATES[report.verdict]


def label_events(thread: Thread) -> list[Event]:
    """Changes to the two labels that may accept commits or take that back."""
    return [e for e in thread.events if e.subject in (VALIDATED, UNVALIDATED) and e.kind in ("Labeled", "Unlabeled")]


def accepters_by_label(facts: Facts) -> dict[str, list[str]]:
    """Read from the timeline, so that a passing error, which takes the label off, does not lose an acceptance."""
    accepter = None
    for event in label_events(facts.thread):
        # Someone whose rights could not be looked up grants nothing, but may have taken something back.
        if event.actor in facts.people.writers | facts.people.unknown:
            if (event.kind, event.subject) == ("Labeled", VALIDATED):
                present = facts.record.before(event.at) is facts.record.sightings[-1]
                accepter = event.actor if present and event.actor in facts.people.writers else None
            elif (event.kind, event.subject) != ("Unlabeled", UNVALIDATED):
                accepter = None
    assert facts.report
    return {j.commit.sha: [accepter] if accepter else [] for j in facts.report.having(Verdict.NEEDS_APPROVAL)}


def decide(facts: Facts, plan: Plan, setting: Setting) -> None:
    assert facts.report
    state = state_of(facts.report, setting.accepted_by)
    plan.comments[PURPOSE] = report_body(facts.thread, report_markdown(facts.report, setting), facts.record)
    plan.labels |= {VALIDATED: state == "success", UNVALIDATED: state != "success"}
    plan.statuses[COMMITS_STATUS] = Status(state, summary(facts.report, setting.accepted_by), facts.page_url)
    plan.unfinished = plan.unfinished or facts.report.problem
