"""The command `pick`, and what it says as it goes."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import click

from bot.base.errors import BadArgument
from bot.base.references import PullReference
from bot.cli import options
from bot.git.checkout import Checkout
from bot.git.clone import Clone
from bot.git.objects import commits_between
from bot.messages.branches import picked
from bot.messages.conflicts import conflict_lines
from bot.messages.picking import (
    ONLY_TESTS,
    about_notes,
    about_plan,
    about_prerequisites,
    about_stale,
    cause_warnings,
    regenerating_commands,
)
from bot.messages.presence import pick_command
from bot.messages.text import Plain, counted, printable
from bot.project.project import Project
from bot.tasks.pick.commands import Commands
from bot.tasks.pick.onto_branches import Picking, pick_to
from bot.tasks.pick.onto_head import PickPlan, plan_picks
from bot.tasks.pick.pick_run import ExecFailed, PickRun
from bot.tasks.pick.prerequisites import Prerequisites
from bot.tasks.pick.run import require_free
from bot.tasks.pick.state import RunState, StateFile

_GIVE_UP = "To give up and put the branch back: backport-bot pick --abort"


@click.command()
@click.argument("targets", nargs=-1, metavar="[N | URL | COMMIT | ADVISORY]...")
@click.option("--to", "branches", multiple=True, metavar="BRANCH", help="A branch or a pattern. May be repeated.")
@click.option("--open", "opens", is_flag=True, help="With --to, push the branches and open their pull requests.")
@click.option("--remote", metavar="NAME", help="With --open, push to this remote, such as your own copy.")
@options.upstream_options
@options.convention_option
@options.advisories_option
@options.signoff_option
@click.option("--regenerate", metavar="COMMAND", help="Run this after each change, and add what it writes to the pick.")
@click.option("--exec", "test", metavar="COMMAND", help="Run this after each change, and stop if it fails.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="`json` needs --to.")
@click.option("--continue", "resume", is_flag=True, help="Go on after resolving a conflict, or run a command again.")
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
    regenerate: str | None = None,
    test: str | None = None,
) -> None:
    """Cherry-pick upstream pull requests, or commits, onto the current branch.

    The commits cite their origin, and keep their authors and messages. With --to, a new local branch is made for each
    BRANCH instead, and the work tree is not touched. Nothing is pushed without --open. Exits 1 at a conflict, or
    if the command of --exec fails.
    """
    if bool(targets) + resume + skip + abort != 1 or (branches and not targets):
        raise click.UsageError("give the pull requests to pick, or one of --continue, --skip and --abort")
    if form != "text" and not branches:
        raise click.UsageError(f"--format {form} needs --to")
    if (opens and not branches) or (remote and not opens):
        raise click.UsageError("--open needs --to BRANCH" if opens else "--remote needs --open")
    if signoff and not targets:
        raise click.UsageError("give --signoff when the pick begins; a pick that is under way keeps its messages")
    commands = Commands(regenerate, test)
    if not targets:
        _go_on(commands, skip=skip, abort=abort)
        return
    chosen = options.choices(config, upstream, upstream_dir, convention=convention, advisories=source)
    with options.project(chosen) as project:
        if branches:
            picking = Picking(targets, signoff, all_prerequisites=form == "json", commands=commands)
            _onto_branches(project, picking, branches, form, opens=opens, remote=remote)
        else:
            _onto_head(project, targets, signoff, commands)


def _onto_branches(
    project: Project,
    picking: Picking,
    branches: tuple[str, ...],
    form: str,
    *,
    opens: bool,
    remote: str | None,
) -> None:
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


def _onto_head(project: Project, changes: Iterable[PullReference | str], signoff: bool, commands: Commands) -> None:
    clone = project.clone
    files = Checkout(Path.cwd())
    with StateFile(clone.git).locked() as saved:
        require_free(clone, files, saved)
        plan = plan_picks(project, changes, files, signoff=signoff)
        skipped, warnings = about_plan(plan)
        for line in skipped:
            click.echo(line)
        for warning in warnings:
            _warn(warning)
        run = _run_of(clone, plan.state, commands)
        _carry_out(clone, run, run.start if plan.state.steps else lambda: None, plan)
    if any(why.is_unproved for why in plan.skipped.values()):
        raise SystemExit(1)


def _go_on(commands: Commands, *, skip: bool, abort: bool) -> None:
    clone = Clone(Path.cwd())
    with StateFile(clone.git).locked() as saved:
        if not (state := saved.load("pick")):
            raise BadArgument("no pick is under way")
        state.notes = {}  # those were shown when it stopped
        run = _run_of(clone, state, commands)
        start = state.start[:10]
        if not abort:
            _carry_out(clone, run, run.skip if skip else run.resume)
        elif run.abort():
            click.echo(f"Gave up. The branch is back at {start}.")
        else:
            click.echo(f"Gave up. HEAD has moved since the pick stopped, so it stays. The pick began at {start}.")


def _run_of(clone: Clone, state: RunState, commands: Commands) -> PickRun:
    state.pick.regenerate = commands.regenerate or state.pick.regenerate
    state.pick.test = commands.test or state.pick.test
    return PickRun(clone, Checkout(Path.cwd()), state, _warn, lambda line: click.echo(printable(line, 2000), err=True))


def _warn(sentence: str) -> None:
    click.echo(f"warning: {printable(sentence, 2000)}", err=True)


def _carry_out(clone: Clone, run: PickRun, go: Callable[[], None], plan: PickPlan | None = None) -> None:
    failure = ""
    try:
        go()
    except ExecFailed as error:
        failure = str(error)
    state = run.state
    for line in about_notes(state, said=plan.remarks if plan else ()):
        click.echo(line)
    made = commits_between(clone.git, state.start, state.head)
    for commit in made:
        click.echo(f"{commit.sha[:10]}  {printable(commit.subject)}")
        if commit.has_root_author:
            _warn(f"the author of {commit.sha[:10]} is root@, which `check` refuses")
    causes = cause_warnings(plan.lacked_causes if plan else {}, Plain())
    if state.steps and not failure:
        _show_conflict(run, plan.prerequisites if plan else Prerequisites(), causes)
        raise SystemExit(1)
    for warning in causes:
        _warn(warning)
    if failure:
        click.secho(f"The pick has stopped after that commit, because {failure}.", fg="red")
        click.echo("Amend the commit. Then run the command again, and go on, with: backport-bot pick --continue")
        click.echo("To keep the commit as it is, and go on: backport-bot pick --skip")
        click.echo(_GIVE_UP)
    else:
        undo = f"To undo: git reset --keep {state.start[:12]}"
        click.echo(f"Made {counted(len(made), 'commit')}. {undo}" if made else "Nothing was changed.")
    if stale := run.stale():
        _warn(f"{about_stale(stale, Plain())}. To finish the pick:")
        click.echo("".join(f"  {printable(line, 5000)}\n" for line in regenerating_commands(stale)), err=True, nl=False)
    if failure:
        raise SystemExit(1)


def _show_conflict(run: PickRun, first: Prerequisites, causes: list[str]) -> None:
    files = run.conflicted_files()
    click.secho(f"Conflict in {printable(run.state.steps[0].subject)}", fg="red")
    for cause in causes:
        click.secho(f"{printable(cause, 2000)}. If so, give up with --abort.\n", bold=True)
    if all(run.rules.looks_like_a_test(file.path) for file in files):
        click.echo(ONLY_TESTS)
    click.echo("\n".join(conflict_lines(files)))
    click.echo("\nWhen that is done, `git add` these files, and run: backport-bot pick --continue")
    click.echo("To leave this commit out: backport-bot pick --skip")
    click.echo(_GIVE_UP)
    if about := about_prerequisites(first, Plain()):
        click.echo("\n  ".join([f"\n{about[0]}", *about[1]]))
    if first.references:
        command = pick_command(first.references, *options.to_repeat())
        purpose = "To take that feature" if first.feature_lines else "To pick them all"
        click.echo(f"{purpose} instead:\n  backport-bot pick --abort\n  {command}")
