"""Whether somebody may give a command. One whose restriction has no rule is refused."""

from collections.abc import Callable, Mapping

from bot.server.commands.declaration import Order, Who
from bot.threads.facts import Facts
from bot.threads.model import Post

# Why the post's writer may not give the order, in Markdown; None if they may.
Restriction = Callable[[Facts, Post, Order], str | None]


def refusal(facts: Facts, post: Post, order: Order, rules: Mapping[Who, Restriction]) -> str | None:
    """`rules` are those of the command's feature."""
    who = order.command.who
    if rule := _GENERAL_RULES.get(who) or rules.get(who):
        return rule(facts, post, order)
    return f"I cannot tell who may use `/{order.name}`, so nobody may. This is a fault in the bot."


def _anyone(facts: Facts, post: Post, order: Order) -> None:
    return None


def _trusted(facts: Facts, post: Post, order: Order) -> str | None:
    return None if post.author in facts.people.trusted else f"Only collaborators and members may use `/{order.name}`."


def _author_or_trusted(facts: Facts, post: Post, order: Order) -> str | None:
    if post.author == facts.author or post.author in facts.people.trusted:
        return None
    return f"Only the author, collaborators and members may use `/{order.name}`."


_GENERAL_RULES: Mapping[Who, Restriction] = {
    Who.ANYONE: _anyone,
    Who.TRUSTED: _trusted,
    Who.AUTHOR_OR_TRUSTED: _author_or_trusted,
}
