"""Functions that knew one convention, applying steps in one call, and the workspace."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.backport.executor import Executor
from bot.backport.steps import Step
from bot.cli.options import start
from bot.config.discovery import Choices
from bot.config.environment import Settings
from bot.conventions.prefix import PrefixConvention
from bot.git.clone import Range
from bot.git.workbench import Workbench
from bot.github.project import connect
from bot.messages.convention import describe_forms
from bot.project.project import Project
from bot.rebase.review import check_range
from bot.validate.model import Report


def forms(prefixes: Iterable[str]) -> list[tuple[str, str]]:
    return PrefixConvention(tuple(prefixes)).forms()


def forms_in_columns(prefixes: Iterable[str]) -> list[str]:
    return describe_forms(PrefixConvention(tuple(prefixes)))


def pick_message(message: str, sha: str, number: int, repository: str | None = None) -> str:
    return PrefixConvention().cite(message, sha, number, repository)


@dataclass(frozen=True)
class Applied:
    head: str
    conflicts: tuple[str, ...]
    failed: Step | None


def apply_steps(bench: Workbench, steps: Sequence[Step], onto: str, committer: str | None = None) -> Applied:
    executor = Executor(bench, onto)
    if stop := executor.apply(steps):
        return Applied(executor.write(committer), stop.merged.conflicts, steps[stop.place])
    return Applied(onto if executor.has_changed_nothing else executor.write(committer), (), None)


class Workspace(Project):
    def __init__(self, folder: Path, settings: Settings, choices: Choices) -> None:
        super().__init__(folder, settings, choices, connect)

    def judge(self, commits: Range) -> Report:
        return check_range(self, commits)


def workspace(chosen: Choices) -> Workspace:
    return Workspace(Path.cwd(), start(), chosen)
