"""A change, and how it stands on a branch."""

from dataclasses import dataclass, field
from typing import Literal

from bot.git.objects import Commit
from bot.git.patches import Span
from bot.upstream.history import LaterCommit
from bot.upstream.model import Landing

State = Literal["present", "partial", "reverted", "missing", "unknown"]
# `merge`: the branch descends from it. `twin`: another commit of upstream's has it. `inside`: a larger commit has it.
# `bump`: the branch is at that version or a later one. `content`: the files have it, and no commit shows how.
How = Literal["merge", "pick", "twin", "inside", "bump", "content"]

# Nearest to having the change first.
STATES: tuple[State, ...] = ("present", "partial", "reverted", "unknown", "missing")


@dataclass(frozen=True)
class Branch:
    # As a person typed it, or as git lists it.
    name: str
    sha: str


@dataclass(frozen=True)
class Change:
    """A pull request or a commit, of upstream or of the fork."""

    # Its span is the whole change.
    commit: Commit
    title: str
    # Upstream's pull request, where the change is that or a part of it.
    number: int | None = None
    # Given for a whole pull request of upstream's.
    landing: Landing | None = field(default=None, compare=False)

    @property
    def span(self) -> Span:
        return self.commit.span

    @property
    def landed(self) -> tuple[str, ...]:
        return self.landing.commits if self.landing else (self.commit.sha,)


@dataclass(frozen=True)
class Presence:
    state: State
    how: How | None = None
    # Those that brought it, oldest first. The number is that of a commit of upstream's.
    commits: tuple[LaterCommit, ...] = ()
    adapted: bool = False
    # Later commits have rewritten some of its lines.
    edited: bool = False
    undone_by: tuple[LaterCommit, ...] = ()
    # Files and versions that the branch lacks.
    lacking: tuple[str, ...] = ()
    # The versions that the branch is at.
    versions: tuple[str, ...] = ()
    # Commits that cite the change, and are other code.
    impostors: tuple[LaterCommit, ...] = ()
    # What else a reader should know; for `unknown`, why.
    remark: str = ""

    @property
    def has_any(self) -> bool:
        return self.state in ("present", "partial")


def best(*found: Presence) -> Presence:
    """The first of those nearest to having the change."""
    return min(found, key=lambda presence: STATES.index(presence.state))


def together(states: list[State]) -> State:
    """How several changes stand as one."""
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

    @property
    def state(self) -> State:
        return together([standing.presence.state for standing in self.standings]) if self.standings else "present"

    @property
    def lacking(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.presence.state != "present"]
