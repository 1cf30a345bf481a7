"""The command `pick`, and what it says as it goes."""

import json
from collections.abc import Iterable
from pathlib import Path

import click

from bot.base.errors import BadArgument
from bot.base.references import PullReference
from bot.changes import PathRules
from bot.cli import options
from bot.git.checkout import Checkout
from bot.git.clone import Clone
from bot.git.objects import commits_between
from bot.messages.branches import picked
from bot.messages.picking import ONLY_TESTS, about_notes, about_plan, about_prerequisites, vendoring_warnings
from bot.messages.presence import pick_command
from bot.messages.text import Plain, counted, printable
from bot.project.project import Project
from bot.tasks.pick.onto_branches import Picking, pick_to
from bot.tasks.pick.onto_head import plan_picks, stale_modules
from bot.tasks.pick.prerequisites import Prerequisites
from bot.tasks.pick.run import Run, require_free
from bot.tasks.pick.state import RunState, StateFile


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
    if bool(targets) + resume + skip + abort != 1 or (branches and not targets):
        raise click.UsageError("give the pull requests to pick, or one of --continue, --skip and --abort")
    if form != "text" and not branches:
        raise click.UsageError(f"--format {form} needs --to")
    if (opens and not branches) or (remote and not opens):
        raise click.UsageError("--open needs --to BRANCH" if opens else "--remote needs --open")
    if signoff and not targets:
        raise click.UsageError("give --signoff when the pick begins; a pick that is under way keeps its messages")
    if not targets:
        _go_on(skip=skip, abort=abort)
        return
    chosen = options.choices(config, upstream, upstream_dir, convention=convention, advisories=source)
    with options.project(chosen) as project:
        if branches:
            _onto_branches(project, targets, branches, form, signoff, opens=opens, remote=remote)
        else:
            _onto_head(project, targets, signoff)


def _onto_branches(
    project: Project,
    changes: tuple[str, ...],
    branches: tuple[str, ...],
    form: str,
    signoff: bool,
    *,
    opens: bool,
    remote: str | None,
) -> None:
    picking = Picking(changes, signoff, all_prerequisites=form == "json")
    if opens:
        from bot.github.opening import pick_and_open  # GitHub's client takes a while to import

        done = pick_and_open(project, Path.cwd(), picking, branches, remote)
    else:
        done = pick_to(project, picking, branches)
    repeated = options.to_repeat()
    click.echo(
        json.dumps(picked.as_data(done, repeated), indent=2) if form == "json" else picked.as_text(done, repeated)
    )
    if any(each.problem for each in done.branches):
        raise SystemExit(2)
    if any(each.needs_a_person for each in done.branches):
        raise SystemExit(1)


def _onto_head(project: Project, changes: Iterable[PullReference | str], signoff: bool) -> None:
    clone = project.clone
    files = Checkout(Path.cwd())
    with StateFile(clone.git).locked() as saved:
        require_free(clone, files, saved)
        plan = plan_picks(project, changes, files, signoff=signoff)
        skipped, warnings = about_plan(plan)
        for line in skipped:
            click.echo(line)
        for warning in warnings:
            warn(warning)
        show_result(clone, files, plan.carry_out(clone, files, warn), plan.prerequisites)
    if any(why.is_unproved for why in plan.skipped.values()):
        raise SystemExit(1)


def _go_on(*, skip: bool, abort: bool) -> None:
    clone = Clone(Path.cwd())
    files = Checkout(Path.cwd())
    with StateFile(clone.git).locked() as saved:
        if not (state := saved.load("pick")):
            raise BadArgument("no pick is under way")
        state.notes = {}  # those were shown when it stopped
        run = Run(clone, files, state, warn)
        start = state.start[:10]
        if not abort:
            (run.skip if skip else run.resume)()
            show_result(clone, files, run.state)
        elif run.abort():
            click.echo(f"Gave up. The branch is back at {start}.")
        else:
            click.echo(f"Gave up. HEAD has moved since the pick stopped, so it stays. The pick began at {start}.")


def warn(sentence: str) -> None:
    click.echo(f"warning: {printable(sentence, 2000)}", err=True)


def show_result(clone: Clone, files: Checkout, state: RunState, first: Prerequisites | None = None) -> None:
    for line in about_notes(state):
        click.echo(line)
    made = commits_between(clone.git, state.start, state.head)
    for commit in made:
        click.echo(f"{commit.sha[:10]}  {printable(commit.subject)}")
        if commit.has_root_author:
            warn(f"the author of {commit.sha[:10]} is root@, which `check` refuses")
    if not state.steps:
        for warning in vendoring_warnings(stale_modules(clone.git, state.start, state.head)):
            warn(warning)
        undo = f"To undo: git reset --keep {state.start[:12]}"
        click.echo(f"Made {counted(len(made), 'commit')}. {undo}" if made else "Nothing was changed.")
        return
    click.secho(f"Conflict in {printable(state.steps[0].subject)}", fg="red")
    for path in (conflicts := files.unmerged()):
        click.echo(f"  {printable(path, 1000)}")
    if all(map(PathRules().looks_like_a_test, conflicts)):
        click.echo(ONLY_TESTS)
    click.echo("Resolve these files and `git add` them, then run: backport-bot pick --continue")
    click.echo("To leave this commit out: backport-bot pick --skip")
    click.echo("To give up and put the branch back: backport-bot pick --abort")
    if first and (about := about_prerequisites(first, Plain())):
        click.echo("\n  ".join([f"\n{about[0]}", *about[1]]))
    if first and first.references:
        command = pick_command(first.references, *options.to_repeat())
        click.echo(f"To pick them all instead:\n  backport-bot pick --abort\n  {command}")
    raise SystemExit(1)
