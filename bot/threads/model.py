"""A pull request or an issue of the fork, as GitHub showed it at one moment. Logins are in lower case."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

StatusState = Literal["error", "failure", "pending", "success"]


@dataclass(frozen=True)
class Status:
    state: StatusState
    description: str = ""
    url: str = ""


@dataclass(frozen=True)
class Post:
    """Anything that somebody wrote in the thread."""

    kind: Literal["body", "comment", "review", "inline"]
    node_id: str
    id: int
    # None for a deleted account.
    author: str | None
    body: str
    at: int
    mine: bool = False
    by_bot: bool = False
    edited_at: int | None = None
    # Last edited by someone other than its author.
    tampered: bool = False
    # The reactions that this bot gave it, by GraphQL's names.
    reactions: frozenset[str] = frozenset()
    review_state: str | None = None
    # The commit that a review was made on.
    commit: str | None = None
    # Who edited it last.
    editor: str | None = None

    @property
    def written_at(self) -> int:
        """When it came to say what it says now."""
        return self.edited_at or self.at

    @property
    def takes_back_sign_offs(self) -> bool:
        """A dismissed review no longer shows whether it asked for changes, so it counts as if it had."""
        return self.kind == "review" and self.review_state in ("CHANGES_REQUESTED", "DISMISSED")


@dataclass(frozen=True)
class Event:
    # GraphQL's name without `Event`, such as `Labeled`.
    kind: str
    actor: str | None
    at: int
    # The label, or the person assigned or asked.
    subject: str = ""
    by_bot: bool = False
    mine: bool = False
    # The heads of a forced push, if GitHub still has them.
    before: str | None = None
    after: str | None = None


@dataclass(frozen=True)
class Thread:
    repository: str
    number: int
    is_pull: bool
    state: Literal["open", "closed", "merged"]
    title: str
    opening: Post
    # Comments, reviews and their inline comments, oldest first.
    posts: tuple[Post, ...] = ()
    events: tuple[Event, ...] = ()
    labels: frozenset[str] = frozenset()
    assignees: frozenset[str] = frozenset()
    private: bool = False
    default_branch: str = ""
    closed_at: int | None = None
    # A digest that changes with anything on the thread that could change a decision.
    fingerprint: str = ""

    # The rest is for pull requests only.
    head: str = ""
    head_ref: str = ""
    base: str = ""
    # The base branch's tip now, and when the pull request last moved.
    base_tip: str | None = None
    base_sha: str = ""
    merge_commit: str | None = None
    # The first subjects, cut short. Only a head start for lookups: git says what the commits are.
    headlines: tuple[str, ...] = ()
    draft: bool = False
    reviewers: frozenset[str] = frozenset()
    statuses: Mapping[str, Status] = field(default_factory=dict)
    # Other open pull requests and their heads: the hundred most recently updated.
    neighbours: Mapping[int, str] = field(default_factory=dict)
    more_neighbours: bool = False
    has_merge_queue: bool = False
    in_merge_queue: bool = False
    # Whether the queue squashes or rebases.
    queue_rewrites: bool = False
    # The commit that the queue is testing for it, and that commit's statuses.
    queue_head: str | None = None
    queue_statuses: Mapping[str, Status] = field(default_factory=dict)

    @property
    def author(self) -> str | None:
        return self.opening.author

    def last_event(self, *kinds: str, subject: str = "") -> Event | None:
        return next((e for e in reversed(self.events) if e.kind in kinds and e.subject == subject), None)

    def was_labelled_by_hand(self, label: str) -> bool:
        event = self.last_event("Labeled", subject=label)
        return label in self.labels and event is not None and not event.by_bot


@dataclass(frozen=True)
class People:
    """What GitHub said of the people in a thread. Someone in `unknown` is granted nothing, for now."""

    writers: frozenset[str] = frozenset()
    # Writers, other collaborators, and members of the organisation.
    trusted: frozenset[str] = frozenset()
    outsiders: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()
    # Those of the writers who administer the repository.
    admins: frozenset[str] = frozenset()

    @property
    def asked_about(self) -> frozenset[str]:
        return self.trusted | self.outsiders | self.unknown


CheckState = Literal["held", "running", "failed", "skipped", "passed"]


@dataclass(frozen=True)
class WorkflowRun:
    """A run of a GitHub Actions workflow."""

    id: int
    name: str
    state: CheckState
    attempt: int
    started_at: int


@dataclass(frozen=True)
class Check:
    """A job of Actions, a whole run that has no jobs yet, another App's check, or a commit status."""

    name: str
    state: CheckState
    url: str
    run: WorkflowRun | None = None
    job_id: int | None = None
