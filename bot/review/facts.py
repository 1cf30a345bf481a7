"""Everything that the decisions about one thread may use."""

from dataclasses import dataclass

from bot.config import Policy
from bot.model import People, Thread
from bot.picks.model import Report
from bot.review.record import Change, Record


@dataclass(frozen=True)
class Facts:
    thread: Thread
    policy: Policy
    now: float
    server_url: str
    # This pull request's status page, if the server has a public address.
    page_url: str
    people: People
    # As stored, plus the present head.
    record: Record
    # Only for a pull request that is open, or looked at in a dry run.
    report: Report | None = None
    change: Change | None = None
