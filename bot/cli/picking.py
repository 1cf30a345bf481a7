"""What `pick` says as it goes."""

import json
from collections.abc import Iterable

import click

from bot.backport.prerequisites import Prerequisites
from bot.base.references import PullReference
from bot.cli import options
from bot.git.clone import Clone
from bot.git.objects import commits_between, read_commits
from bot.git.sequence import Progress, Sequence
from bot.git.worktree import WorkTree
from bot.messages.branches import picked
from bot.messages.branches.wording import pick_command
from bot.messages.picking import about_prerequisites
from bot.messages.text import Plain, counted, printable
from bot.workspace.branches import pick_to
from bot.workspace.local import Workspace
from bot.workspace.picking import Begun, begin_picks, vendoring_warnings


def onto_branches(workspace: Workspace, changes: tuple[str, ...], branches: tuple[str, ...], form: str) -> None:
    done, repeated = pick_to(workspace, changes, branches), options.to_repeat()
    click.echo(
        json.dumps(picked.as_data(done, repeated), indent=2) if form == "json" else picked.as_text(done, repeated)
    )
    if any(each.outcome.stuck for each in done.branches):
        raise SystemExit(1)


def onto_head(workspace: Workspace, sequence: Sequence, files: WorkTree, changes: tuple[str, ...]) -> None:
    begun = start(workspace, sequence, changes, files.committer())
    report(workspace.clone, files, begun.progress, begun.prerequisites)


def start(workspace: Workspace, sequence: Sequence, changes: Iterable[PullReference | str], committer: str) -> Begun:
    begun = begin_picks(workspace, sequence, changes, committer)
    for line in begun.already_there:
        click.echo(line)
    for warning in begun.warnings:
        click.echo(f"warning: {warning}", err=True)
    return begun


def resume(clone: Clone, sequence: Sequence, progress: Progress) -> Progress:
    after = sequence.resume(progress)
    [stuck] = read_commits(clone.git, progress.pending[:1]).values()
    made = commits_between(clone.git, progress.head, after.head)
    if progress.stopped and all(commit.subject != stuck.subject for commit in made):
        click.echo(f"Left out {printable(stuck.subject)}: it was skipped, or its resolution changes nothing.")
    return after


def report(clone: Clone, files: WorkTree, progress: Progress, first: Prerequisites | None = None) -> None:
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
    if first and (about := about_prerequisites(first, Plain())):
        click.echo("\n  ".join([f"\n{about[0]}", *about[1]]))
    if first and first.references:
        command = pick_command(first.references, *options.to_repeat())
        click.echo(f"To pick them all instead:\n  backport-bot pick --abort\n  {command}")
    raise SystemExit(1)
