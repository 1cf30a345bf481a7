"""Each thing that the bot can do on GitHub, as a request not yet sent. No I/O: `apply` sends them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from bot.threads.intents import (
    AddLabels,
    AskForReview,
    Assign,
    DeleteComment,
    Dequeue,
    Dispatch,
    EditComment,
    Enqueue,
    Intent,
    Merge,
    PostComment,
    React,
    ReleaseRun,
    RemoveLabel,
    Rerun,
    SetState,
    SetStatus,
    comment_changes,
    label_changes,
)
from bot.threads.model import Status, Thread
from bot.threads.plan import Plan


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
    # Statuses with which GitHub may refuse it for a moment only.
    passing: tuple[int, ...] = ()
    # If one of these earlier writes failed, `otherwise` is sent in its place, or nothing.
    requires: tuple["Write", ...] = ()
    otherwise: "Write | None" = None
    # If given, only these statuses lead to the fallback.
    fallback_on: tuple[int, ...] = ()
    # What it does to its thread.
    intent: Intent | None = None


def difference(plan: Plan, thread: Thread) -> list[list[Write]]:
    """The writes in stages. Statuses follow the comments that explain them."""
    labels = [write_for(intent, thread) for intent in label_changes(thread, plan.labels)]
    comments = [write for purpose, body in plan.comments.items() for write in comment_writes(thread, purpose, body)]
    commits = {thread.head: thread.statuses} | ({thread.queue_head: thread.queue_statuses} if thread.queue_head else {})

    def set_status(sha: str, context: str, status: Status) -> Write:
        write = write_for(SetStatus(sha, context, status), thread)
        lesser = plan.without_labels.get(context)
        if not lesser or status.state != "success":
            return write
        otherwise = write_for(SetStatus(sha, context, lesser), thread) if commits[sha].get(context) != lesser else None
        return replace(write, requires=tuple(labels), otherwise=otherwise)

    statuses = [
        set_status(sha, context, status)
        for sha, present in commits.items()
        for context, status in plan.statuses.items()
        # An error on the queue's commit would eject the pull request for what a retry may mend.
        if present.get(context) != status and (sha == thread.head or status.state != "error")
    ]
    return [stage for stage in ([*labels, *comments], statuses) if stage]


def comment_writes(thread: Thread, purpose: str, body: str | None) -> list[Write]:
    return [write_for(intent, thread) for intent in comment_changes(thread, purpose, body)]


def write_for(intent: Intent, thread: Thread) -> Write:
    return replace(_request(intent, thread), intent=intent)


def _request(intent: Intent, thread: Thread) -> Write:
    issue = ("issues", thread.number)
    permission = permission_for(thread)
    match intent:
        case AddLabels(names):
            # A label that the repository lacks is created, which takes this permission on a pull request too.
            return Write(
                f"add the label {', '.join(names)}", "POST", (*issue, "labels"), {"labels": [*names]}, "Issues"
            )
        case RemoveLabel(name):
            return Write(f"remove the label {name}", "DELETE", (*issue, "labels", name), None, permission, (404,))
        case PostComment(purpose, body):
            return Write(f"post {_comment(purpose)}", "POST", (*issue, "comments"), {"body": body}, permission)
        case EditComment(purpose, post, body):
            return Write(f"edit {_comment(purpose)}", "PATCH", ("issues", "comments", post), {"body": body}, permission)
        case DeleteComment(purpose, post):
            return Write(
                f"delete {_comment(purpose)}", "DELETE", ("issues", "comments", post), None, permission, (404,)
            )
        case React(subject, content):
            return _mutation(
                "react to a command", "addReaction", {"subjectId": subject.node_id, "content": content}, permission
            )
        case SetStatus(sha, context, status):
            given = {"context": context, "state": status.state, "description": status.description}
            given |= {"target_url": status.url} if status.url else {}
            return Write(f"set {context} to {status.state}", "POST", ("statuses", sha), given, "Commit statuses")
        case SetState(state):
            return Write("reopen it" if state == "open" else "close it", "PATCH", issue, {"state": state}, permission)
        case Assign(logins, add):
            description = f"{'' if add else 'un'}assign {', '.join(logins)}"
            return Write(description, _verb(add), (*issue, "assignees"), {"assignees": [*logins]}, permission)
        case AskForReview(logins, add):
            description = f"{'ask for' if add else 'stop asking for'} a review from {', '.join(logins)}"
            return Write(
                description, _verb(add), ("pulls", thread.number, "requested_reviewers"), {"reviewers": [*logins]}
            )
        case Merge():
            return _merge(intent, thread)
        case Enqueue():
            given = {"pullRequestId": thread.opening.node_id, "expectedHeadOid": thread.head}
            return _mutation("add it to the merge queue", "enqueuePullRequest", given, "Contents")
        case Dequeue():
            given = {"id": thread.opening.node_id}
            return _mutation("take it out of the merge queue", "dequeuePullRequest", given, "Contents")
        case ReleaseRun(run, by_rerun_too):
            # Approving is refused for a branch of the repository itself, and missing from older Enterprise servers.
            rerun = Write(f"release {run.name}", "POST", ("actions", "runs", run.id, "rerun"), None, "Actions")
            return replace(rerun, path=("actions", "runs", run.id, "approve"), fallback=rerun if by_rerun_too else None)
        case Rerun(run, failed_only, job_id):
            target = ("jobs", job_id) if job_id else ("runs", run.id)
            path = ("actions", *target, "rerun-failed-jobs" if failed_only else "rerun")
            return Write(f"rerun {run.name}", "POST", path, None, "Actions")
        case Dispatch(event_type, payload):
            event = {"event_type": event_type, "client_payload": payload}
            return Write("ask the other CI for a rerun", "POST", ("dispatches",), event, "Contents")


def _comment(purpose: str) -> str:
    return f"the {purpose.partition(':')[0]} comment"


def _verb(add: bool) -> str:
    return "POST" if add else "DELETE"


def _merge(merge: Merge, thread: Thread) -> Write:
    body = {"sha": thread.head, "merge_method": merge.method}
    changes_workflow = any(path.startswith(".github/workflows/") for path in merge.paths)
    permission = "Contents and Workflows" if changes_workflow else "Contents"
    # Just after another merge, GitHub has yet to work out again whether this one is possible.
    write = Write("merge it", "PUT", ("pulls", thread.number, "merge"), body, permission, passing=(405,))
    # A stacked pull request takes only this call, which would also merge those below it, past their own gates.
    stacked = replace(write, path=("pulls", thread.number, "merge-async"), harmless=(409,))
    return replace(write, fallback=stacked, fallback_on=(403,)) if merge.is_lowest else write


def open_pull_write(title: str, head: str, base: str, body: str, *, draft: bool = False, copy: str = "") -> Write:
    """`copy` is the repository that has the branch, if that is another. Its owner alone may not tell them apart."""
    head = f"{copy.partition('/')[0]}:{head}" if copy else head
    given = {"title": title, "head": head, "base": base, "body": body} | ({"head_repo": copy} if copy else {})
    write = Write(f"open a pull request from {head}", "POST", ("pulls",), given)
    # Not every plan has drafts in private repositories.
    return replace(write, body=given | {"draft": True}, fallback=write) if draft else write


def open_issue_write(title: str, body: str) -> Write:
    return Write(f"open the issue {title!r}", "POST", ("issues",), {"title": title, "body": body}, "Issues")


def edit_issue_write(number: int, body: str, *, reopen: bool) -> Write:
    given = {"body": body} | ({"state": "open"} if reopen else {})
    return Write(f"edit the description of #{number}", "PATCH", ("issues", number), given, "Issues")


def edit_pull_write(number: int, fields: dict[str, str]) -> Write:
    """`fields` may have a new `title`, `body` and `state`."""
    return Write(
        f"close #{number}" if "state" in fields else f"edit the description of #{number}",
        "PATCH",
        ("pulls", number),
        fields,
    )


def draft_write(node_id: str, *, is_draft: bool) -> Write:
    if is_draft:
        return _mutation("make a pull request a draft", "convertPullRequestToDraft", {"pullRequestId": node_id})
    return _mutation("mark a draft as ready", "markPullRequestReadyForReview", {"pullRequestId": node_id})


def tree_write(entries: Iterable[tuple[str, str, str]]) -> Write:
    """Each entry is a name, a mode and an id."""
    kinds = {"040000": "tree", "160000": "commit"}
    given = [{"path": name, "mode": mode, "type": kinds.get(mode, "blob"), "sha": sha} for name, mode, sha in entries]
    return Write("make a signed commit's tree", "POST", ("git", "trees"), {"tree": given}, "Contents")


def commit_write(message: str, tree: str, parent: str) -> Write:
    given = {"message": message, "tree": tree, "parents": [parent]}
    return Write("make a signed commit", "POST", ("git", "commits"), given, "Contents")


def move_ref_write(ref: str, sha: str) -> Write:
    return Write(f"move {ref}", "PATCH", ("git", *ref.split("/")), {"sha": sha, "force": True}, "Contents")


def hand_over_writes(number: int, assignee: str, labels: list[str], milestone: int | None) -> list[Write]:
    """Give a new pull request its milestone, labels and assignee. The assignee is last, and shows it is done."""
    path = ("issues", number)
    given = {"milestone": milestone}
    first = [Write(f"set the milestone of #{number}", "PATCH", path, given)] if milestone else []
    return first + [
        Write(f"set the {key} of #{number}", "POST", (*path, key), {key: values})
        for key, values in (("labels", labels), ("assignees", [assignee]))
        if values
    ]


def dropped_assignees(write: Write, answer: Any) -> list[str]:
    """GitHub drops an assignee that it will not take, without a word."""
    if not (answer and isinstance(write.intent, Assign) and write.intent.add):
        return []
    taken = {assignee["login"].lower() for assignee in answer["assignees"]}
    return [login for login in write.intent.logins if login not in taken]


def _mutation(description: str, name: str, given: dict[str, Any], permission: str = "Pull requests") -> Write:
    kind = f"{name[0].upper()}{name[1:]}Input"
    text = f"mutation($input: {kind}!) {{ {name}(input: $input) {{ clientMutationId }} }}"
    return Write(description, "GRAPHQL", (text,), {"input": given}, permission)


def permission_for(thread: Thread) -> str:
    return "Pull requests" if thread.is_pull else "Issues"
