"""What an approval shows on the pull request: the notice, its labels, and requests for review."""

from collections import Counter

from bot.base.names import APPROVED, INVALID_OWNERS, LGTM, OK_TO_TEST
from bot.messages.render import render
from bot.messages.text import code, is_login, listed
from bot.server.features.approve.approval import Approval, nearest, shuffled
from bot.tasks.validate.model import Verdict
from bot.threads.facts import Facts
from bot.threads.intents import AskForReview
from bot.threads.markers import with_marker
from bot.threads.plan import Plan

BY_COMMAND = "They accept it with `/approve`, or an approving review."
_MOST_FILES = 30


def how_to_review(approval: Approval) -> str:
    names = f", such as {listed(map(code, approval.reviewers), 10)}," if approval.reviewers else ""
    return f"The approvers of the files that differ{names} can accept that with `/approve` or an approving review."


def plan_notice(facts: Facts, approval: Approval, plan: Plan, *, overridden: bool) -> None:
    assert facts.owners
    owners = facts.owners
    waiting = Counter(
        levels[0].file.path if (levels := owners.levels(path, "approvers")) else "" for path in approval.unapproved
    )
    unaccepted = len(approval.unaccepted)
    # The label speaks for the owners of files, so empty commits go without it, as they do in Prow.
    touches_files = bool(facts.paths) or any(facts.commit_paths.values())
    text = render(
        "notice",
        approval=approval,
        base=facts.thread.base,
        is_bound=facts.policy.owners.bind_approval,
        changes_nothing=not facts.paths,
        touches_files=touches_files,
        waiting=sorted(waiting.items())[:_MOST_FILES],
        more_waiting=max(0, len(waiting) - _MOST_FILES),
        unaccepted=unaccepted,
        is_complete=approval.approved and not unaccepted and not approval.unsigned and not approval.objectors,
        suggested=list(filter(is_login, approval.suggested))[:10],
        problems=owners.problems[:_MOST_FILES],
        broken=facts.broken_owners[:_MOST_FILES],
        has_the_next_step=_commits_are_settled(facts, approval, overridden),
    )
    plan.comments["notice"] = with_marker(text, "notice")
    # The bot's own outputs prevail, so that an owners file cannot set one.
    plan.labels = dict.fromkeys(_inherited_labels(facts), True) | plan.labels
    plan.labels |= {APPROVED: approval.approved and touches_files, LGTM: bool(approval.lgtm)}
    plan.labels[INVALID_OWNERS] = bool(facts.broken_owners) or facts.thread.was_labelled_by_hand(INVALID_OWNERS)
    if reviewers := [login for login in reviewers_to_ask(facts) if login in facts.people.writers]:
        plan.actions.append(AskForReview(tuple(reviewers)))


def _commits_are_settled(facts: Facts, approval: Approval, overridden: bool) -> bool:
    """Whether the commits need nothing more. Until then, the validation comment says what comes next."""
    assert facts.report
    if facts.report.verdict is Verdict.INVALID:
        return overridden
    return facts.report.verdict is not Verdict.ERROR and all(approval.accepters.values())


def reviewers_to_ask(facts: Facts) -> list[str]:
    """Whom to ask for a review. Nobody is asked once somebody has been, or has reviewed."""
    assert facts.owners
    thread = facts.thread
    if thread.draft or thread.reviewers or any(post.kind == "review" for post in thread.posts):
        return []
    if any(event.kind == "ReviewRequested" for event in thread.events):
        return []
    reach = Counter(login for path in facts.paths for login in nearest(facts, path, "reviewers"))
    sampled = sorted(shuffled(facts, reach), key=lambda login: -reach[login])[: facts.policy.owners.request_reviews]
    required = {login for path in facts.paths for login in facts.owners.names(path, "required_reviewers")}
    return [
        login for login in dict.fromkeys([*sorted(required), *sampled]) if is_login(login) and login != facts.author
    ][:15]


def _inherited_labels(facts: Facts) -> list[str]:
    """The labels that owners files give the changed paths. One that a person took off stays off."""
    assert facts.owners
    barred = {APPROVED, LGTM, OK_TO_TEST, *facts.policy.owners.labels_denylist}
    barred |= {event.subject for event in facts.thread.events if event.kind == "Unlabeled"}
    labels = {label for path in facts.paths for label in facts.owners.names(path, "labels")}
    usable = (label for label in labels if len(label) <= 50 and label.isprintable())
    return sorted(
        label for label in usable if label.lower() not in barred and not label.lower().startswith("backports/")
    )[:50]
