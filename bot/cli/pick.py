import re
from pathlib import Path

import click

from bot.cli import options
from bot.errors import BotError

_PULL = re.compile(
    r"(?:#|(?P<name>[\w-]+/[\w.-]+)#|https?://(?P<host>[^/@]+)/(?P<linked>[\w-]+/[\w.-]+)/pull/)?"
    r"(?P<number>[0-9]{1,9})(?(host)(?:[/?#].*)?)"
)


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

    if bool(targets) + resume + abort != 1:
        raise click.UsageError("give the pull requests to pick, or --continue, or --abort")
    pulls = [_parse(target) for target in targets]
    clone, files = Clone(Path.cwd()), WorkTree(Path.cwd())
    sequence = Sequence(clone, files)
    if pulls:
        sequence.require_none_under_way()
        picking.require_clean(clone, files)
        with options.workspace(options.choices(config, upstream, upstream_dir)) as workspace:
            picking.report(clone, files, picking.begin(workspace, sequence, pulls, files.committer()))
    elif not (progress := sequence.load()):
        raise BotError("no pick is under way")
    elif resume:
        picking.report(clone, files, picking.resume(clone, sequence, progress))
    elif sequence.abort(progress):
        click.echo(f"Gave up. The branch is back at {progress.start[:10]}.")
    else:
        click.echo(f"Gave up. HEAD has moved since the conflict, so it stays. The pick began at {progress.start[:10]}.")


def _parse(target: str) -> re.Match[str]:
    if match := _PULL.fullmatch(target):
        return match
    shown = re.sub(r"//[^/]*@", "//", target)
    raise click.UsageError(f"{shown!r} is not a pull request: give its number, OWNER/NAME#N, or its URL")
