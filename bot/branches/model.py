"""How several changes stand on one branch."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.changes import Presence, State
from bot.git.objects import Commit
from bot.project.branches import Branch


def together(found: Iterable[Presence]) -> State:
    """How several changes stand as one."""
    states = [presence.state for presence in found]
    if len(set(states)) == 1:
        return states[0]
    if {"present", "partial"}.isdisjoint(states):
        return "missing"
    return "unknown" if set(states) == {"present", "unknown"} else "partial"


@dataclass(frozen=True)
class Standing:
    """One commit on one branch."""

    commit: Commit
    presence: Presence
    # What to give `pick`: what it is a pick of, or else its id.
    reference: str
    is_upstreams: bool = False


@dataclass(frozen=True)
class NewerBranch:
    branch: Branch
    standings: tuple[Standing, ...]
    # An open pull request that would bring it what it lacks.
    open_pull: int | None = None

    @property
    def state(self) -> State:
        return together(standing.presence for standing in self.standings) if self.standings else "present"

    @property
    def lacking(self) -> list[Standing]:
        return [standing for standing in self.standings if not standing.presence.was_taken_in]
