"""How each open pull request stands, from what jobs have stored and what has happened since."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from bot.base.names import COMMITS_STATUS
from bot.messages.text import listed
from bot.server.jobs.job import Job
from bot.server.jobs.store import Failure, Remembered
from bot.server.jobs.waits import Wait

# By the name in the address: the words after the count, and their tone.
FILTERS = {
    "": ("in all", ""),
    "approver": ("waiting for a top-level approver", "pending"),
    "author": ("with commits to correct", "failure"),
    "unchecked": ("not checked", "error"),
    "unblocked": ("with no known blocker", "success"),
}
# By the status: its badge, and the filter that finds it.
_STATES = {
    "success": ("validated", ""),
    "pending": ("needs approval", "approver"),
    "failure": ("invalid", "author"),
    "error": ("unchecked", "unchecked"),
}


@dataclass(frozen=True)
class OverviewRow:
    number: int
    # Empty if the pull request has never been read.
    summary: Mapping[str, Any]
    tone: str
    badge: str
    blockers: list[str]
    filter: str
    # Why the stored result may not hold any more.
    doubt: str = ""
    acceptance: str = ""
    # The stored result is for an earlier head.
    is_outdated: bool = False


@dataclass(frozen=True)
class Delays:
    """What keeps one fork's results from being current."""

    repository: str
    pushes: Mapping[int, float]
    failures: Mapping[int, Failure]
    wait: Wait | None
    # When each job, by its key, was last put off because of such a wait.
    postponed: Mapping[str, float]

    def doubt(self, number: int, summary: Mapping[str, Any]) -> str:
        failure = self.failures.get(number)
        why = wait_in_words(self.wait) if self.wait else failure.error if failure else "it is waiting for its turn"
        if number in self.pushes:
            return f"The push of {moment(self.pushes[number])} is unchecked: {why}"
        if not summary:
            return f"It has not been read yet: {why}"
        if self.wait and self._has_news(number, summary):
            return f"This may be out of date, as something has happened that the bot has not read yet: {why}"
        return f"The last look did not finish: {failure.error}" if failure else ""

    def _has_news(self, number: int, summary: Mapping[str, Any]) -> bool:
        jobs = (
            Job(kind="thread", repository=self.repository, number=number),
            Job(kind="head", repository=self.repository, target=summary["head"]),
            Job(kind="branch", repository=self.repository, target=summary["base"]),
        )
        return any(self.postponed.get(job.key, 0) > summary["seen"] for job in jobs)


def wait_in_words(wait: Wait) -> str:
    return f"GitHub's rate limit is {'nearly ' if wait.is_for_reserve else ''}used up until {moment(wait.until)}"


def moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"


def rows_of(threads: Mapping[int, Remembered], listed: Iterable[int], delays: Delays) -> list[OverviewRow]:
    """The newest is first. `listed` are the pull requests that the last sweep found open."""
    read = {number: t.summary | {"seen": t.seen} for number, t in threads.items() if t.is_open_pull}
    numbers = {*read, *delays.pushes, *(number for number in listed if number not in threads)}
    return [row_of(number, read.get(number, {}), delays) for number in sorted(numbers, reverse=True)]


def row_of(number: int, summary: Mapping[str, Any], delays: Delays) -> OverviewRow:
    doubt = delays.doubt(number, summary)
    if number in delays.pushes or not summary:
        return OverviewRow(number, summary, "error", "unchecked", [], "unchecked", doubt, is_outdated=True)
    state = summary["statuses"][COMMITS_STATUS]["state"]
    blockers = summary["blockers"]
    badge, kind = _STATES[state]
    acceptance = ""
    if state == "success" and summary.get("accepted_by"):
        badge = "overridden" if summary["verdict"] == "invalid" else "accepted"
        acceptance = f"by {listed(summary['accepted_by'], 3)}"
    if not kind and (doubt or not blockers):
        kind = "unchecked" if doubt else "unblocked"
    return OverviewRow(number, summary, state, badge, blockers, kind, doubt, acceptance)


def matching(rows: Iterable[OverviewRow], name: str) -> list[OverviewRow]:
    return [row for row in rows if not name or row.filter == name]
