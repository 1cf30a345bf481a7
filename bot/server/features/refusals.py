"""Finding the bot's refusals that no longer hold, so that they can be removed."""

from collections.abc import Callable, Iterator

from bot.server.commands.declaration import Order, orders_that_apply
from bot.server.commands.pending import PendingPost
from bot.server.commands.result import DONE, REFUSED, CommandResult
from bot.server.features.registry import commands_of
from bot.threads.facts import Facts
from bot.threads.markers import BY_FAILURE, BY_RULE, marker_data, own_comment
from bot.threads.model import Post


def outdated_refusals(facts: Facts, respond: Callable[[Facts, PendingPost], CommandResult]) -> Iterator[str]:
    """The purposes of those replies.

    A refusal is outdated once the person has given the same command again with success. One that a rule gave is also
    outdated once the rule would let the command through, for example because the person has become an approver.
    """
    posts = (facts.thread.opening, *facts.thread.posts)
    for post in (post for post in posts if REFUSED in post.reactions and not facts.people.unknown):
        purpose = f"reply:{post.id}"
        orders = _orders(facts, post)
        reply = own_comment(facts.thread, purpose)
        if not reply or not orders or marker_data(reply) not in (BY_RULE, BY_FAILURE):
            continue
        later = [
            x for x in posts if x.author == post.author and x.written_at >= post.written_at and DONE in x.reactions
        ]
        repeated = [order for each in later for order in _orders(facts, each)]
        refused = [order for order in orders if not any(_repeats(other, order) for other in repeated)]
        if refused and marker_data(reply) == BY_FAILURE:
            continue
        result = respond(facts, PendingPost(post, refused, []))
        if not result.refusals and not result.failures:
            yield purpose


def _orders(facts: Facts, post: Post) -> list[Order]:
    return orders_that_apply(post, facts.thread, commands_of(facts.policy))[0]


def _repeats(later: Order, earlier: Order) -> bool:
    return (later.command, later.cancel) == (earlier.command, earlier.cancel) and set(later.words) >= set(earlier.words)
