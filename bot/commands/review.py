"""/approve, /lgtm, /hold, /assign and /cc. The first two act through `review.signoffs`; here they only answer."""

import re

from bot.commands.registry import Order, orders_in
from bot.commands.response import Response, overtaken
from bot.messages.text import code, listed
from bot.model import Event, Post
from bot.names import HOLD
from bot.plan import assignee_write, label_writes, reviewer_write
from bot.review.facts import Facts
from bot.review.signoffs import may_approve, may_cancel_lgtm, may_give_lgtm

_LOGIN = re.compile(r"@?([A-Za-z0-9][\w-]{0,38})[.,;:!]?", re.ASCII)
_UNSEEN = "I had not recorded the present commits when you wrote that. If you have reviewed them, say `/{}` again."
_MOST_PEOPLE = 10


def approve(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    assert facts.owners
    if orders[-1].cancel:
        return
    owners = facts.owners
    owns = any(
        post.author in owners.names(p, "approvers") | owners.top_level_approvers((p,)) for p in facts.paths or [""]
    )
    if not owns:
        response.refusals.append(
            f"`/approve` has no effect: the owners files on {code(facts.thread.base)} do not list you as an approver "
            "of any changed file."
        )
    elif not may_approve(facts, post.author):
        response.refusals.append("`/approve` has no effect: you are listed as an approver, but are no collaborator.")
    elif not facts.covers(post) and (facts.commit_paths or facts.policy.owners.bind_approval):
        response.notes.append(_UNSEEN.format("approve"))


def lgtm(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    assert post.author
    if all(order.cancel for order in orders):
        if not may_cancel_lgtm(facts, post.author):
            response.refusals.append("Only the author, collaborators and members may use `/lgtm cancel`.")
    elif post.author == facts.author:
        response.refusals.append("You cannot `/lgtm` your own pull request. Ask a reviewer with `/cc @user`.")
    elif not may_give_lgtm(facts, post.author):
        response.refusals.append("Only collaborators and members may use `/lgtm`.")
    elif not facts.covers(post):
        response.notes.append(_UNSEEN.format("lgtm"))
    elif post.author not in facts.thread.assignees and len(facts.thread.assignees) < _MOST_PEOPLE:
        response.writes.append(assignee_write(facts.thread, [post.author]))


def hold(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    lifting = any(order.cancel for order in orders)
    if lifting and HOLD in facts.thread.labels and not _may_lift(facts, post.author, _holders(facts, post)):
        response.refusals.append("Only whoever placed the hold, a collaborator or a member may lift it.")
    elif not overtaken(facts.thread, post, "Labeled", "Unlabeled", subject=HOLD):
        response.writes += label_writes(facts.thread, {HOLD: not lifting})


def _may_lift(facts: Facts, login: str | None, holders: set[str | None]) -> bool:
    """Anyone may add a hold, so being one of several holders is not enough."""
    return login in facts.people.trusted or holders == {login}


def _holders(facts: Facts, until: Post) -> set[str | None]:
    thread = facts.thread
    posts = [thread.opening, *thread.posts]
    events = [event for event in thread.events if event.subject == HOLD and not event.mine and event.at <= until.at]
    history: list[Post | Event] = [*posts[: posts.index(until)], *events]
    holders: set[str | None] = set()
    for item in sorted(history, key=lambda item: item.at):
        if isinstance(item, Event):
            holders = holders | {item.actor} if item.kind == "Labeled" else set()
        elif orders := orders_in(item, "hold"):
            if not any(order.cancel for order in orders):
                holders.add(item.author)
            elif _may_lift(facts, item.author, holders):
                holders = set()
    return holders


def assign(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    thread = facts.thread
    for login, wanted in _people(post, orders, response).items():
        if (login in thread.assignees) != wanted and not overtaken(
            thread, post, "Assigned", "Unassigned", subject=login
        ):
            response.writes.append(assignee_write(thread, [login], add=wanted))


def cc(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    thread = facts.thread
    for login, wanted in _people(post, orders, response).items():
        has_answered = any(p.kind == "review" and p.author == login and p.at > post.at for p in thread.posts)
        if wanted and login == thread.author:
            response.refusals.append("An author cannot review their own pull request.")
        elif (login in thread.reviewers) != wanted and not has_answered:
            response.writes.append(reviewer_write(thread, [login], add=wanted))


def _people(post: Post, orders: list[Order], response: Response) -> dict[str, bool]:
    """Names have an @, so that other words may follow. One word alone is a name too."""
    wanted = {}
    for order in orders:
        words = " ".join(order.words).replace(",", " ").split()
        names = [word for word in words if word.startswith("@")] or (words if len(words) == 1 else [])
        logins = {name: match[1].lower() if (match := _LOGIN.fullmatch(name)) else None for name in names}
        if odd := [name for name, login in logins.items() if not login]:
            response.refusals.append(f"{listed(map(code, odd))} is not a person's login.")
        if len(words) > 1 and not names:
            response.refusals.append(f"Put an @ before each name, or use `/{order.name}` alone for yourself.")
        for login in logins.values() if words else [post.author]:
            if login:
                wanted[login] = not order.cancel
    return dict(list(wanted.items())[:_MOST_PEOPLE])
