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
        response.failures.append(_UNSEEN.format("approve"))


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
        response.failures.append(_UNSEEN.format("lgtm"))
    elif post.author not in facts.thread.assignees and len(facts.thread.assignees) < _MOST_PEOPLE:
        response.writes.append(assignee_write(facts.thread, [post.author]))


def hold(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    thread, lifting = facts.thread, any(order.cancel for order in orders)
    later = [other for other in thread.posts if other.written_at > post.written_at]
    if lifting and HOLD in thread.labels and post.author not in facts.people.trusted and not _holds_alone(facts, post):
        response.refusals.append("Only whoever placed the hold, a collaborator or a member may lift it.")
    elif not overtaken(thread, post, "Labeled", "Unlabeled", subject=HOLD) and not (
        lifting and any(map(_holds, later))
    ):
        response.writes += label_writes(thread, {HOLD: not lifting})


def _holds(post: Post) -> bool:
    orders = orders_in(post, "hold")
    return bool(orders) and not any(order.cancel for order in orders)


def _holds_alone(facts: Facts, lifting: Post) -> bool:
    """Anyone may add a hold, so being one of several holders is not enough."""
    thread = facts.thread
    posts = [post for post in (thread.opening, *thread.posts) if post is not lifting and orders_in(post, "hold")]
    labelled = thread.last_event("Labeled", subject=HOLD)
    # The label must have come from this person: the comment that really brought it may have been deleted.
    began = labelled and (
        labelled.actor == lifting.author
        or (
            labelled.mine
            and any(p.author == lifting.author and p.written_at <= labelled.at for p in filter(_holds, posts))
        )
    )
    history: list[Post | Event] = [*posts, *(e for e in thread.events if e.subject == HOLD and not e.mine)]
    holders: set[str | None] = set()
    for item in sorted(history, key=lambda item: item.at if isinstance(item, Event) else item.written_at):
        if isinstance(item, Event):
            holders = holders | {item.actor} if item.kind == "Labeled" else set()
        elif _holds(item):
            holders.add(item.author)
        elif holders == {item.author} or (item.author in facts.people.trusted and not item.edited_at):
            holders = set()
    return bool(began) and holders == {lifting.author}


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
