from pathlib import Path

import click

from bot.base.logs import redact
from bot.cli.diagnosis import Diagnosis, examine_set_up
from bot.cli.options import config_option, start
from bot.messages.text import counted, printable
from bot.project.config.file import load_config


@click.command()
@config_option(required=True)
def doctor(config: Path) -> None:
    """Check configuration, credentials and permissions.

    Prints a remedy for each problem, and exits non-zero if there is one.
    """
    settings = start()
    loaded = load_config(config)

    def show(finding: Diagnosis) -> bool:
        colour = {"ok": "green", "warning": "yellow", "problem": "red"}[finding.level]
        click.echo(f"{click.style(f'{finding.level:<8}', fg=colour)} {redact(printable(finding.text, 1000))}")
        for line in finding.remedy.splitlines():
            click.echo(f"{'':<8} {line}")
        return finding.level == "problem"

    show(Diagnosis("ok", f"{config} lists {counted(len(loaded.repositories), 'repository')}"))
    raise SystemExit(int(sum(map(show, examine_set_up(settings, loaded))) > 0))
