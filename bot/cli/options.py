"""Options and set-up that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from bot.base import logs
from bot.base.errors import BadArgument
from bot.base.names import repository_name
from bot.base.references import without_credentials
from bot.github.project import open_project
from bot.project.config.discovery import Choices
from bot.project.config.environment import Settings, load_settings
from bot.project.project import Project

F = TypeVar("F", bound=Callable[..., Any])


def repository(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    try:
        return repository_name(value) if value is not None else None
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def config_option(required: bool) -> Callable[[F], F]:
    return click.option(
        "--config",
        type=click.Path(path_type=Path),
        metavar="FILE",
        envvar="BACKPORT_BOT_CONFIG",
        required=required,
        help="The configuration file.",
    )


def upstream_options(command: F) -> F:
    """Adds `config`, `upstream` and `upstream_dir`."""
    command = config_option(required=False)(command)
    command = click.option(
        "--upstream-dir",
        type=click.Path(path_type=Path),
        help="A clone of upstream, to work without the network.",
    )(command)
    return click.option("--upstream", metavar="OWNER/NAME", callback=repository, help="The upstream repository.")(
        command
    )


prefix_option = click.option(
    "--prefix", "prefixes", multiple=True, help="A further prefix that subjects may have. May be repeated."
)
convention_option = click.option(
    "--convention",
    type=click.Choice(["prefix", "trailer"], case_sensitive=False),
    help="How a pick cites its origin: by a prefix of its subject, or as `git cherry-pick -x` does.",
)
advisories_option = click.option(
    "--advisories", "source", metavar="SOURCE", help="OSV records: a folder, a zip, or the address of a query service."
)
signoff_option = click.option("--signoff", "-s", is_flag=True, help="Add your Signed-off-by line to each commit.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Log what would be written to GitHub, and write nothing.")


def start(*, json_logs: bool = False) -> Settings:
    settings = load_settings()
    logs.configure(settings.backport_bot_log_level, settings.secrets, as_json=json_logs)
    return settings


def choices(
    config: Path | None,
    upstream: str | None,
    upstream_dir: Path | None,
    content: str | None = None,
    prefixes: tuple[str, ...] = (),
    go_proxy: str | None = None,
    convention: str | None = None,
    advisories: str | None = None,
) -> Choices:
    if advisories is not None and (not advisories or advisories != without_credentials(advisories)):
        raise click.UsageError("--advisories needs a folder, a zip, or an address without credentials")
    chosen = Choices(None, upstream, upstream_dir, content, prefixes, go_proxy, None, convention, advisories)
    return chosen.with_file(config)


def to_repeat() -> list[str]:
    """Those of this command's options that a command which it suggests needs too."""
    given = click.get_current_context().params
    names = (name for name in ("config", "upstream", "upstream_dir", "convention") if given.get(name))
    words = [word for name in names for word in (f"--{name.replace('_', '-')}", str(given[name]))]
    return [*words, "--signoff"] if given.get("signoff") else words


def project(chosen: Choices) -> Project:
    return open_project(Path.cwd(), start(), chosen)


def split_range(text: str | None) -> tuple[str | None, str]:
    """`A..B`, `A..`, `A...B` or `A^!`."""
    if not text:
        return None, "HEAD"
    if text.endswith("^!"):
        return f"{text[:-2]}^", text[:-2]
    first, dots, last = text.replace("...", "..").partition("..")
    if not dots:
        problem = f"{text!r} is no range; write {text}^! for that commit alone, or {text}..HEAD for what follows it"
        raise BadArgument(problem, correct=(text, f"{text}..HEAD"))
    return first or "HEAD", last or "HEAD"
