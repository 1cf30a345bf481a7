"""Handlers that did their own authorising, and finding commands by name."""

from collections.abc import Callable

from bot.commands import declaration
from bot.commands.declaration import Order
from bot.commands.result import CommandResult
from bot.config.policy import Policy
from bot.features.engine import handle
from bot.features.help import HELP
from bot.features.registry import COMMANDS, FEATURES, commands_of
from bot.thread.facts import Facts
from bot.thread.model import Post, Thread


def _handler_of(name: str) -> Callable[[Facts, Post, list[Order], CommandResult], None]:
    [feature] = [feature for feature in FEATURES if any(command.name == name for command in feature.commands)]

    def handler(facts: Facts, post: Post, orders: list[Order], response: CommandResult) -> None:
        handle(feature, facts, post, orders, response)

    return handler


approve, lgtm, hold, rerun, close_or_reopen = map(_handler_of, ("approve", "lgtm", "hold", "retest", "close"))


def show_help(facts: Facts, post: Post, orders: list[Order], response: CommandResult) -> None:
    _handler_of("help")(facts, post, [Order(HELP, False, ())], response)


def orders_in(post: Post, *names: str) -> list[Order]:
    return declaration.orders_in(post, *(command for command in COMMANDS if not names or command.name in names))


def orders_that_apply(post: Post, thread: Thread, policy: Policy) -> tuple[list[Order], list[Order]]:
    return declaration.orders_that_apply(post, thread, commands_of(policy))
