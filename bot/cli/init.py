from pathlib import Path

import click

from bot.cli import options


@click.command()
@click.option("--upstream", metavar="OWNER/NAME", callback=options.repository, help="The upstream repository.")
@click.option(
    "--upstream-dir", type=click.Path(path_type=Path), help="A clone of upstream, to work without the network."
)
@options.convention_option
@click.option("--yes", "-y", is_flag=True, help="Write the file without asking.")
@click.option("--force", is_flag=True, help="Replace a policy that is there already.")
def init(upstream: str | None, upstream_dir: Path | None, convention: str | None, yes: bool, force: bool) -> None:
    """Write a policy that fits this clone's history.

    Says what it saw, and what the policy would have made of recent merges. Writes only .github/backport-bot.yaml.
    """
    from bot.cli.initialising import write_policy

    write_policy(options.choices(None, upstream, upstream_dir, convention=convention), yes=yes, force=force)
