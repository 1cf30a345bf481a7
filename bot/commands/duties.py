"""Which posts still have commands to carry out, and what those come to. No I/O.

Commands are found in the thread, not in deliveries, so a lost delivery loses none and a repeated one repeats none.
"""

from dataclasses import dataclass

from bot.commands import backporting, housekeeping, review, testing
from bot.commands.registry import Order, Who, orders_that_apply
from bot.commands.response import BACKPORTED, DONE, REFUSED, Handler, Response
from bot.messages.text import listed
from bot.model import Post
from bot.names import HOLD
from bot.review.facts import Facts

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
    # Orders in words that someone else has edited.
    void: list[Order]
    # The second turn of a `/cherry-pick`, which waited for the merge.
    after_merge: bool = False


def duties(facts: Facts) -> list[Duty]:
    thread = facts.thread
    if not facts.policy.features:
        return []
    found = []
    for post in sorted((thread.opening, *thread.posts), key=lambda post: post.written_at):
        orders, void = orders_that_apply(post, thread, facts.policy)
        if not (orders or void) or post.id in facts.handled or BACKPORTED in post.reactions:
            continue
        if post.reactions & {DONE, REFUSED} or post.id in facts.record.obeyed:
            waiting = Duty(post, _named("cherry-pick", orders), _named("cherry-pick", void), after_merge=True)
            found += [waiting] if thread.state == "merged" and (waiting.orders or waiting.void) else []
        elif post.written_at >= facts.record.obeying_since:
            found.append(Duty(post, orders, void))
        elif _named("hold", orders) and not _was_heeded(facts, post):
            found.append(Duty(post, _named("hold", orders), []))
    return found


def _named(name: str, orders: list[Order]) -> list[Order]:
    return [order for order in orders if order.name == name]


def respond(facts: Facts, duty: Duty) -> Response:
    response = Response()
    if duty.void:
        void = listed(dict.fromkeys(f"`/{order.name}`" for order in duty.void))
        response.refusals.append(
            f"Someone else has edited what you wrote, so {void} there does not count. Say it again."
        )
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
