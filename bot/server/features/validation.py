"""The validation comment, its two labels and its status."""

from collections.abc import Sequence

from bot.base.names import COMMITS_STATUS, UNVALIDATED, VALIDATED, looks_like_a_robot
from bot.messages.render import render
from bot.messages.report import ReportContext, report_markdown, summary
from bot.messages.text import Markdown
from bot.project.config.policy import Policy
from bot.server.commands.declaration import NOT_THE_BODY, Command, Order, Who
from bot.server.commands.result import CommandResult
from bot.server.features.accept import stance_of
from bot.server.features.feature import Decision, Feature
from bot.tasks.validate.model import Report, Verdict
from bot.threads.facts import Facts, is_robots_alone, pushers
from bot.threads.model import Event, Post, Status, StatusState, Thread
from bot.threads.needs import Needs
from bot.threads.plan import Plan
from bot.threads.record import PURPOSE, report_body
from bot.threads.scope import is_passed_over, unchecked_status

VALIDATE = Command(
    "validate-backports", "Check the commits again.", Who.ANYONE, None, posts=NOT_THE_BODY, rechecks=True
)
BY_LABEL = f"Anyone with write access can accept it by adding the label `{VALIDATED}`."
BY_REVIEW = (
    "Anyone with write access can accept that with an approving review, "
    "unless they opened this pull request or pushed to it."
)

_STATES: dict[Verdict, StatusState] = {
    Verdict.ERROR: "error",
    Verdict.INVALID: "failure",
    Verdict.NEEDS_APPROVAL: "pending",
    Verdict.VALID: "success",
}


def state_of(report: Report, accepted_by: Sequence[str], *, overridden: bool) -> StatusState:
    return "success" if report.passes(accepted=bool(accepted_by), overridden=overridden) else _STATES[report.verdict]


def label_events(thread: Thread) -> list[Event]:
    """Changes to the two labels that may accept commits or take that back."""
    return [e for e in thread.events if e.subject in (VALIDATED, UNVALIDATED) and e.kind in ("Labeled", "Unlabeled")]


def accepters_by_label(facts: Facts) -> dict[str, list[str]]:
    """Read from the timeline, so that a passing error, which takes the label off, does not lose an acceptance."""
    people = facts.people
    accepter = None
    timeline: list[Event | Post] = [*label_events(facts.thread), *facts.thread.posts]
    for item in sorted(timeline, key=lambda each: each.at):
        login = item.actor if isinstance(item, Event) else item.author
        stance = _stance_by_hand(item) if isinstance(item, Event) else stance_of(item)
        # Someone whose rights could not be looked up grants nothing, but may have taken something back.
        if stance is None or login not in people.writers | people.unknown:
            continue
        is_current = facts.record.is_unchanged_since(item.at) if isinstance(item, Event) else facts.covers(item)
        later = (post for post in facts.thread.posts if post.author == login and post.at >= item.at)
        stands = stance and is_current and login in people.writers
        accepter = login if stands and not any(post.takes_back_sign_offs for post in later) else None
    assert facts.report
    return {j.commit.sha: [accepter] if accepter else [] for j in facts.report.having(Verdict.NEEDS_APPROVAL)}


def _stance_by_hand(event: Event) -> bool | None:
    if event.subject == VALIDATED:
        return event.kind == "Labeled"
    return False if event.kind == "Labeled" else None


def accepters_by_review(facts: Facts) -> dict[str, list[str]]:
    """For the picks that only differ from upstream: who has approved the change as it stands, and had no hand in it."""
    assert facts.report
    approvals: dict[str, list[Post]] = {}
    for post in facts.thread.posts:
        if post.takes_back_sign_offs:
            approvals.pop(post.author or "", None)
        elif post.author and _is_approving(post):
            approvals.setdefault(post.author, []).append(post)
    allowed = facts.people.writers - facts.contributors
    logins = [login for login, posts in approvals.items() if login in allowed and any(map(facts.covers, posts))]
    return {j.commit.sha: logins for j in facts.report.judgements if j.takes_reviewer}


def _is_approving(post: Post) -> bool:
    return post.kind == "review" and post.review_state == "APPROVED" and not post.by_bot


def decide(facts: Facts, decision: Decision) -> None:
    if facts.report:
        _validate(facts, decision)
    status = unchecked_status(facts.thread, facts.policy)
    if status and (facts.report or is_passed_over(facts.thread, facts.policy)):
        # The status may be required on every branch. The labels are left from before a change of base.
        decision.plan.statuses[COMMITS_STATUS] = status
        decision.plan.labels |= {VALIDATED: False, UNVALIDATED: False}
        body = report_body(facts.thread, render("no_backport"), facts.record) if facts.report else None
        decision.plan.comments[PURPOSE] = body


def _validate(facts: Facts, decision: Decision) -> None:
    by_label = decision.accepters is None
    accepters = accepters_by_label(facts) if decision.accepters is None else decision.accepters
    assert facts.report
    if by_label:
        accepters |= {sha: sorted({*accepters[sha], *logins}) for sha, logins in accepters_by_review(facts).items()}
    if decision.overriders:
        accepters = {sha: sorted({*logins, *decision.overriders}) for sha, logins in accepters.items()}
        accepters |= {j.commit.sha: decision.overriders for j in facts.report.having(Verdict.INVALID)}
    opened_by_us = facts.author == facts.thread.author and facts.thread.opening.mine
    decision.context = ReportContext(
        Markdown(facts.server_url, withholds_upstream=facts.report.withholds_upstream),
        facts.thread.repository,
        None if opened_by_us else facts.author,
        facts.policy.prefixes,
        accepted_by=sorted(set().union(*accepters.values())) if all(accepters.values()) else [],
        accepters=accepters,
        how_to_accept=BY_LABEL if by_label else decision.how_to_accept,
        how_to_review=BY_REVIEW if by_label else decision.how_to_review,
        page_url=facts.page_url,
        to_check_locally=f"backport-bot check {facts.thread.repository}#{facts.thread.number}",
        release_notes=decision.release_notes,
        overridden_by=decision.overriders,
        who_overrides="a top-level approver" if facts.owners else "an administrator",
        by_robot=is_robots_alone(facts.thread, facts.policy, facts.record) or bool(_unlisted_robot(facts)),
        unlisted_robot=_unlisted_robot(facts),
        convention_name=facts.policy.convention,
    )
    plan_report(facts, decision.plan, decision.context)
    status = decision.plan.statuses[COMMITS_STATUS]
    if status.state != "success":
        decision.blockers.append(status.description)


def _unlisted_robot(facts: Facts) -> str:
    """Its login, if it seems that a robot opened the pull request, and no person has pushed to it."""
    thread = facts.thread
    login = thread.author or ""
    is_robot = not thread.opening.mine and (thread.opening.by_bot or looks_like_a_robot(login))
    return (
        login if is_robot and login not in facts.policy.automation and pushers(thread, facts.record) <= {login} else ""
    )


def plan_report(facts: Facts, plan: Plan, context: ReportContext) -> None:
    assert facts.report
    state = state_of(facts.report, context.accepted_by, overridden=bool(context.overridden_by))
    plan.comments[PURPOSE] = report_body(facts.thread, report_markdown(facts.report, context), facts.record)
    plan.labels |= {VALIDATED: state == "success", UNVALIDATED: state != "success"}
    plan.statuses[COMMITS_STATUS] = Status(
        state, summary(facts.report, context.accepted_by, context.overridden_by), facts.page_url
    )
    plan.unfinished = plan.unfinished or facts.report.problem


def recheck(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    """The visit that carries the command out has checked the commits."""


def _approving_reviews(thread: Thread) -> list[Post]:
    return list(filter(_is_approving, thread.posts))


def _accepters(thread: Thread, policy: Policy) -> list[str | None]:
    logins = [*(event.actor for event in label_events(thread)), *(post.author for post in _approving_reviews(thread))]
    return [] if policy.has("approve") else logins


FEATURE = Feature(
    None,
    decide,
    on_any_thread=True,
    commands={VALIDATE: recheck},
    needs=Needs(
        {"metadata": "read", "contents": "read", "issues": "write", "pull_requests": "write", "statuses": "write"},
        ("pull_request", "pull_request_review", "issue_comment", "push", "repository"),
    ),
    people=_accepters,
    sign_offs=_approving_reviews,
)
