from pathlib import Path

import click

from bot.cli import options


@click.command()
@click.argument("branch", required=False)
@click.option("--onto", metavar="REF", help="The upstream tag or branch to rebase onto.")
@click.option("--name", metavar="NEW", help="The new branch.  [default: rebase-REF]")
@click.option("--since", metavar="REV", help="Leave out this commit of the branch and all before it.")
@click.option(
    "--plan",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Follow this list from `audit --format todo`.",
)
@click.option("--squash", is_flag=True, help="Make one commit of the carries that touch only the fork's own files.")
@click.option("--regenerate", metavar="COMMAND", help="Run this at the end, and commit what it changes as a drop.")
@options.upstream_options
@options.convention_option
@options.signoff_option
@click.option("--continue", "resume", is_flag=True, help="Go on after resolving a conflict.")
@click.option("--skip", is_flag=True, help="Leave out the commit that conflicts.")
@click.option("--abort", is_flag=True, help="Give up, and delete the new branch.")
def rebase(
    branch: str | None,
    onto: str | None,
    name: str | None,
    since: str | None,
    plan: Path | None,
    squash: bool,
    regenerate: str | None,
    upstream: str | None,
    upstream_dir: Path | None,
    config: Path | None,
    resume: bool,
    skip: bool,
    abort: bool,
    convention: str | None = None,
    signoff: bool = False,
) -> None:
    """Rebase the fork onto upstream, on a new branch.

    Joins the history of BRANCH (by default HEAD), replays what `audit` keeps, and prints a review of the result.
    Exits 1 when it stops at a conflict.
    """
    from bot.cli import rebasing

    if "" in (branch, onto, name, since):
        raise click.UsageError("an argument is empty; is a variable unset?")
    if (onto is not None) + resume + skip + abort != 1:
        raise click.UsageError("give --onto, or one of --continue, --skip and --abort")
    if plan and squash:
        raise click.UsageError("give --plan or --squash, not both; a plan can say `squash` itself")
    if onto:
        request = rebasing.Request(branch or "HEAD", onto, name, since, plan, squash, regenerate, convention, signoff)
        rebasing.start(request, upstream, upstream_dir, config)
    elif branch or name or since or plan or squash or signoff:
        raise click.UsageError("a rebase that is under way keeps its branch, its plan and its messages")
    elif abort:
        rebasing.abort()
    else:
        rebasing.go_on(skip=skip, regenerate=regenerate)
