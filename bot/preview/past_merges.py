"""Judging what a branch has merged, as if the bot had been on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.base.errors import BotError
from bot.git.clone import Range
from bot.git.objects import Commit, iter_commits, read_commits
from bot.project.project import Project
from bot.rebase.review import check_range
from bot.validate.automation import as_a_robots
from bot.validate.model import Judgement, Report, Verdict

_MERGE = re.compile(r"Merge pull request #(\d{1,10}) from ([\w-]+)/")
_SQUASH = re.compile(r"\(#(\d{1,10})\)$")
_GITHUB_ADDRESS = re.compile(r"(?:\d+\+)?([\w-]+(?:\[bot\])?)@users\.noreply\.", re.ASCII)


@dataclass(frozen=True)
class PastMerge:
    commit: Commit
    number: int | None
    # Who probably opened it. git has only the owner of its branch, and its commits' addresses.
    opener: str | None
    report: Report | None
    # Why there is no report.
    problem: str | None = None

    @property
    def verdict(self) -> Verdict:
        return self.report.verdict if self.report else Verdict.ERROR

    @property
    def invalid(self) -> list[Judgement]:
        return self.report.having(Verdict.INVALID) if self.report else []

    @property
    def title(self) -> str:
        body = self.commit.message.partition("\n")[2].strip()
        return body.partition("\n")[0] if body and _MERGE.match(self.commit.subject) else self.commit.subject


def past_merges(project: Project, tip: str, most: int) -> Iterator[PastMerge]:
    """Newest first. A squashed, rebased or pushed commit counts as a merge of its own."""
    for commit in list(iter_commits(project.clone.git, [tip], "--first-parent", f"--max-count={most}")):
        if commit.parents:
            yield _judged(project, commit)


def _judged(project: Project, commit: Commit) -> PastMerge:
    head = commit.parents[1] if len(commit.parents) == 2 else commit.sha
    merge = _MERGE.match(commit.subject)
    numbered = merge or _SQUASH.search(commit.subject)
    number = int(numbered[1]) if numbered else None
    opener = _opener(merge[2].lower() if merge else None, read_commits(project.clone.git, [head])[head])
    try:
        report = check_range(project, Range(commit.parent, head, commit.sha[:10]))
    except BotError as error:
        return PastMerge(commit, number, opener, None, str(error))
    return PastMerge(commit, number, opener, as_a_robots(report) if opener in project.policy.automation else report)


def _opener(branch_owner: str | None, head: Commit) -> str | None:
    address = _GITHUB_ADDRESS.match(head.email.lower())
    # An App pushes to the fork itself, so the owner of its branch says nothing.
    return address[1] if address and (address[1].endswith("[bot]") or not branch_owner) else branch_owner
