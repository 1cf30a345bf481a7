"""How each open pull request stands, from what jobs have stored and what has happened since."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from bot.base.names import COMMITS_STATUS
from bot.messages.text import listed
from bot.server.jobs.store import Failure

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

    pushes: Mapping[int, float]
    failures: Mapping[int, Failure]
    paused_until: float

    def doubt(self, number: int) -> str:
        failure = self.failures.get(number)
        if number not in self.pushes:
            return f"The last look did not finish: {failure.error}" if failure else ""
        if self.paused_until > time.time():
            why = f"GitHub's rate limit is used up until {moment(self.paused_until)}"
        else:
            why = failure.error if failure else "it is waiting for its turn"
        return f"The push of {moment(self.pushes[number])} is unchecked: {why}"


def moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"


def row_of(number: int, summary: Mapping[str, Any], delays: Delays) -> OverviewRow:
    doubt = delays.doubt(number)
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
