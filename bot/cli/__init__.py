"""The command line. Each command imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import io
import sys
from typing import Any, NoReturn

import click

from bot import __version__
from bot.base.errors import BotError, Paused
from bot.cli.audit import audit
from bot.cli.branches import advisories, missing, where
from bot.cli.check import check
from bot.cli.commit_msg import commit_msg
from bot.cli.doctor import doctor
from bot.cli.fix import fix
from bot.cli.init import init
from bot.cli.pick import pick
from bot.cli.preview import preview
from bot.cli.rebase import rebase
from bot.cli.serve import serve
from bot.cli.serverless import handle, sweep


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # A command makes many objects and few cycles. Looking for those would take a fifth of a short run.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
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
    from bot.cli.failures import show_failure

    show_failure(error, ctx.invoked_subcommand, ctx.meta["arguments"])
    ctx.exit(2)


@click.group(
    cls=_Group,
    commands=[
        *(check, fix, commit_msg, pick, where, missing, advisories, audit, rebase),
        *(init, preview, doctor, serve, handle, sweep),
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Make, check and review backports, in a fork or on a project's own release branches."""
