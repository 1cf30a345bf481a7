"""A change, and how it stands at the tip of a branch."""

from dataclasses import dataclass, field
from typing import Literal

from bot.git.objects import Commit
from bot.git.patches import Span
from bot.project.upstream.history import LaterCommit
from bot.project.upstream.model import Landing

# Only `proof.py` gives these. `superseded`: upstream has rewritten the change, and the branch has upstream's new lines.
Proved = Literal["present", "superseded"]
# `rewritten`: the branch had the change, and commits that are not known to be upstream's have altered its lines.
Unproved = Literal["rewritten", "partial", "reverted", "missing", "unknown"]
PresenceState = Proved | Unproved
# `merge`: the branch descends from it. `twin`: another commit of upstream's has it. `inside`: a larger commit has it.
# `bump`: the branch is at that version or a later one. `content`: the files have it, and no commit shows how.
How = Literal["merge", "pick", "twin", "inside", "bump", "content"]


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
    state: PresenceState
    how: How | None = None
    # Those that brought it, oldest first. The number is that of a commit of upstream's.
    commits: tuple[LaterCommit, ...] = ()
    adapted: bool = False
    # Later commits that put other lines in place of its own, and those that put the old lines back.
    rewritten_by: tuple[LaterCommit, ...] = ()
    undone_by: tuple[LaterCommit, ...] = ()
    # Whatever the branch lacks of it, upstream itself took out or rewrote later.
    is_as_upstream: bool = False
    # The change is a pick with lines of its own. The branch lacks those, and has the change that it is a pick of.
    has_original: bool = False
    # Files and versions that the branch lacks. If it is `present`, these are tests, documents and notes.
    lacking: tuple[str, ...] = ()
    # Files that have the change with other white space.
    reformatted: tuple[str, ...] = ()
    # Files to which the branch has moved lines that the change removes.
    moved_to: tuple[str, ...] = ()
    # The versions that the branch is at.
    versions: tuple[str, ...] = ()
    # Commits that cite the change, and are other code.
    impostors: tuple[LaterCommit, ...] = ()
    # What else a reader should know; for `unknown`, why.
    remark: str = ""

    @property
    def is_proved(self) -> bool:
        """Whether the branch has the change, or upstream's later form of it."""
        return self.state in ("present", "superseded")

    @property
    def has_any(self) -> bool:
        return self.is_proved or self.state in ("partial", "rewritten")
