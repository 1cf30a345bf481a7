from pathlib import Path

import click

from bot.base.errors import BotError
from bot.cli import options


@click.command()
@click.argument("targets", nargs=-1, metavar="[N | URL | COMMIT]...")
@click.option("--to", "branches", multiple=True, metavar="BRANCH", help="A branch or a pattern. May be repeated.")
@options.upstream_options
@options.convention_option
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="`json` needs --to.")
@click.option("--continue", "resume", is_flag=True, help="Go on after resolving a conflict.")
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
) -> None:
    """Cherry-pick upstream pull requests, or commits, onto the current branch.

    The commits cite their origin, and keep their authors and messages. With --to, a new local branch is made for each
    BRANCH instead, and the work tree is not touched. Exits 1 at a conflict.
    """
    from bot.cli import picking
    from bot.git.clone import Clone
    from bot.git.sequence import Sequence
    from bot.git.worktree import WorkTree
    from bot.workspace.picking import require_clean

    if bool(targets) + resume + abort != 1 or (branches and not targets):
        raise click.UsageError("give the pull requests to pick, or --continue, or --abort")
    if form != "text" and not branches:
        raise click.UsageError(f"--format {form} needs --to")
    chosen = options.choices(config, upstream, upstream_dir, convention=convention) if targets else None
    if chosen and branches:
        with options.workspace(chosen) as workspace:
            picking.onto_branches(workspace, targets, branches, form)
        return
    clone, files = Clone(Path.cwd()), WorkTree(Path.cwd())
    sequence = Sequence(clone, files)
    if chosen:
        sequence.require_none_under_way()
        require_clean(clone, files)
        with options.workspace(chosen) as workspace:
            picking.onto_head(workspace, sequence, files, targets)
    elif not (progress := sequence.load()):
        raise BotError("no pick is under way")
    elif resume:
        picking.report(clone, files, picking.resume(clone, sequence, progress))
    elif sequence.abort(progress):
        click.echo(f"Gave up. The branch is back at {progress.start[:10]}.")
    else:
        click.echo(f"Gave up. HEAD has moved since the conflict, so it stays. The pick began at {progress.start[:10]}.")
