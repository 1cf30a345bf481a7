"""The command line. Each command imports what it needs when it runs, so that --help is quick."""

import io
import sys
from typing import Any

import click

from bot import __version__
from bot.cli.audit import audit
from bot.cli.check import check
from bot.cli.fix import fix
from bot.cli.pick import pick
from bot.cli.serve import serve
from bot.errors import BotError, Paused


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")  # a subject may hold what the terminal's encoding lacks
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (BotError, Paused, OSError) as error:
            from bot.logs import redact

            click.echo(f"error: {redact(str(error))}", err=True)
            ctx.exit(2)


@click.group(
    cls=_Group, commands=[audit, check, fix, pick, serve], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__)
def main() -> None:
    """Check that a fork's commits are the upstream changes that they cite."""
