"""The command line. A command's module is imported only when that command runs, so that --help is quick."""

import io
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from bot import __version__
from bot.base.errors import BotError, Paused
from bot.cli.failures import show_failure

# Each command, with its module and its line in --help.
COMMANDS = {
    "advisories": ("branches", "Say which branch lacks which of upstream's security fixes."),
    "audit": ("audit", "Plan the fork's next rebase."),
    "check": ("check", "Judge local commits, or a pull request as a dry run."),
    "commit-msg": ("commit_msg", "Check a message's form offline, as a git hook."),
    "doctor": ("doctor", "Check configuration, credentials and permissions."),
    "fix": ("fix", "Rewrite local subjects or citations to the suggested ones."),
    "follow": ("serverless", "Keep the fork up with upstream, without a server."),
    "handle": ("serverless", "Act on one event without a server."),
    "init": ("init", "Write a policy that fits this clone's history."),
    "missing": ("branches", "List what another branch has and this one lacks."),
    "pick": ("pick", "Cherry-pick upstream pull requests, or commits."),
    "preview": ("preview", "Show what the bot would have made of a branch's last merges."),
    "rebase": ("rebase", "Rebase the fork onto upstream, on a new branch."),
    "serve": ("serve", "Run the webhook server and its jobs."),
    "sweep": ("serverless", "Look at every open pull request, without a server."),
    "where": ("branches", "Say which branches have a change, by its content."),
}


def load_command(name: str) -> click.Command:
    command: click.Command = getattr(import_module(f"bot.cli.{COMMANDS[name][0]}"), name.replace("-", "_"))
    return command


class _LazyGroup(click.Group):
    """Its `commands` only stand in for the real ones, in --help and in the suggestion for a misspelt name."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        return name, load_command(name) if name else command, rest

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")  # a subject may hold what the terminal's encoding lacks
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (BotError, Paused, OSError, click.UsageError) as error:
            _fail(ctx, error)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            _fail(ctx, error)


def _fail(ctx: click.Context, error: Exception) -> NoReturn:
    show_failure(error, ctx.invoked_subcommand, ctx.meta["arguments"])
    ctx.exit(2)


@click.group(
    cls=_LazyGroup,
    commands=[click.Command(name, short_help=summary) for name, (_, summary) in COMMANDS.items()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Make, check and review backports, in a fork or on a project's own release branches."""
