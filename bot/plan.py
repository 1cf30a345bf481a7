"""What a thread should look like, and the writes that would make it so."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from bot.model import Post, Status, Thread

MARKER_VERSION = 1
# GitHub takes 65,536 characters. The rest is room for the marker.
COMMENT_LIMIT = 56_000

# Only the last line counts, and no user's text ever stands there.
_MARKER = re.compile(r"\n<!-- backport-bot:v\d+ (?P<purpose>[\w:-]+)(?: (?P<data>[^\n]*?))? -->\s*\Z")


@dataclass(frozen=True)
class Write:
    """One request that changes something on GitHub."""

    description: str
    method: str
    # Below the repository. A GraphQL mutation has the method GRAPHQL and its text here.
    path: tuple[object, ...]
    body: dict[str, Any] | None = None
    permission: str = "Pull requests"
    # Statuses that mean it is already so.
    harmless: tuple[int, ...] = ()
    # Tried if GitHub refuses this one.
    fallback: "Write | None" = None


@dataclass
class Plan:
    # Each label with whether it should be there. Others are left alone.
    labels: dict[str, bool] = field(default_factory=dict)
    # The whole body of the comment for each purpose; None to have no such comment.
    comments: dict[str, str | None] = field(default_factory=dict)
    statuses: dict[str, Status] = field(default_factory=dict)
    # Made first, whatever else is outstanding.
    withdrawals: list[Write] = field(default_factory=list)
    # Made last, and only if a fresh read finds everything above in place.
    actions: list[Write] = field(default_factory=list)
    # Whether to close the thread for its age, if the sweep has not closed too many yet.
    expire: bool = False
    # Why the thread must be looked at again soon.
    unfinished: str | None = None
    # When time alone will change the plan.
    due: float | None = None


def with_marker(text: str, purpose: str, data: str = "") -> str:
    assert "\n" not in data and "-->" not in data
    return f"{text.strip()}\n\n<!-- backport-bot:v{MARKER_VERSION} {purpose}{f' {data}' if data else ''} -->"


def without_marker(body: str) -> str:
    return _MARKER.sub("", body).rstrip()


def marker_data(post: Post) -> str:
    match = _MARKER.search(post.body)
    return (match["data"] or "") if match else ""


def own_comments(thread: Thread, purpose: str) -> list[Post]:
    """Anyone can paste a marker, so only the bot's own comments are searched."""
    mine = (post for post in thread.posts if post.mine and post.kind == "comment")
    return [post for post in mine if (match := _MARKER.search(post.body)) and match["purpose"] == purpose]


def own_comment(thread: Thread, purpose: str) -> Post | None:
    return next(iter(own_comments(thread, purpose)), None)


def difference(plan: Plan, thread: Thread) -> list[list[Write]]:
    """The writes in stages. Statuses follow the comments that explain them."""
    visible = label_writes(thread, plan.labels)
    for purpose, body in plan.comments.items():
        visible += comment_writes(thread, purpose, body)
    commits = {thread.head: thread.statuses} | ({thread.queue_head: thread.queue_statuses} if thread.queue_head else {})
    statuses = [
        status_write(sha, context, status)
        for sha, present in commits.items()
        for context, status in plan.statuses.items()
        # An error on the queue's commit would eject the pull request for what a retry may mend.
        if present.get(context) != status and (sha == thread.head or status.state != "error")
    ]
    return [stage for stage in (visible, statuses) if stage]


def label_writes(thread: Thread, labels: dict[str, bool]) -> list[Write]:
    path, permission = ("issues", thread.number, "labels"), permission_for(thread)
    writes = [
        Write(f"remove the label {name}", "DELETE", (*path, name), None, permission, (404,))
        for name, wanted in labels.items()
        if not wanted and name.lower() in thread.labels
    ]
    if new := [name for name, wanted in labels.items() if wanted and name.lower() not in thread.labels]:
        writes.append(Write(f"add the label {', '.join(new)}", "POST", path, {"labels": new}, permission))
    return writes


def comment_writes(thread: Thread, purpose: str, body: str | None) -> list[Write]:
    existing, permission, name = (
        own_comments(thread, purpose),
        permission_for(thread),
        purpose.partition(":")[0],
    )
    kept = existing.pop(0) if existing and body else None
    writes = [
        Write(f"delete the {name} comment", "DELETE", ("issues", "comments", post.id), None, permission, (404,))
        for post in existing
    ]
    if kept and kept.body != body:
        path: tuple[object, ...] = ("issues", "comments", kept.id)
        writes.append(Write(f"edit the {name} comment", "PATCH", path, {"body": body}, permission))
    elif body and not kept:
        path = ("issues", thread.number, "comments")
        writes.append(Write(f"post the {name} comment", "POST", path, {"body": body}, permission))
    return writes


def status_write(sha: str, context: str, status: Status) -> Write:
    body = {"context": context, "state": status.state, "description": status.description}
    body |= {"target_url": status.url} if status.url else {}
    return Write(f"set {context} to {status.state}", "POST", ("statuses", sha), body, "Commit statuses")


def state_write(thread: Thread, state: str) -> Write:
    verb = "reopen" if state == "open" else "close"
    return Write(f"{verb} it", "PATCH", ("issues", thread.number), {"state": state}, permission_for(thread))


def assignee_write(thread: Thread, logins: list[str], *, add: bool = True) -> Write:
    path, method = ("issues", thread.number, "assignees"), "POST" if add else "DELETE"
    description = f"{'' if add else 'un'}assign {', '.join(logins)}"
    return Write(description, method, path, {"assignees": logins}, permission_for(thread))


def reviewer_write(thread: Thread, logins: list[str], *, add: bool = True) -> Write:
    path, method = ("pulls", thread.number, "requested_reviewers"), "POST" if add else "DELETE"
    description = f"{'ask for' if add else 'stop asking for'} a review from {', '.join(logins)}"
    return Write(description, method, path, {"reviewers": logins})


def mutation(description: str, name: str, given: dict[str, Any], permission: str = "Pull requests") -> Write:
    kind = f"{name[0].upper()}{name[1:]}Input"
    text = f"mutation($input: {kind}!) {{ {name}(input: $input) {{ clientMutationId }} }}"
    return Write(description, "GRAPHQL", (text,), {"input": given}, permission)


def permission_for(thread: Thread) -> str:
    return "Pull requests" if thread.is_pull else "Issues"


def worst(statuses: Iterable[Status]) -> Status:
    """The first of the worst."""
    return min(statuses, key=lambda status: ("error", "failure", "pending", "success").index(status.state))
