"""What `rebase` asks and says. Only the review goes to standard output."""

import shlex
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click

from bot.base.errors import BotError, Paused
from bot.base.yaml_file import decode_text
from bot.cli import options
from bot.git.clone import Clone
from bot.git.rebase_tree import RebaseTree
from bot.messages.audit.wording import reason, totals
from bot.messages.content import stale_vendor
from bot.messages.rebase import rebase_description
from bot.messages.report import summary
from bot.messages.text import Markdown, Plain, listed, printable
from bot.rebase.model import Action, Audit, Item
from bot.rebase.plan import RebaseStep, steps_from_todo, steps_of
from bot.upstream.history import LaterCommit
from bot.validate.comment_budget import folded
from bot.validate.model import Verdict
from bot.workspace.auditing import audit_branch
from bot.workspace.local import Workspace
from bot.workspace.picking import require_clean
from bot.workspace.rebase_setup import conflict_causes, finish, is_routine_in, prepare, require_free_name
from bot.workspace.rebase_state import RebaseState, StateFile
from bot.workspace.rebasing import Rebasing

_MOST_EXPLAINED = 10


@dataclass(frozen=True)
class Request:
    branch: str
    onto: str
    name: str | None
    since: str | None
    plan: Path | None
    squash: bool
    regenerate: str | None
    convention: str | None = None


def start(request: Request, upstream: str | None, upstream_dir: Path | None, config: Path | None) -> None:
    clone, files = Clone(Path.cwd()), RebaseTree(Path.cwd())
    if StateFile(clone.git).load():
        raise BotError("a rebase is under way; run `backport-bot rebase` with --continue, --skip or --abort")
    require_clean(clone, files)
    name, committer = request.name or f"rebase-{request.onto.replace('/', '-')}", files.committer()
    require_free_name(clone, name)
    chosen = options.choices(config, upstream, upstream_dir, convention=request.convention)
    with options.workspace(chosen) as workspace:
        _say(f"Planning the rebase of {request.branch} onto {request.onto}")
        audit = audit_branch(workspace, request.branch, request.onto, request.since)
        if audit.problem:
            raise BotError(f"nothing was changed, since some commits could not be checked: {audit.problem}")
        _say(totals(audit))
        steps, notes = _choose_steps(request, workspace, audit)
        state = prepare(workspace, audit, steps, name, committer)
        # A file in the repository is anyone's to edit, so it never names a command.
        state.regenerate = request.regenerate or (workspace.policy.regenerate if config else None)
    state.notes, state.upstream, state.convention = notes, upstream, request.convention
    state.upstream_dir, state.config = (str(path.absolute()) if path else None for path in (upstream_dir, config))
    _conclude(clone, state, Rebasing(clone, files, state, _say).start())


def go_on(*, skip: bool, regenerate: str | None) -> None:
    clone, rebasing = _under_way()
    rebasing.state.regenerate = regenerate or rebasing.state.regenerate
    _conclude(clone, rebasing.state, rebasing.skip() if skip else rebasing.resume())


def abort() -> None:
    _, rebasing = _under_way()
    tip = rebasing.abort()
    _say(f"Gave up, and deleted {rebasing.state.name}, which was at {tip[:10]}." if tip else "Gave up.")


def _under_way() -> tuple[Clone, Rebasing]:
    clone = Clone(Path.cwd())
    if not (state := StateFile(clone.git).load()):
        raise BotError("no rebase is under way")
    return clone, Rebasing(clone, RebaseTree(Path.cwd()), state, _say)


def _choose_steps(
    request: Request, workspace: Workspace, audit: Audit
) -> tuple[list[RebaseStep], dict[str, list[str]]]:
    merges = [_named(item) for item in audit.items if item.commit.is_merge]
    notes = {"Merges with changes of their own, which were not replayed": merges}
    if request.plan:
        comment = workspace.clone.comment_character
        return steps_from_todo(decode_text(request.plan.read_bytes()), str(request.plan), audit, comment), notes
    doubtful = [item for item in audit.items if item.action is Action.REVIEW and not item.commit.is_merge]
    left_out: set[str] = set()
    if sys.stdin.isatty() and sys.stderr.isatty():
        left_out = {item.commit.sha for item in doubtful if not _wants(item, audit)}
    else:
        notes["Kept, to be reviewed"] = [f"{_named(item)}. {reason(item, audit)}" for item in doubtful]
    return steps_of(audit, left_out, is_routine_in(workspace, audit) if request.squash else None), notes


def _wants(item: Item, audit: Audit) -> bool:
    _say("")
    _say(_named(item))
    _say(f"  {reason(item, audit)}")
    try:
        return click.confirm("  Keep it?", default=True, err=True)
    except click.Abort:
        raise BotError("no answer, so nothing was changed") from None


def _conclude(clone: Clone, state: RebaseState, conflicts: list[str]) -> None:
    folder, config = (Path(path) if path else None for path in (state.upstream_dir, state.config))
    with options.workspace(options.choices(config, state.upstream, folder, convention=state.convention)) as workspace:
        if conflicts:
            _report_conflict(workspace, state, conflicts)
            raise SystemExit(1)
        try:
            finished = finish(workspace, state)
        except BotError as error:
            raise BotError(f"{state.name} is ready, but not its review: {error}. Try again with --continue") from None
    markup, report = Markdown(workspace.settings.server_url), finished.report
    description = rebase_description(report, state.notes, markup, workspace.fork)
    path = clone.git.directory / "backport-bot-rebase.md"
    path.write_text(f"{description}\n", encoding="utf-8")
    StateFile(clone.git).remove()
    click.echo(description)
    _say("")
    if finished.stale:
        stale = listed(folded(finished.stale))
        _say(f"warning: these are stale or missing; regenerate them, and commit that as a drop: {stale}")
    if finished.mismatches:
        _say(f"warning: {stale_vendor(finished.mismatches, Plain())}")
    _say(f"{state.name} is ready: {summary(report)}. The text above is in {path}, for the pull request.")
    _say(f"To push: git push {shlex.quote(clone.push_remote)} {shlex.quote(state.name)}")
    if report.verdict is Verdict.ERROR:
        raise BotError(report.problem or "some commits could not be checked")


def _report_conflict(workspace: Workspace, state: RebaseState, conflicts: list[str]) -> None:
    causes: dict[str, list[LaterCommit]] = {}
    with suppress(BotError, Paused):  # the conflict can be resolved without them
        causes = conflict_causes(workspace, state, conflicts[:_MOST_EXPLAINED])
    _say(f"Conflict in {state.steps[0].sha[:10]} {state.steps[0].subject}")
    for path in conflicts:
        _say(f"  {path}")
        for cause in causes.get(path, ()):
            _say(f"    changed in {Plain().place(workspace.policy.upstream, cause.number, cause.sha)}: {cause.subject}")
    _say("Resolve these files and `git add` them, then run: backport-bot rebase --continue")
    _say("To leave this commit out: backport-bot rebase --skip")
    _say("To give up: backport-bot rebase --abort")


def _named(item: Item) -> str:
    return f"{item.commit.sha[:10]} {item.commit.subject}"


def _say(line: str) -> None:
    click.echo(printable(line, 2000), err=True)
