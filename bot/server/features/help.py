"""/help."""

from collections.abc import Callable

from bot.messages.render import render
from bot.project.config.policy import Policy
from bot.server.commands.declaration import NOT_THE_BODY, Command, Order, Who
from bot.server.commands.result import CommandResult
from bot.server.features.feature import Feature
from bot.threads.facts import Facts
from bot.threads.intents import comment_changes
from bot.threads.markers import with_marker
from bot.threads.model import Post

HELP = Command(
    "help",
    "List the commands that work in this repository.",
    Who.ANYONE,
    None,
    posts=NOT_THE_BODY,
    always_answered=True,
)


def feature(commands_of: Callable[[Policy], list[Command]]) -> Feature:
    """The feature is given the list of commands, since it stands in that list itself."""

    def show(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
        body = with_marker(render("help", commands=commands_of(facts.policy)), "help")
        result.intents += comment_changes(facts.thread, "help", body)

    return Feature(None, commands={HELP: show})
