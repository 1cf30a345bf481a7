"""Approval by owners files. /approve and /lgtm take effect by standing in the thread; their handlers only answer."""

from bot.messages.text import code, listed
from bot.server.commands.declaration import Order, Who
from bot.server.commands.result import CommandResult
from bot.server.features.approve.approval import Approval, evaluate
from bot.server.features.approve.notice import BY_COMMAND, how_to_review, plan_notice, reviewers_to_ask
from bot.server.features.approve.signoffs import (
    APPROVE,
    LOOKS_GOOD,
    may_approve,
    may_cancel_lgtm,
    may_give_lgtm,
    signing_posts,
)
from bot.server.features.feature import BaseInterest, Decision, Feature, Read
from bot.threads.facts import Facts, authors
from bot.threads.intents import MOST_ASSIGNEES, Assign
from bot.threads.model import Post
from bot.threads.needs import Needs
from bot.threads.owners.load import owners_paths

_UNSEEN = "I had not recorded the present commits when you wrote that. If you have reviewed them, say `/{}` again."


def decide(facts: Facts, decision: Decision) -> None:
    approval = evaluate(facts, decision.overriders)
    plan_notice(facts, approval, decision.plan, overridden=bool(decision.overriders))
    decision.accepters = approval.accepters
    decision.how_to_accept = BY_COMMAND
    decision.how_to_review = how_to_review(approval)
    decision.missing_sign_offs = missing_sign_offs(approval)
    decision.named += [*approval.suggested[:10], *approval.reviewers[:10], *reviewers_to_ask(facts)]


def missing_sign_offs(approval: Approval) -> list[str]:
    missing = [f"{listed(approval.objectors, 2)} requested changes"] if approval.objectors else []
    if not approval.approved:
        missing.append("needs /approve")
    elif approval.unsigned:
        missing.append("adapted files need an explicit /approve")
    if not approval.lgtm:
        missing.append("needs /lgtm")
    return missing


def approve(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    is_bound = facts.commit_paths or facts.policy.owners.bind_approval
    if not orders[-1].cancel and is_bound and not facts.covers(post):
        result.failures.append(_UNSEEN.format("approve"))


def lgtm(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    assert post.author
    assignees = facts.thread.assignees
    if all(order.cancel for order in orders):
        return
    if not facts.covers(post):
        result.failures.append(_UNSEEN.format("lgtm"))
    elif post.author not in assignees and len(assignees) < MOST_ASSIGNEES:
        result.intents.append(Assign((post.author,)))


def _approvers_only(facts: Facts, post: Post, order: Order) -> str | None:
    assert facts.owners
    assert facts.report
    owners = facts.owners
    paths = (*facts.paths, *facts.report.paths_to_review) or ("",)
    if order.cancel:
        return None
    if not any(post.author in owners.names(p, "approvers") | owners.top_level_approvers((p,)) for p in paths):
        return (
            f"`/approve` has no effect: the owners files on {code(facts.thread.base)} do not list you as an approver "
            "of any changed file."
        )
    if not may_approve(facts, post.author):
        return "`/approve` has no effect: you are listed as an approver, but are no collaborator."
    return None


def _reviewers_only(facts: Facts, post: Post, order: Order) -> str | None:
    assert post.author
    if order.cancel:
        allowed = may_cancel_lgtm(facts, post.author)
        return None if allowed else "Only the author, collaborators and members may use `/lgtm cancel`."
    if post.author == facts.author:
        return "You cannot `/lgtm` your own pull request. Ask a reviewer with `/cc @user`."
    if post.author in facts.contributors:
        return (
            "You have pushed or committed to this pull request, so somebody else must `/lgtm` it. Ask with `/cc @user`."
        )
    return None if may_give_lgtm(facts, post.author) else "Only collaborators and members may use `/lgtm`."


FEATURE = Feature(
    "approve",
    decide,
    commands={APPROVE: approve, LOOKS_GOOD: lgtm},
    rules={Who.APPROVER: _approvers_only, Who.REVIEWER: _reviewers_only},
    needs=Needs({"members": "read"}, ("pull_request_review",)),
    reads=[Read.OWNERS],
    people=lambda thread, _: [*authors(thread), *(post.author for post in signing_posts(thread))],
    sign_offs=signing_posts,
    base=BaseInterest(files=lambda paths, policy: owners_paths(paths, policy.owners)),
)
