"""How a failure is shown in a terminal: its cause, and then a command to run."""

import re
import shlex
from collections.abc import Sequence

import click

from bot.base.errors import BadArgument, BotError, Paused, Remedy, Unavailable
from bot.base.logs import redact
from bot.base.references import without_credentials

PROGRAM = "backport-bot"


def show_failure(error: Exception, command: str | None, arguments: Sequence[str]) -> None:
    """`arguments` are all that followed the program's name. `command` is the one among them that ran, if any did."""
    cause = error.format_message() if isinstance(error, click.UsageError) else str(error)
    if isinstance(error, BotError) and error.remedy:
        cause = str(error.args[0])
    remedy = _remedy(error, command, [without_credentials(word) for word in arguments])
    click.echo(redact(f"error: {cause}\n{remedy}"), err=True)


def _remedy(error: Exception, command: str | None, arguments: list[str]) -> Remedy:
    if isinstance(error, BotError) and error.remedy:
        return error.remedy
    if isinstance(error, BadArgument) and (better := _corrected(error, arguments)) != arguments:
        return Remedy("If that is what you want", shlex.join([PROGRAM, *better]))
    if isinstance(error, BadArgument | click.UsageError):
        return Remedy("To see how the command is used", shlex.join(filter(None, [PROGRAM, command, "--help"])))
    purpose = "To try again" if isinstance(error, Unavailable | Paused) else "When that is put right"
    return Remedy(purpose, shlex.join([PROGRAM, *arguments]))


def _corrected(error: BadArgument, arguments: list[str]) -> list[str]:
    if not error.correct:
        return [*arguments, *error.add]
    wrong, right = error.correct
    # It may be a whole argument, an option's value, or one end of a range.
    word = re.compile(rf"(?:^|(?<==)|(?<=\.\.)){re.escape(wrong)}(?=$|\.\.)")
    return [arguments[0], *(word.sub(lambda _: right, argument) for argument in arguments[1:])]
