"""Which posts still have commands to carry out, and what those come to. No I/O.

Commands are found in the thread, not in deliveries, so a lost delivery loses none and a repeated one repeats none.
"""

from dataclasses import dataclass

from bot.commands import backporting, housekeeping, review, testing
from bot.commands.registry import Order, Who, orders_that_apply
from bot.commands.response import BACKPORTED, DONE, REFUSED, Handler, Response
from bot.model import Post
from bot.names import HOLD
from bot.review.facts import Facts

# Older commands, written before the bot first saw the thread, were meant for whatever ran there before.
OLDEST_SECONDS = 3 * 86400

_HANDLERS: dict[tuple[str, ...], Handler] = {
    ("help",): housekeeping.show_help,
    ("approve",): review.approve,
    ("lgtm",): review.lgtm,
    ("hold",): review.hold,
    ("assign",): review.assign,
    ("cc",): review.cc,
    ("ok-to-test",): testing.ok_to_test,
    ("retest", "retest-required", "test"): testing.rerun,
    ("lifecycle",): housekeeping.lifecycle,
    ("close", "reopen"): housekeeping.close_or_reopen,
    ("release-note-none",): housekeeping.release_note_none,
    ("cherry-pick",): backporting.cherry_pick,
    ("pick",): backporting.pick,
}


@dataclass(frozen=True)
class Duty:
    post: Post
    orders: list[Order]
    # The second turn of a `/cherry-pick`, which waited for the merge.
    after_merge: bool = False


def duties(facts: Facts) -> list[Duty]:
    thread = facts.thread
    if not facts.policy.features:
        return []
    first_seen = next((sighting.at for sighting in facts.record.sightings), None) or facts.now
    oldest = min(first_seen, facts.now - OLDEST_SECONDS)
    found = []
    for post in (thread.opening, *thread.posts):
        orders = orders_that_apply(post, thread, facts.policy)
        if not orders or post.id in facts.handled or BACKPORTED in post.reactions:
            continue
        waiting = [order for order in orders if order.name == "cherry-pick"]
        if post.reactions & {DONE, REFUSED} or post.id in facts.record.obeyed:
            if waiting and thread.state == "merged":
                found.append(Duty(post, waiting, after_merge=True))
        elif (post.edited_at or post.at) >= oldest:
            found.append(Duty(post, orders))
        elif holds := [order for order in orders if order.name == "hold" and not _was_heeded(facts, post)]:
            found.append(Duty(post, holds))
    return found


def respond(facts: Facts, duty: Duty) -> Response:
    response = Response()
    allowed = [order for order in duty.orders if _is_allowed(facts, duty.post, order, response)]
    for names, handler in _HANDLERS.items():
        if orders := [order for order in allowed if order.name in names]:
            handler(facts, duty.post, orders, response)
    return response


def _was_heeded(facts: Facts, post: Post) -> bool:
    """An old hold that nothing acted on still stands, however long the bot was away."""
    return any(event.subject == HOLD and event.at >= post.at for event in facts.thread.events)


def _is_allowed(facts: Facts, post: Post, order: Order, response: Response) -> bool:
    who, trusted = order.command.who, post.author in facts.people.trusted
    if who is Who.TRUSTED and not trusted:
        response.refusals.append(f"Only collaborators and members may use `/{order.name}`.")
    elif who is Who.AUTHOR_OR_TRUSTED and not trusted and post.author != facts.author:
        response.refusals.append(f"Only the author, collaborators and members may use `/{order.name}`.")
    else:
        return True
    return False
