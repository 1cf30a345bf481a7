"""A change, and how it stands at the tip of a branch."""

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
    # Later commits that put other lines in place of its own, and those that put the old lines back.
    rewritten_by: tuple[LaterCommit, ...] = ()
    undone_by: tuple[LaterCommit, ...] = ()
    # The branch had all of it, and has undone none.
    had_it: bool = False
    # Files and versions that the branch lacks. If it is `present`, these are tests, notes and generated files.
    lacking: tuple[str, ...] = ()
    # The versions that the branch is at.
    versions: tuple[str, ...] = ()
    # Commits that cite the change, and are other code.
    impostors: tuple[LaterCommit, ...] = ()
    # What else a reader should know; for `unknown`, why.
    remark: str = ""
    # Each hunk, line and version of its code that is not there, in a form that is only good for comparing.
    absent: frozenset[object] = frozenset()

    @property
    def has_any(self) -> bool:
        return self.state in ("present", "partial") or self.had_it

    @property
    def was_taken_in(self) -> bool:
        """The branch has it, or had it and has built on it since. To pick it again would be no help."""
        return self.state == "present" or self.had_it
