"""The first release's view of a pick that is under way."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bot.backport import onto_head
from bot.backport.run import Run, require_free
from bot.backport.state import PlannedStep, State, StateFile
from bot.backport.steps import Step
from bot.base.errors import BotError
from bot.base.references import parse_pull_reference
from bot.cli.picking import show_result, warn
from bot.git.checkout import Checkout
from bot.git.clone import Clone
from bot.git.objects import Commit, read_commits
from bot.git.workbench import Workbench
from bot.messages.picking import about_plan
from bot.project.project import Project


@dataclass(frozen=True)
class Progress:
    branch: str | None
    start: str
    head: str
    pending: tuple[str, ...]
    stopped: bool = False


def stand_in(bench: Workbench, commit: Commit, message: str, authored_as: str, head: str) -> str:
    return onto_head.stand_in(bench, Step(commit, message, authored_as=authored_as), head)


class Sequence:
    def __init__(self, clone: Clone, files: Checkout) -> None:
        self._clone, self._files, self._saved = clone, files, StateFile(clone.git)

    def load(self) -> Progress | None:
        state = self._saved.load("pick")
        return _progress(state) if state else None

    def require_none_under_way(self) -> None:
        require_free(self._clone, self._files, self._saved, clean=False)

    def begin(self, bench: Workbench, start: str, head: str, pending: Iterable[str]) -> Progress:
        return self._start(onto_head.state_of_picks(self._clone, bench, start, head, list(pending)))

    def resume(self, progress: Progress) -> Progress:
        with self._saved.locked():
            (run := self._under_way()).resume()
        return _progress(run.state)

    def abort(self, progress: Progress) -> bool:
        with self._saved.locked():
            return self._under_way().abort()

    def _start(self, state: State) -> Progress:
        run = Run(self._clone, self._files, state, warn)
        with self._saved.locked():
            if state.steps:
                run.start()
        return _progress(run.state)

    def _under_way(self) -> Run:
        if not (state := self._saved.load("pick")):
            raise BotError("no pick is under way")
        return Run(self._clone, self._files, state, warn)


def begin(workspace: Project, sequence: Sequence, pulls: list[re.Match[str]], committer: str) -> Progress:
    plan = onto_head.plan_picks(workspace, filter(None, (parse_pull_reference(pull[0]) for pull in pulls)), committer)
    skipped, warnings = about_plan(plan)
    for line in skipped:
        print(line)
    for warning in warnings:
        warn(warning)
    return sequence._start(plan.state)


def resume(clone: Clone, sequence: Sequence, progress: Progress) -> Progress:
    return sequence.resume(progress)


def report(clone: Clone, files: Checkout, progress: Progress) -> None:
    commits = read_commits(clone.git, progress.pending)
    steps = [PlannedStep(sha, commits[sha].message) for sha in progress.pending]
    show_result(clone, files, State("pick", progress.branch, progress.branch, progress.start, progress.head, steps))


def _progress(state: State) -> Progress:
    return Progress(state.branch, state.start, state.head, tuple(s.sha for s in state.steps), state.phase == "stopped")
