"""Which posts still have commands to carry out. No I/O.

Commands are found in the thread, not in deliveries, so a lost delivery loses none and a repeated one repeats none.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.server.commands.declaration import Command, Order, orders_that_apply
from bot.server.commands.result import BACKPORTED, DONE, QUEUED, REFUSED
from bot.threads.facts import Facts
from bot.threads.model import Post


@dataclass(frozen=True)
class PendingPost:
    post: Post
    orders: list[Order]
    # Orders in words that someone else has edited, or that may be prose.
    void: list[Order]
    # The second turn of orders that waited for the merge.
    after_merge: bool = False
    # The post's other orders have had their turn.
    is_rest: bool = False

    @property
    def may_wait(self) -> bool:
        return all(order.command.may_wait for order in self.orders)


def find_pending(facts: Facts, commands: Sequence[Command]) -> Iterator[PendingPost]:
    posts = sorted((facts.thread.opening, *facts.thread.posts), key=lambda post: post.written_at)
    found = (_left_to_do(facts, post, commands) for post in posts)
    return (pending for pending in found if pending.orders or pending.void)


def _left_to_do(facts: Facts, post: Post, commands: Sequence[Command]) -> PendingPost:
    had_first_turn = bool(post.reactions & {DONE, REFUSED}) or post.id in facts.record.handled
    if post.id in facts.handled or BACKPORTED in post.reactions or (had_first_turn and facts.thread.state != "merged"):
        return PendingPost(post, [], [])
    if had_first_turn:
        waited = [command for command in commands if command.again_after_merge]
        return PendingPost(post, *orders_that_apply(post, facts.thread, waited), after_merge=True)
    orders, void = orders_that_apply(post, facts.thread, commands)
    if QUEUED in post.reactions:
        return PendingPost(post, [order for order in orders if order.command.may_wait], [], is_rest=True)
    if post.written_at >= facts.record.commands_since:
        return PendingPost(post, orders, void)
    return PendingPost(post, [o for o in orders if o.command.still_stands and o.command.still_stands(facts, post)], [])
