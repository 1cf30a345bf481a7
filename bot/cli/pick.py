from pathlib import Path

import click

from bot.base.errors import BotError
from bot.base.references import PullReference, parse_pull_reference, without_credentials
from bot.cli import options


@click.command()
@click.argument("targets", nargs=-1, metavar="[N | URL]...")
@options.upstream_options
@click.option("--continue", "resume", is_flag=True, help="Go on after resolving a conflict.")
@click.option("--abort", is_flag=True, help="Give up after a conflict, and put the branch back.")
def pick(
    targets: tuple[str, ...],
    upstream: str | None,
    upstream_dir: Path | None,
    config: Path | None,
    resume: bool,
    abort: bool,
) -> None:
    """Cherry-pick upstream pull requests onto the current branch.

    The commits get the right subjects, and keep their authors and messages. Exits 1 when it stops at a conflict.
    """
    from bot.cli import picking
    from bot.git.clone import Clone
    from bot.git.sequence import Sequence
    from bot.git.worktree import WorkTree
    from bot.workspace.picking import require_clean

    if bool(targets) + resume + abort != 1:
        raise click.UsageError("give the pull requests to pick, or --continue, or --abort")
    pulls = [_parse(target) for target in targets]
    clone, files = Clone(Path.cwd()), WorkTree(Path.cwd())
    sequence = Sequence(clone, files)
    if pulls:
        sequence.require_none_under_way()
        require_clean(clone, files)
        with options.workspace(options.choices(config, upstream, upstream_dir)) as workspace:
            picking.report(clone, files, picking.start(workspace, sequence, pulls, files.committer()))
    elif not (progress := sequence.load()):
        raise BotError("no pick is under way")
    elif resume:
        picking.report(clone, files, picking.resume(clone, sequence, progress))
    elif sequence.abort(progress):
        click.echo(f"Gave up. The branch is back at {progress.start[:10]}.")
    else:
        click.echo(f"Gave up. HEAD has moved since the conflict, so it stays. The pick began at {progress.start[:10]}.")


def _parse(target: str) -> PullReference:
    if reference := parse_pull_reference(target):
        return reference
    shown = without_credentials(target)
    raise click.UsageError(f"{shown!r} is not a pull request: give its number, OWNER/NAME#N, or its URL")
