"""Judging what a branch has merged, as if the bot had been on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.base.errors import BotError
from bot.git.clone import Range
from bot.git.objects import Commit, is_ancestor, iter_commits, read_commits
from bot.project.branches import Branch, BranchNames
from bot.project.order import newer_than
from bot.project.project import Project
from bot.project.upstream.mentions import plain_title, pull_number
from bot.tasks.rebase.review import check_range
from bot.tasks.validate.automation import as_a_robots
from bot.tasks.validate.model import Judgement, Report, Verdict

_MERGE = re.compile(r"Merge pull request #(\d{1,10}) from ([\w-]+)/")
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


def branch_to_preview(project: Project, name: str | None) -> Branch:
    """By default the current branch. A project's default branch takes no backports, so its newest release stands in."""
    names = BranchNames.settled(project)
    branch = names.one(name or project.clone.branch or "HEAD")
    _open(project, branch)
    releases = [each for each in names.usual() if project.policy.is_release(names.short(each.name))]
    # A fork's default branch may only mirror upstream, and a new release branch may have nothing yet.
    candidates = [branch, *reversed(releases)] if not project.policy.is_release(names.short(branch.name)) else [branch]
    return next((each for each in candidates if not project.upstream().history.get(each.sha)), branch)


def past_merges(project: Project, branch: Branch, most: int) -> Iterator[PastMerge]:
    """The branch's merges, newest first. A squashed, rebased or pushed commit counts as a merge."""
    _open(project, branch)
    revisions = [branch.sha, *(f"^{sha}" for sha in _branched_from(project, branch))]
    for commit in list(iter_commits(project.clone.git, revisions, "--first-parent", f"--max-count={most}")):
        if not commit.parents or project.upstream().history.get(commit.sha):
            return
        yield _judged(project, commit)


def judged_again(project: Project, branch: Branch, merges: list[PastMerge]) -> list[PastMerge]:
    """Under a policy that is only more lenient, so that those which were not blocked stand."""
    _open(project, branch)
    return [_judged(project, merge.commit) if merge.verdict is Verdict.INVALID else merge for merge in merges]


def _open(project: Project, branch: Branch) -> None:
    project.settle(branch.sha)
    project.repairing(lambda: project.upstream().open())


def _branched_from(project: Project, branch: Branch) -> list[str]:
    """The older release branches and the default branch, unless one has just been moved on from this very commit."""
    names = BranchNames(project)
    short = names.short(branch.name)
    is_release = project.policy.is_release
    if not is_release(short):
        return []
    others = ((other, names.short(other.name)) for other in names.usual())
    earlier = (other.sha for other, name in others if not is_release(name) or newer_than(name, [short], None))
    return [sha for sha in earlier if not is_ancestor(project.clone.git, branch.sha, sha)]


def _own_number(project: Project, commit: Commit) -> int | None:
    """A copy keeps the number of its original, in the place where a squash merge would put its own."""
    number = pull_number(commit.subject)
    if commit.is_merge or not number:
        return number
    original = project.upstream().history.landing_of(number)
    is_originals = original and (project.is_own_upstream or original.title in plain_title(commit.subject))
    return None if is_originals or _MERGE.match(commit.subject) else number


def _judged(project: Project, commit: Commit) -> PastMerge:
    head = commit.parents[1] if len(commit.parents) == 2 else commit.sha
    merge = _MERGE.match(commit.subject) if commit.is_merge else None
    number = _own_number(project, commit)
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
