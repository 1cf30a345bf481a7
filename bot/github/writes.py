"""Each thing that the bot can do on GitHub, as a request not yet sent. No I/O: `apply` sends them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from bot.threads.markers import own_comments
from bot.threads.model import Post, Status, Thread, WorkflowRun
from bot.threads.plan import Plan, Write

MOST_ASSIGNEES = 10


def difference(plan: Plan, thread: Thread) -> list[list[Write]]:
    """The writes in stages. Statuses follow the comments that explain them."""
    labels = label_writes(thread, plan.labels)
    comments = [write for purpose, body in plan.comments.items() for write in comment_writes(thread, purpose, body)]
    commits = {thread.head: thread.statuses} | ({thread.queue_head: thread.queue_statuses} if thread.queue_head else {})

    def set_status(sha: str, context: str, status: Status) -> Write:
        write, lesser = status_write(sha, context, status), plan.without_labels.get(context)
        if not lesser or status.state != "success":
            return write
        otherwise = status_write(sha, context, lesser) if commits[sha].get(context) != lesser else None
        return replace(write, requires=tuple(labels), otherwise=otherwise)

    statuses = [
        set_status(sha, context, status)
        for sha, present in commits.items()
        for context, status in plan.statuses.items()
        # An error on the queue's commit would eject the pull request for what a retry may mend.
        if present.get(context) != status and (sha == thread.head or status.state != "error")
    ]
    return [stage for stage in ([*labels, *comments], statuses) if stage]


def label_writes(thread: Thread, labels: dict[str, bool]) -> list[Write]:
    path, permission = ("issues", thread.number, "labels"), permission_for(thread)
    writes = [
        Write(f"remove the label {name}", "DELETE", (*path, name), None, permission, (404,))
        for name, wanted in labels.items()
        if not wanted and name.lower() in thread.labels
    ]
    if new := [name for name, wanted in labels.items() if wanted and name.lower() not in thread.labels]:
        # A label that the repository lacks is created, which takes this permission on a pull request too.
        writes.append(Write(f"add the label {', '.join(new)}", "POST", path, {"labels": new}, "Issues"))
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


def reaction_write(thread: Thread, post: Post, content: str) -> Write:
    given = {"subjectId": post.node_id, "content": content}
    return mutation("react to a command", "addReaction", given, permission_for(thread))


def merge_write(thread: Thread, method: str, paths: Iterable[str], *, is_lowest: bool) -> Write:
    """`is_lowest`: if the pull request is one of a stack, no other is below it."""
    body = {"sha": thread.head, "merge_method": method}
    changes_workflow = any(path.startswith(".github/workflows/") for path in paths)
    permission = "Contents and Workflows" if changes_workflow else "Contents"
    # Just after another merge, GitHub has yet to work out again whether this one is possible.
    write = Write("merge it", "PUT", ("pulls", thread.number, "merge"), body, permission, passing=(405,))
    # A stacked pull request takes only this call, which would also merge those below it, past their own gates.
    stacked = replace(write, path=("pulls", thread.number, "merge-async"), harmless=(409,))
    return replace(write, fallback=stacked, fallback_on=(403,)) if is_lowest else write


def enqueue_write(thread: Thread) -> Write:
    given = {"pullRequestId": thread.opening.node_id, "expectedHeadOid": thread.head}
    return mutation("add it to the merge queue", "enqueuePullRequest", given, "Contents")


def dequeue_write(thread: Thread) -> Write:
    return mutation("take it out of the merge queue", "dequeuePullRequest", {"id": thread.opening.node_id}, "Contents")


def release_write(run: WorkflowRun, *, by_rerun_too: bool) -> Write:
    # Approving is refused for a branch of the repository itself, and missing from older Enterprise servers.
    description, path = f"release {run.name}", ("actions", "runs", run.id)
    rerun = Write(description, "POST", (*path, "rerun"), None, "Actions") if by_rerun_too else None
    return Write(description, "POST", (*path, "approve"), None, "Actions", fallback=rerun)


def rerun_write(run: WorkflowRun, *, failed_only: bool = False) -> Write:
    path = ("actions", "runs", run.id, "rerun-failed-jobs" if failed_only else "rerun")
    return Write(f"rerun {run.name}", "POST", path, None, "Actions")


def rerun_job_write(run: WorkflowRun, job_id: int) -> Write:
    return Write(f"rerun {run.name}", "POST", ("actions", "jobs", job_id, "rerun"), None, "Actions")


def dispatch_write(event_type: str, payload: dict[str, Any]) -> Write:
    body = {"event_type": event_type, "client_payload": payload}
    return Write("ask the other CI for a rerun", "POST", ("dispatches",), body, "Contents")


def open_pull_write(title: str, head: str, base: str, body: str, *, draft: bool = False) -> Write:
    given = {"title": title, "head": head, "base": base, "body": body}
    write = Write(f"open a pull request from {head}", "POST", ("pulls",), given)
    # Not every plan has drafts in private repositories.
    return replace(write, body=given | {"draft": True}, fallback=write) if draft else write


def open_issue_write(title: str, body: str) -> Write:
    return Write("open the issue about advisories", "POST", ("issues",), {"title": title, "body": body}, "Issues")


def edit_issue_write(number: int, body: str, *, reopen: bool) -> Write:
    given = {"body": body} | ({"state": "open"} if reopen else {})
    return Write(f"edit the description of #{number}", "PATCH", ("issues", number), given, "Issues")


def edit_pull_write(number: int, body: str) -> Write:
    return Write(f"edit the description of #{number}", "PATCH", ("pulls", number), {"body": body})


def ready_write(node_id: str) -> Write:
    return mutation("mark a draft as ready", "markPullRequestReadyForReview", {"pullRequestId": node_id})


def commit_write(message: str, tree: str, parent: str) -> Write:
    given = {"message": message, "tree": tree, "parents": [parent]}
    return Write("make a signed commit", "POST", ("git", "commits"), given, "Contents")


def move_ref_write(ref: str, sha: str) -> Write:
    return Write(f"move {ref}", "PATCH", ("git", *ref.split("/")), {"sha": sha, "force": True}, "Contents")


def hand_over_writes(number: int, assignee: str, labels: list[str], milestone: int | None) -> list[Write]:
    """For a pull request that the bot has opened. The assignee comes last, since it shows that this was done."""
    path, given = ("issues", number), {"milestone": milestone}
    first = [Write(f"set the milestone of #{number}", "PATCH", path, given)] if milestone else []
    return first + [
        Write(f"set the {key} of #{number}", "POST", (*path, key), {key: values})
        for key, values in (("labels", labels), ("assignees", [assignee]))
        if values
    ]


def dropped_assignees(write: Write, answer: Any) -> list[str]:
    """GitHub drops an assignee that it will not take, without a word."""
    asked = (write.body or {}).get("assignees") if write.method == "POST" and answer else None
    taken = {assignee["login"].lower() for assignee in answer["assignees"]} if asked else set()
    return [login for login in asked or () if login not in taken]


def mutation(description: str, name: str, given: dict[str, Any], permission: str = "Pull requests") -> Write:
    kind = f"{name[0].upper()}{name[1:]}Input"
    text = f"mutation($input: {kind}!) {{ {name}(input: $input) {{ clientMutationId }} }}"
    return Write(description, "GRAPHQL", (text,), {"input": given}, permission)


def permission_for(thread: Thread) -> str:
    return "Pull requests" if thread.is_pull else "Issues"
