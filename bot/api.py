"""The Python interface. `docs/python.md` describes it; every other module is internal."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bot.base.errors import BotError, Paused
from bot.base.names import repository_name
from bot.git.checkout import Checkout
from bot.git.objects import commits_between
from bot.github.opening import pick_and_open
from bot.github.project import open_project
from bot.messages.advisories import views as advisories_view
from bot.messages.audit.export import audit_data
from bot.messages.branches import picked
from bot.messages.branches import where as where_view
from bot.messages.branches.missing import MissingView
from bot.messages.data import report_data
from bot.messages.picking import about_notes, about_plan, about_stale, cause_warnings, regenerating_commands
from bot.messages.text import Plain
from bot.project.config.discovery import Choices
from bot.project.config.environment import load_settings
from bot.project.config.policy import go_proxy_url
from bot.project.project import Project
from bot.tasks.branches.asking import advisories, missing, where
from bot.tasks.pick.onto_branches import Picking, pick_to
from bot.tasks.pick.onto_head import plan_picks
from bot.tasks.pick.pick_run import PickRun
from bot.tasks.pick.run import require_free
from bot.tasks.pick.state import StateFile
from bot.tasks.rebase.audit import audit_branch
from bot.tasks.rebase.review import check_range

__all__ = ["BotError", "Checked", "CheckedCommit", "Fork", "Paused", "Picked", "PlannedCommit", "RebasePlan"]

_Path = str | os.PathLike[str]


@dataclass(frozen=True)
class CheckedCommit:
    sha: str
    subject: str
    verdict: Literal["error", "invalid", "needs-approval", "valid"]
    # Why, in words.
    message: str
    upstream_pr: int | None
    suggested_subject: str | None
    content: Literal["identical", "partial", "adapted", "unrelated"] | None
    # Where commits are cited: the citation that counted, and the commit to cite instead.
    upstream_commit: str | None = None
    suggested_commit: str | None = None


@dataclass(frozen=True)
class Checked:
    validated: bool
    # Oldest first.
    commits: tuple[CheckedCommit, ...]
    # All that `check --format json` prints.
    data: dict[str, Any]


@dataclass(frozen=True)
class Picked:
    # The ids of the new commits, oldest first.
    commits: tuple[str, ...]
    # The pick waits for `backport-bot pick --continue`, `--skip` or `--abort`.
    stopped: bool
    conflicts: tuple[str, ...]
    # Sentences: what the branch already had, and what upstream has since reverted or fixed.
    notes: tuple[str, ...]


@dataclass(frozen=True)
class PlannedCommit:
    sha: str
    subject: str
    action: Literal["keep", "drop", "review"]
    reason: str
    conflicts: tuple[str, ...]


@dataclass(frozen=True)
class RebasePlan:
    # Oldest first.
    commits: tuple[PlannedCommit, ...]
    # Why some commits could not be checked. They are marked `review`.
    problem: str | None
    # All that `audit --format json` prints.
    data: dict[str, Any]


class Fork:
    """A clone of a fork. Its upstream and policy are found as the command line finds them."""

    def __init__(
        self,
        path: _Path = ".",
        *,
        upstream: str | None = None,
        upstream_dir: _Path | None = None,
        config: _Path | None = None,
        go_proxy: str | None = None,
        convention: Literal["prefix", "trailer"] | None = None,
        advisories: _Path | None = None,
    ) -> None:
        if convention not in (None, "prefix", "trailer"):
            raise BotError(f"convention: {convention!r} is neither 'prefix' nor 'trailer'")
        try:
            name = repository_name(upstream) if upstream else None
            proxy = go_proxy_url(go_proxy) if go_proxy else None
        except ValueError as error:
            raise BotError(str(error)) from None
        self._path = Path(path).expanduser().absolute()
        folder = Path(upstream_dir).absolute() if upstream_dir else None
        source = os.fspath(advisories) if advisories else None
        choices = Choices(None, name, folder, go_proxy=proxy, convention=convention, advisories=source)
        self._choices = choices.with_file(Path(config) if config else None)

    def check(self, start: str | None = None, end: str = "HEAD") -> Checked:
        """Judge the commits after `start`, by default those that `end` adds to the fork's base branch."""
        with self._project() as project:
            commits = project.range(start, end)
            data = report_data(check_range(project, commits), problem=project.merge_base_problem(commits.head))
        rows = (CheckedCommit(**_fields_of(CheckedCommit, commit)) for commit in data["commits"])
        return Checked(data["validated"], tuple(rows), data)

    def pick(self, pulls: Sequence[int | str], *, signoff: bool = False) -> Picked:
        """Cherry-pick upstream's pull requests onto the current branch: numbers, `owner/name#N`, URLs or commits."""
        with self._project() as project, StateFile(project.clone.git).locked() as saved:
            clone = project.clone
            files = Checkout(self._path)
            require_free(clone, files, saved)
            plan = plan_picks(project, _words(pulls), files, signoff=signoff)
            skipped, warnings = about_plan(plan)
            run = PickRun(clone, files, plan.state, warnings.append)
            if plan.state.steps:
                run.start()
        state = run.state
        made = commits_between(clone.git, state.start, state.head)
        if stale := run.stale():
            warnings.append("\n".join([f"{about_stale(stale, Plain())}. Run:", *regenerating_commands(stale)]))
        notes = (*skipped, *warnings, *about_notes(state, plan.remarks), *cause_warnings(plan.lacked_causes, Plain()))
        return Picked(tuple(commit.sha for commit in made), bool(state.steps), tuple(files.unmerged()), notes)

    def plan_rebase(self, onto: str, branch: str = "HEAD", *, since: str | None = None) -> RebasePlan:
        """Say which of the fork's own commits to keep, drop or review. Changes nothing in the clone."""
        with self._project() as project:
            audit = audit_branch(project, branch, onto, since)
        data = audit_data(audit)
        rows = (PlannedCommit(**_fields_of(PlannedCommit, commit)) for commit in data["commits"])
        return RebasePlan(tuple(rows), audit.problem, data)

    def pick_to(
        self,
        pulls: Sequence[int | str],
        branches: Sequence[str],
        *,
        signoff: bool = False,
        open_pulls: bool = False,
        remote: str | None = None,
    ) -> dict[str, Any]:
        """Make a local branch for each target, without the work tree. Returns what `pick --to` prints as JSON.

        With `open_pulls`, the branches are pushed, to `remote` if that is given, and their pull requests are opened.
        """
        picking = Picking(_words(pulls), signoff)
        targets = _words(branches)
        with self._project() as project:
            if open_pulls:
                return picked.as_data(pick_and_open(project, self._path, picking, targets, remote))
            return picked.as_data(pick_to(project, picking, targets))

    def where(self, change: int | str, branches: Sequence[str] = ()) -> dict[str, Any]:
        """Which branches have the change. Returns what `where` prints as JSON."""
        with self._project() as project:
            return where_view.as_data(where(project, str(change), _words(branches)))

    def missing(
        self,
        branch: str,
        source: str,
        *,
        upstreams: bool = False,
        since: str | None = None,
        everything: bool = False,
        security: bool = False,
    ) -> dict[str, Any]:
        """What the branch lacks of the fork's `source`, or of `upstreams`. Returns what `missing` prints as JSON."""
        with self._project() as project:
            found = missing(project, branch, source, of_upstream=upstreams, since=since)
        return MissingView(found, everything=everything, security=security).as_data()

    def advisories(self, branches: Sequence[str] = ()) -> dict[str, Any]:
        """Which branch lacks which security fix. Returns what `advisories` prints as JSON."""
        with self._project() as project:
            return advisories_view.as_data(advisories(project, _words(branches)))

    def _project(self) -> Project:
        return open_project(self._path, load_settings(), self._choices)


def _words(given: Sequence[int | str]) -> list[str]:
    return [given] if isinstance(given, str) else [str(word) for word in given]


def _fields_of(kind: type, row: dict[str, Any]) -> dict[str, Any]:
    return {name: row[name] for name in kind.__annotations__ if name in row}
