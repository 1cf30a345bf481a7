"""What the bot can want done to a thread, such as "add this label". Only `github/` knows the request for each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from bot.threads.markers import own_comments
from bot.threads.model import Event, Post, Status, Thread, WorkflowRun

MOST_ASSIGNEES = 10


@dataclass(frozen=True)
class AddLabels:
    names: tuple[str, ...]


@dataclass(frozen=True)
class RemoveLabel:
    name: str


@dataclass(frozen=True)
class PostComment:
    purpose: str
    body: str


@dataclass(frozen=True)
class EditComment:
    purpose: str
    id: int
    body: str


@dataclass(frozen=True)
class DeleteComment:
    purpose: str
    id: int


@dataclass(frozen=True)
class React:
    post: Post
    content: str


@dataclass(frozen=True)
class SetStatus:
    sha: str
    context: str
    status: Status


@dataclass(frozen=True)
class SetState:
    # `open` or `closed`.
    state: str


@dataclass(frozen=True)
class Assign:
    logins: tuple[str, ...]
    add: bool = True


@dataclass(frozen=True)
class AskForReview:
    logins: tuple[str, ...]
    add: bool = True


@dataclass(frozen=True)
class Merge:
    method: str
    paths: tuple[str, ...]
    # If the pull request is one of a stack, no other is below it.
    is_lowest: bool


@dataclass(frozen=True)
class Enqueue:
    """Add the pull request to the merge queue."""


@dataclass(frozen=True)
class Dequeue:
    """Take the pull request out of the merge queue."""


@dataclass(frozen=True)
class ReleaseRun:
    """Let a workflow run that GitHub holds for approval."""

    run: WorkflowRun
    by_rerun_too: bool


@dataclass(frozen=True)
class Rerun:
    run: WorkflowRun
    failed_only: bool = False
    # To rerun only this job.
    job_id: int | None = None


@dataclass(frozen=True)
class Dispatch:
    """Send an event that another CI listens for."""

    event_type: str
    payload: Mapping[str, Any]


Intent = (
    AddLabels
    | RemoveLabel
    | PostComment
    | EditComment
    | DeleteComment
    | React
    | SetStatus
    | SetState
    | Assign
    | AskForReview
    | Merge
    | Enqueue
    | Dequeue
    | ReleaseRun
    | Rerun
    | Dispatch
)


def label_changes(thread: Thread, labels: Mapping[str, bool]) -> list[Intent]:
    """What it takes for each label to be there, or to be absent."""
    removed = [RemoveLabel(name) for name, wanted in labels.items() if not wanted and name.lower() in thread.labels]
    added = tuple(name for name, wanted in labels.items() if wanted and name.lower() not in thread.labels)
    return [*removed, AddLabels(added)] if added else [*removed]


def comment_changes(thread: Thread, purpose: str, body: str | None) -> list[Intent]:
    """What it takes for the bot to have one comment with this purpose and body, or none if the body is None."""
    existing = own_comments(thread, purpose)
    kept = existing.pop(0) if existing and body else None
    changes: list[Intent] = [DeleteComment(purpose, post.id) for post in existing]
    if body and not kept:
        changes.append(PostComment(purpose, body))
    elif body and kept and kept.body != body:
        changes.append(EditComment(purpose, kept.id, body))
    return changes


def after(thread: Thread, intent: Intent | None) -> Thread | None:
    """The thread once this is done, so that the next command need not wait for a read. None if only GitHub can tell."""
    # GitHub's time for it is not known, but is no earlier than anything that was read.
    now = max([post.written_at for post in (thread.opening, *thread.posts)] + [event.at for event in thread.events])

    def with_events(kind: str, labels: list[str]) -> tuple[Event, ...]:
        return (*thread.events, *(Event(kind, None, now, label, by_bot=True, mine=True) for label in labels))

    def changed(present: frozenset[str], logins: tuple[str, ...], add: bool) -> frozenset[str]:
        return present.union(logins) if add else present.difference(logins)

    match intent:
        case AddLabels(names):
            labels = [name.lower() for name in names]
            return replace(thread, labels=thread.labels.union(labels), events=with_events("Labeled", labels))
        case RemoveLabel(name):
            labels = [name.lower()]
            return replace(thread, labels=thread.labels.difference(labels), events=with_events("Unlabeled", labels))
        case Assign(logins, add):
            return replace(thread, assignees=changed(thread.assignees, logins, add))
        case AskForReview(logins, add):
            return replace(thread, reviewers=changed(thread.reviewers, logins, add))
        case PostComment(_, body):
            return replace(
                thread, posts=(*thread.posts, Post("comment", "", 0, None, body, now, mine=True, by_bot=True))
            )
        case React() | ReleaseRun() | Rerun() | Dispatch():
            return thread
    return None
