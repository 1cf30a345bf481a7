"""How several changes stand on one branch."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.changes import Presence, PresenceState
from bot.git.objects import Commit
from bot.project.branches import Branch


def together(found: Iterable[Presence]) -> PresenceState:
    """How several changes stand as one."""
    presences = list(found)
    states = {presence.state for presence in presences}
    if len(states) == 1:
        return presences[0].state
    if not any(presence.has_any for presence in presences):
        return "missing"
    unproved = {presence.state for presence in presences if not presence.is_proved}
    if not unproved:
        return "superseded"
    return unproved.pop() if unproved in ({"unknown"}, {"rewritten"}) else "partial"


@dataclass(frozen=True)
class CommitOnBranch:
    """How one commit stands on one branch."""

    commit: Commit
    presence: Presence
    # What to give `pick`: what it is a pick of, or else its id.
    reference: str
    is_upstreams: bool = False


@dataclass(frozen=True)
class NewerBranch:
    branch: Branch
    standings: tuple[CommitOnBranch, ...]
    # An open pull request that would bring it what it lacks.
    open_pull: int | None = None

    @property
    def state(self) -> PresenceState:
        return together(standing.presence for standing in self.standings) if self.standings else "present"

    @property
    def lacking(self) -> list[CommitOnBranch]:
        """A backport's own lines adapt it to the older branch, so a newer one needs only its original."""
        return [each for each in self.standings if not (each.presence.is_proved or each.presence.has_original)]
