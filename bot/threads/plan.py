"""What a thread should look like."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.threads.intents import Intent
from bot.threads.model import Status


@dataclass
class Plan:
    # Each label with whether it should be there. Others are left alone.
    labels: dict[str, bool] = field(default_factory=dict)
    # The whole body of the comment for each purpose; None to have no such comment.
    comments: dict[str, str | None] = field(default_factory=dict)
    statuses: dict[str, Status] = field(default_factory=dict)
    # Made first, whatever else is outstanding.
    withdrawals: list[Intent] = field(default_factory=list)
    # Made last, and only if a fresh read finds everything above in place.
    actions: list[Intent] = field(default_factory=list)
    # Whether to close the thread for its age, if the sweep has not closed too many yet.
    expire: bool = False
    # Why the thread must be looked at again soon.
    unfinished: str | None = None
    # When time alone will change the plan.
    due: float | None = None
    # Whether a check that starts or passes could change the plan. One that fails or is held always can.
    follows_checks: bool = False
    # For a status that may pass only once the labels are right: what it says if GitHub does not take them.
    without_labels: dict[str, Status] = field(default_factory=dict)


def worst(statuses: Iterable[Status]) -> Status:
    """The first of the worst."""
    return min(statuses, key=lambda status: ("error", "failure", "pending", "success").index(status.state))
