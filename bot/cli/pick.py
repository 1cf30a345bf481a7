from pathlib import Path

import click

from bot.cli import options


@click.command()
@click.argument("targets", nargs=-1, metavar="[N | URL | COMMIT | ADVISORY]...")
@click.option("--to", "branches", multiple=True, metavar="BRANCH", help="A branch or a pattern. May be repeated.")
@click.option("--open", "opens", is_flag=True, help="With --to, push the branches and open their pull requests.")
@click.option("--remote", metavar="NAME", help="With --open, push to this remote, such as your own copy.")
@options.upstream_options
@options.convention_option
@options.advisories_option
@options.signoff_option
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="`json` needs --to.")
@click.option("--continue", "resume", is_flag=True, help="Go on after resolving a conflict.")
@click.option("--skip", is_flag=True, help="Leave out the commit that conflicts.")
@click.option("--abort", is_flag=True, help="Give up after a conflict, and put the branch back.")
def pick(
    targets: tuple[str, ...],
    upstream: str | None,
    upstream_dir: Path | None,
    config: Path | None,
    resume: bool,
    abort: bool,
    branches: tuple[str, ...] = (),
    convention: str | None = None,
    form: str = "text",
    skip: bool = False,
    signoff: bool = False,
    opens: bool = False,
    remote: str | None = None,
    source: str | None = None,
) -> None:
    """Cherry-pick upstream pull requests, or commits, onto the current branch.

    The commits cite their origin, and keep their authors and messages. With --to, a new local branch is made for each
    BRANCH instead, and the work tree is not touched. Nothing is pushed without --open. Exits 1 at a conflict.
    """
    from bot.cli import picking

    if bool(targets) + resume + skip + abort != 1 or (branches and not targets):
        raise click.UsageError("give the pull requests to pick, or one of --continue, --skip and --abort")
    if form != "text" and not branches:
        raise click.UsageError(f"--format {form} needs --to")
    if (opens and not branches) or (remote and not opens):
        raise click.UsageError("--open needs --to BRANCH" if opens else "--remote needs --open")
    if signoff and not targets:
        raise click.UsageError("give --signoff when the pick begins; a pick that is under way keeps its messages")
    if not targets:
        picking.go_on(skip=skip, abort=abort)
        return
    chosen = options.choices(config, upstream, upstream_dir, convention=convention, advisories=source)
    with options.project(chosen) as project:
        if branches:
            picking.onto_branches(project, targets, branches, form, signoff, opens=opens, remote=remote)
        else:
            picking.onto_head(project, targets, signoff)
