"""`where`, `missing` and `advisories`."""

import json
from pathlib import Path

import click

from bot.cli import options
from bot.messages.advisories import views as advisories_view
from bot.messages.branches import where as where_view
from bot.messages.branches.missing import MissingView
from bot.tasks.branches import asking

_format_option = click.option(
    "--format", "form", type=click.Choice(["text", "json", "markdown", "tsv"]), default="text", show_default=True
)


@click.command()
@click.argument("change")
@click.argument("branches", nargs=-1, metavar="[BRANCH]...")
@click.option("--all", "everything", is_flag=True, help="Give each branch a row, even where neighbours are alike.")
@options.upstream_options
@options.convention_option
@options.advisories_option
@_format_option
def where(
    change: str,
    branches: tuple[str, ...],
    upstream: str | None,
    upstream_dir: Path | None,
    config: Path | None,
    convention: str | None,
    form: str,
    source: str | None = None,
    everything: bool = False,
) -> None:
    """Say which branches have a change, by its content.

    CHANGE is upstream's pull request, any commit, this repository's own pull request as `origin#12`, or an advisory
    such as CVE-2024-0874. A BRANCH may be a pattern or any revision. Without one, the default branch and the release
    branches are used.
    """
    chosen = options.choices(config, upstream, upstream_dir, convention=convention, advisories=source)
    with options.project(chosen) as project:
        found = asking.where(project, change, branches)
    # A span would suggest an answer for the branches between those that were named one by one.
    fold = not everything and len(branches) < 2
    if form == "json":
        click.echo(json.dumps(where_view.as_data(found), indent=2))
    elif form == "markdown":
        click.echo(where_view.as_markdown(found, project.settings.server_url, fold=fold))
    else:
        click.echo(where_view.as_tsv(found) if form == "tsv" else where_view.as_text(found, fold=fold))


@click.command()
@click.argument("branch")
@click.option("--from", "own", metavar="REF", help="Another branch of this repository.")
@click.option("--from-upstream", "upstreams", metavar="REF", help="A branch or tag of upstream.")
@click.option("--since", metavar="REV", help="Leave out this commit of the other branch, and all before it.")
@click.option("--all", "everything", is_flag=True, help="Fold nothing, and list releases and notes too.")
@click.option("--security", is_flag=True, help="List only security fixes.")
@options.upstream_options
@options.convention_option
@options.advisories_option
@_format_option
def missing(
    branch: str,
    own: str | None,
    upstreams: str | None,
    since: str | None,
    upstream: str | None,
    upstream_dir: Path | None,
    config: Path | None,
    convention: str | None,
    form: str,
    everything: bool = False,
    security: bool = False,
    source: str | None = None,
) -> None:
    """List what another branch has and BRANCH lacks, security fixes first.

    Changes nothing in the clone. Exits 1 unless the branch is proved to need nothing.
    """
    if (own is None) == (upstreams is None):
        raise click.UsageError("give either --from REF or --from-upstream REF")
    chosen = options.choices(config, upstream, upstream_dir, convention=convention, advisories=source)
    with options.project(chosen) as project:
        found = asking.missing(project, branch, own or upstreams or "", of_upstream=own is None, since=since)
    view = MissingView(found, options.to_repeat(), everything=everything, security=security)
    if form == "json":
        click.echo(json.dumps(view.as_data(), indent=2))
    elif form == "markdown":
        click.echo(view.as_markdown(project.settings.server_url))
    else:
        click.echo(view.as_tsv() if form == "tsv" else view.as_text())
    raise SystemExit(0 if view.is_all_clear else 1)


@click.command()
@click.argument("branches", nargs=-1, metavar="[BRANCH]...")
@options.upstream_options
@options.convention_option
@options.advisories_option
@_format_option
def advisories(
    branches: tuple[str, ...],
    upstream: str | None,
    upstream_dir: Path | None,
    config: Path | None,
    convention: str | None,
    source: str | None,
    form: str,
) -> None:
    """Say which branch lacks which of upstream's security fixes.

    A branch's content decides where the fix is known, and otherwise the upstream version that it is based on.
    Exits 1 if any branch is affected, or if its state is unknown.
    """
    chosen = options.choices(config, upstream, upstream_dir, convention=convention, advisories=source)
    with options.project(chosen) as project:
        found = asking.advisories(project, branches, all_candidates=form == "json")
        repeated = options.to_repeat()
    if form == "json":
        click.echo(json.dumps(advisories_view.as_data(found, repeated), indent=2))
    elif form == "markdown":
        click.echo(advisories_view.as_markdown(found, project.settings.server_url, repeated))
    else:
        click.echo(advisories_view.as_tsv(found) if form == "tsv" else advisories_view.as_text(found, repeated))
    raise SystemExit(1 if found.needs_attention else 0)
