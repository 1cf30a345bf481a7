"""The command `rebase`, and what it asks and says. Only the review goes to standard output."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import click

from bot.base.errors import BadArgument, BotError, Paused, Remedy
from bot.base.yaml_file import decode_text
from bot.changes import PathRules
from bot.cli import options
from bot.git.checkout import Checkout
from bot.git.clone import Clone
from bot.github.opening import open_rebase, rebase_base
from bot.messages.audit.wording import reason, totals
from bot.messages.conflicts import conflict_lines
from bot.messages.content import stale_vendor
from bot.messages.rebase import rebase_description
from bot.messages.report import summary
from bot.messages.text import Markdown, Plain, listed, printable
from bot.project.project import Project
from bot.project.upstream.history import LaterCommit
from bot.tasks.pick.run import require_free
from bot.tasks.pick.state import PlannedStep, StateFile
from bot.tasks.rebase.audit import audit_branch
from bot.tasks.rebase.model import Action, Audit, Item
from bot.tasks.rebase.plan import steps_from_todo, steps_of
from bot.tasks.rebase.review import check_range
from bot.tasks.rebase.run import RebaseRun
from bot.tasks.rebase.setup import conflict_causes, is_routine_in, prepare, require_free_name
from bot.tasks.rebase.stale import find_stale
from bot.tasks.validate.comment_budget import folded
from bot.tasks.validate.model import Verdict
from bot.threads.markers import COMMENT_LIMIT
from bot.threads.proposals import Proposal

_MOST_EXPLAINED = 10


@dataclass(frozen=True)
class _Arguments:
    branch: str
    onto: str
    name: str | None
    since: str | None
    plan: Path | None
    squash: bool
    regenerate: str | None
    convention: str | None = None
    signoff: bool = False
    opens: bool = False
    remote: str | None = None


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
@click.option("--open", "opens", is_flag=True, help="Push the result, and open its pull request into BRANCH.")
@click.option("--remote", metavar="NAME", help="With --open, push to this remote, such as your own copy.")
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
    opens: bool = False,
    remote: str | None = None,
) -> None:
    """Rebase the fork onto upstream, on a new branch.

    Joins the history of BRANCH (by default HEAD), replays what `audit` keeps, and prints a review of the result.
    Exits 1 when it stops at a conflict.
    """
    if "" in (branch, onto, name, since):
        raise click.UsageError("an argument is empty; is a variable unset?")
    if (onto is not None) + resume + skip + abort != 1:
        raise click.UsageError("give --onto, or one of --continue, --skip and --abort")
    if plan and squash:
        raise click.UsageError("give --plan or --squash, not both; a plan can say `squash` itself")
    if remote and not opens:
        raise click.UsageError("--remote needs --open")
    if onto:
        request = _Arguments(
            branch or "HEAD", onto, name, since, plan, squash, regenerate, convention, signoff, opens, remote
        )
        _start(request, upstream, upstream_dir, config)
    elif branch or name or since or plan or squash or signoff:
        raise click.UsageError("a rebase that is under way keeps its branch, its plan and its messages")
    elif abort:
        _abort()
    else:
        _go_on(skip=skip, regenerate=regenerate, opens=opens, remote=remote)


def _start(request: _Arguments, upstream: str | None, upstream_dir: Path | None, config: Path | None) -> None:
    chosen = options.choices(config, upstream, upstream_dir, convention=request.convention)
    with options.project(chosen) as project, StateFile(project.clone.git).locked() as saved:
        clone = project.clone
        files = Checkout(Path.cwd())
        require_free(clone, files, saved)
        name = request.name or f"rebase-{request.onto.replace('/', '-')}"
        committer = files.committer()
        require_free_name(clone, name)
        base = rebase_base(project, Path.cwd(), request.branch, request.remote) if request.opens else None
        _say(f"Planning the rebase of {request.branch} onto {request.onto}")
        audit = audit_branch(project, request.branch, request.onto, request.since)
        if audit.problem:
            raise BotError(f"nothing was changed, since some commits could not be checked: {audit.problem}")
        _say(totals(audit))
        steps, notes = _choose_steps(request, project, audit)
        state = prepare(project, audit, steps, name, committer, signoff=request.signoff)
        run = RebaseRun(clone, files, state, _warn, _say)
        run.state.notes = notes
        details = run.details
        # A file in the repository is anyone's to edit, so it never names a command.
        details.regenerate = request.regenerate or (project.policy.regenerate if config else None)
        details.opens_into = base
        details.remote = request.remote
        details.upstream = upstream
        details.convention = request.convention
        details.upstream_dir, details.config = (
            str(path.absolute()) if path else None for path in (upstream_dir, config)
        )
        run.start()
        _conclude(project, run)


def _go_on(*, skip: bool, regenerate: str | None, opens: bool, remote: str | None) -> None:
    with _under_way() as run:
        if opens and not run.details.opens_into:
            raise click.UsageError("give --open when the rebase begins")
        run.details.remote = remote or run.details.remote
        run.details.regenerate = regenerate or run.details.regenerate
        (run.skip if skip else run.resume)()
        details = run.details
        folder, config = (Path(path) if path else None for path in (details.upstream_dir, details.config))
        with options.project(
            options.choices(config, details.upstream, folder, convention=details.convention)
        ) as project:
            _conclude(project, run)


def _abort() -> None:
    with _under_way() as run:
        run.abort()
    _say(f"Gave up, and deleted the branch {run.state.branch}." if run.state.has_begun else "Gave up.")


@contextmanager
def _under_way() -> Iterator[RebaseRun]:
    clone = Clone(Path.cwd())
    with StateFile(clone.git).locked() as saved:
        if not (state := saved.load("rebase")):
            raise BadArgument("no rebase is under way")
        yield RebaseRun(clone, Checkout(Path.cwd()), state, _warn, _say)


def _choose_steps(
    request: _Arguments, project: Project, audit: Audit
) -> tuple[list[PlannedStep], dict[str, list[str]]]:
    merges = [_named(item) for item in audit.items if item.commit.is_merge]
    notes = {"Merges with changes of their own, which were not replayed as commits": merges}
    if request.plan:
        comment = project.clone.comment_character
        return steps_from_todo(decode_text(request.plan.read_bytes()), str(request.plan), audit, comment), notes
    doubtful = [item for item in audit.items if item.action is Action.REVIEW and not item.commit.is_merge]
    left_out: set[str] = set()
    if sys.stdin.isatty() and sys.stderr.isatty():
        left_out = {item.commit.sha for item in doubtful if not _wants(item, audit)}
    else:
        notes["Kept, to be reviewed"] = [f"{_named(item)}. {reason(item, audit)}" for item in doubtful]
    return steps_of(audit, left_out, is_routine_in(project, audit) if request.squash else None), notes


def _wants(item: Item, audit: Audit) -> bool:
    _say("")
    _say(_named(item))
    _say(f"  {reason(item, audit)}")
    try:
        return click.confirm("  Keep it?", default=True, err=True)
    except click.Abort:
        raise BotError("no answer, so nothing was changed") from None


def _conclude(project: Project, run: RebaseRun) -> None:
    clone = project.clone
    state = run.state
    details = run.details
    name = run.state.branch or ""
    if state.steps:
        _report_conflict(project, run, Checkout(Path.cwd()).unmerged())
        raise SystemExit(1)
    try:
        report = check_range(project, project.range(details.old, state.head))
    except BotError as error:
        raise BotError(
            f"{name} is ready, but not its review: {error}",
            remedy=Remedy("To try again", "backport-bot rebase --continue"),
        ) from None
    markup = Markdown(project.settings.server_url)
    description = rebase_description(report, state.notes, markup, project.fork)
    path = clone.git.directory / "backport-bot-rebase.md"
    path.write_text(f"{description}\n", encoding="utf-8")
    stale = find_stale(clone.git, PathRules(details.generated), details.old, details.target, state.head, details.stale)
    link = _open(project, run, description, is_draft=bool(stale)) if details.opens_into else ""
    StateFile(clone.git).remove("rebase")
    click.echo(description)
    _say("")
    if stale.paths:
        paths = listed(folded(stale.paths))
        _say(f"warning: these are stale or missing; regenerate them, and commit that as a drop: {paths}")
    if stale.mismatches:
        _say(f"warning: {stale_vendor(stale.mismatches, Plain())}")
    _say(f"{name} is ready: {summary(report)}. The text above is in {path}, for the pull request.")
    if link:
        _say(f"Its pull request{', a draft until that is done,' if stale else ''} is {link}")
    else:
        _say(f"To push: git push {shlex.quote(clone.push_remote)} {shlex.quote(name)}")
    if report.verdict is Verdict.ERROR:
        again = shlex.join(["backport-bot", "check", f"{run.details.old[:10]}..{name}", *options.to_repeat()])
        raise BotError(report.problem or "some commits could not be checked", remedy=Remedy("To check again", again))


def _open(project: Project, run: RebaseRun, description: str, *, is_draft: bool) -> str:
    """Returns the pull request's address. After a failure the state stays, so that `--continue` tries again."""
    details = run.details
    base = details.opens_into or ""
    title = printable(f"Rebase {base} onto {details.onto}", 200)
    body = description if len(description) <= COMMENT_LIMIT else description.partition("\n")[0]
    try:
        proposal = Proposal(run.state.branch or "", base, title, body, is_draft)
        return open_rebase(project, Path.cwd(), details.remote, proposal, run.state.head).url
    except BotError as error:
        raise BotError(
            f"{run.state.branch} is ready, but its pull request could not be opened: {error}",
            remedy=Remedy("To try again", "backport-bot rebase --continue"),
        ) from None


def _report_conflict(project: Project, run: RebaseRun, conflicts: list[str]) -> None:
    step = run.state.steps[0]
    causes: dict[str, list[LaterCommit]] = {}
    with suppress(BotError, Paused):  # the conflict can be resolved without them
        causes = conflict_causes(project, run.details, step.sha, conflicts[:_MOST_EXPLAINED])
    _say(f"Conflict in {step.sha[:10]} {step.subject}")
    for path in conflicts:
        _say(f"  {path}")
        for cause in causes.get(path, ()):
            _say(f"    changed in {Plain().place(project.policy.upstream, cause.number, cause.sha)}: {cause.subject}")
    for line in conflict_lines(run.conflicted_files()):
        _say(line)
    _say("When that is done, `git add` these files, and run: backport-bot rebase --continue")
    _say("To leave this commit out: backport-bot rebase --skip")
    _say("To give up: backport-bot rebase --abort")


def _named(item: Item) -> str:
    return f"{item.commit.sha[:10]} {item.commit.subject}"


def _warn(sentence: str) -> None:
    _say(f"warning: {sentence}")


def _say(line: str) -> None:
    click.echo(printable(line, 2000), err=True)
