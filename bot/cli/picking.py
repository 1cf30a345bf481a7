"""What `pick` says as it goes."""

import click

from bot.base.references import PullReference
from bot.git.clone import Clone
from bot.git.objects import commits_between, read_commits
from bot.git.sequence import Progress, Sequence
from bot.git.worktree import WorkTree
from bot.messages.text import counted, printable
from bot.workspace.local import Workspace
from bot.workspace.picking import begin_picks, vendoring_warnings


def start(workspace: Workspace, sequence: Sequence, references: list[PullReference], committer: str) -> Progress:
    begun = begin_picks(workspace, sequence, references, committer)
    for line in begun.already_there:
        click.echo(line)
    for warning in begun.warnings:
        click.echo(f"warning: {warning}", err=True)
    return begun.progress


def resume(clone: Clone, sequence: Sequence, progress: Progress) -> Progress:
    after = sequence.resume(progress)
    [stuck] = read_commits(clone.git, progress.pending[:1]).values()
    made = commits_between(clone.git, progress.head, after.head)
    if progress.stopped and all(commit.subject != stuck.subject for commit in made):
        click.echo(f"Left out {printable(stuck.subject)}: it was skipped, or its resolution changes nothing.")
    return after


def report(clone: Clone, files: WorkTree, progress: Progress) -> None:
    made = commits_between(clone.git, progress.start, progress.head)
    for commit in made:
        click.echo(f"{commit.sha[:10]}  {printable(commit.subject)}")
        if commit.has_root_author:
            click.echo(f"warning: the author of {commit.sha[:10]} is root@, which `check` refuses", err=True)
    if not progress.pending:
        for warning in vendoring_warnings(clone.git, progress.start, progress.head):
            click.echo(f"warning: {warning}", err=True)
        undo = f"To undo: git reset --keep {progress.start[:12]}"
        click.echo(f"Made {counted(len(made), 'commit')}. {undo}" if made else "Nothing was changed.")
        return
    [stuck] = read_commits(clone.git, progress.pending[:1]).values()
    click.secho(f"Conflict in {printable(stuck.subject)}", fg="red")
    for path in files.unmerged():
        click.echo(f"  {printable(path, 1000)}")
    click.echo("Resolve these files and `git add` them, then run: backport-bot pick --continue")
    click.echo("To give up and put the branch back: backport-bot pick --abort")
    raise SystemExit(1)
