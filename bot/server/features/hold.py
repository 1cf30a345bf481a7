"""/hold, which closes the gate by its label, or by standing in the thread if GitHub refuses that."""

from bot.base.names import HOLD
from bot.server.commands.declaration import Command, Order, Who, orders_in
from bot.server.commands.result import DONE, REFUSED, CommandResult, overtaken
from bot.server.features.feature import Decision, Feature
from bot.threads.facts import Facts
from bot.threads.intents import label_changes
from bot.threads.model import Event, Post


def _is_unheeded(facts: Facts, post: Post) -> bool:
    """An old hold that nothing acted on still stands, however long the bot was away."""
    return not any(event.subject == HOLD and event.at >= post.at for event in facts.thread.events)


HOLD_COMMAND = Command(
    "hold",
    "Keep the gate closed.",
    Who.HOLDER,
    "approve",
    "[reason]",
    cancelled_by=("unhold", "remove-hold"),
    takes_cancel=True,
    withholds="given",
    still_stands=_is_unheeded,
)


def hold(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    thread = facts.thread
    lifting = any(order.cancel for order in orders)
    held_again = lifting and any(_holds(other) for other in thread.posts if other.written_at > post.written_at)
    if not held_again and not overtaken(thread, post, "Labeled", "Unlabeled", subject=HOLD):
        result.intents += label_changes(thread, {HOLD: not lifting})


def decide(facts: Facts, decision: Decision) -> None:
    if _holders_without_label(facts):
        decision.plan.labels[HOLD] = True


def _holders_without_label(facts: Facts, leaving_out: Post | None = None) -> set[str | None]:
    """Those whose hold never got its label, and has not been lifted."""
    thread = facts.thread
    if HOLD in thread.labels:
        return set()
    holders: set[str | None] = set()
    for post in sorted((thread.opening, *thread.posts), key=lambda post: post.written_at):
        if post is leaving_out or not orders_in(post, HOLD_COMMAND):
            continue
        if _holds(post):
            if not _got_label(facts, post):
                holders.add(post.author)
        elif post.author in facts.people.trusted and (not post.edited_at or DONE in post.reactions):
            holders.clear()
        else:
            holders.discard(post.author)
    return holders


def _got_label(facts: Facts, post: Post) -> bool:
    if DONE in post.reactions:
        return True
    since = post.written_at if REFUSED in post.reactions else post.at
    # Our own removal of the label may answer an earlier /unhold.
    events = [e for e in facts.thread.events if e.subject == HOLD and (e.kind == "Labeled" or not e.mine)]
    return any(event.at >= since if event.kind == "Labeled" else event.at > since for event in events)


def _holders_only(facts: Facts, post: Post, order: Order) -> str | None:
    if not order.cancel or post.author in facts.people.trusted:
        return None
    if (HOLD in facts.thread.labels and not _holds_alone(facts, post)) or _holders_without_label(facts, post) - {
        post.author
    }:
        return "Only whoever placed the hold, a collaborator or a member may lift it."
    return None


def _holds(post: Post) -> bool:
    orders = orders_in(post, HOLD_COMMAND)
    return bool(orders) and not any(order.cancel for order in orders)


def _holds_alone(facts: Facts, lifting: Post) -> bool:
    """Anyone may add a hold, so being one of several holders is not enough."""
    thread = facts.thread
    posts = [post for post in (thread.opening, *thread.posts) if post is not lifting and orders_in(post, HOLD_COMMAND)]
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


FEATURE = Feature("approve", decide, commands={HOLD_COMMAND: hold}, rules={Who.HOLDER: _holders_only})
