"""Facts about upstream's pull requests."""

from dataclasses import dataclass
from typing import Literal

# `absent` is GitHub's word that there is no such number; `unlisted` is all that a clone can say.
PullState = Literal["merged", "open", "closed", "issue", "absent", "unlisted", "unknown"]


@dataclass(frozen=True)
class UpstreamPull:
    number: int
    state: PullState
    title: str = ""
    body: str = ""
    branch: str = ""
    merge_commit: str | None = None
    head: str | None = None
    commit_count: int = 1
    # Why the state is unknown.
    problem: str = ""


@dataclass(frozen=True)
class Landing:
    """How a pull request arrived: its change is the difference from `before` to `after`."""

    pull: UpstreamPull
    before: str
    # One merge or squash commit, or each commit of a rebase, oldest first.
    commits: tuple[str, ...]
    is_merge: bool
    on_default: bool

    @property
    def after(self) -> str:
        return self.commits[-1]

    @property
    def span(self) -> tuple[str, str]:
        return self.before, self.after
