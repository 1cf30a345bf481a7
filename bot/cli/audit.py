from pathlib import Path

import click

from bot.cli import options
from bot.messages.audit import export, page, terminal
from bot.messages.text import printable
from bot.tasks.rebase.audit import audit_branch

_FORMATS = ["text", "json", "tsv", "todo", "html"]


@click.command()
@click.argument("branch", default="HEAD")
@click.option("--onto", required=True, metavar="REF", help="The upstream tag or branch to rebase onto.")
@click.option("--since", metavar="REV", help="Leave out this commit of the branch and all before it.")
@options.upstream_options
@options.convention_option
@click.option("--format", "form", type=click.Choice(_FORMATS), default="text", show_default=True)
def audit(
    branch: str,
    onto: str,
    since: str | None,
    upstream: str | None,
    upstream_dir: Path | None,
    config: Path | None,
    form: str,
    convention: str | None = None,
) -> None:
    """Plan the fork's next rebase.

    Lists the fork's own commits on BRANCH (by default HEAD), and says which to keep, drop or review. Changes
    nothing in the clone. Exits 2 if a commit could not be checked.
    """
    if "" in (branch, onto, since):
        raise click.UsageError("a revision is empty; is a variable unset?")
    with options.project(options.choices(config, upstream, upstream_dir, convention=convention)) as project:
        found = audit_branch(project, branch, onto, since)
        comment = project.clone.comment_character
    if form == "text":
        terminal.show(found)
    elif form == "todo":
        click.echo(export.as_todo(found, comment))
    else:
        click.echo({"json": export.as_json, "tsv": export.as_tsv, "html": page.as_html}[form](found))
    if found.problem:
        click.echo(f"error: some commits could not be checked: {printable(found.problem, 1000)}", err=True)
        raise SystemExit(2)
