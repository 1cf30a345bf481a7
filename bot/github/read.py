"""Reading one pull request or issue, in a single request unless its thread is long."""

import hashlib
import json
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal

from bot.github.client import Client, Json, expected_shape, owner_and_name, route
from bot.github.queries import query
from bot.threads.model import Event, Post, Status, Thread

# These are errors for credentials that may not read the organisation's members, and for a fine-grained token.
MAY_BE_HIDDEN = ("requestedReviewer", "checkSuites")
_FINGERPRINTED = (
    "state",
    "updatedAt",
    "isDraft",
    "headRefOid",
    "baseRefName",
    "labels",
    "commentCount",
    "reviewCount",
    "lastCommit",
    "repository",
)


def fingerprint_of(node: Json) -> str:
    keys = _FINGERPRINTED if node.get("state") == "OPEN" else ("state", "updatedAt", "commentCount")
    return hashlib.sha256(json.dumps([node.get(key) for key in keys], sort_keys=True).encode()).hexdigest()[:32]


def seconds(stamp: str) -> int:
    return int(datetime.fromisoformat(stamp).timestamp())


def login_of(actor: Json | None) -> str | None:
    """The login as REST and webhooks spell it. GraphQL leaves `[bot]` off, so a person could pass for an App."""
    if not actor or not actor.get("login") or actor["login"] == "ghost":
        return None
    # An import's stand-in for a person has a login, which may be somebody else's here.
    if "Mannequin" in (actor.get("__typename"), actor.get("type")):
        return None
    login: str = actor["login"].lower()
    return f"{login.removesuffix('[bot]')}[bot]" if actor.get("__typename") == "Bot" else login


def read_thread(
    client: Client, repository: str, number: int, *, checks: bool = False, queue: bool = False, pushed: bool = False
) -> tuple[Thread, str]:
    """The thread, and the bot's own login."""
    variables = {
        "number": number,
        "head": f"refs/pull/{number}/head",
        "checks": checks,
        "queue": queue,
        "pushed": pushed,
    }
    data = client.graphql(query("Thread"), MAY_BE_HIDDEN, **owner_and_name(repository), **variables)
    with expected_shape():
        me = data["viewer"]["login"].lower()
        node = data["repository"]["thread"]
        is_pull = node["__typename"] == "PullRequest"
        posts = [_post("comment", comment, me) for comment in _all(client, node, "comments")]
        for review in _all(client, node, "reviews") if is_pull else []:
            posts += _review(review, me)
        thread = Thread(
            repository=repository,
            number=number,
            is_pull=is_pull,
            state=node["state" if is_pull else "issueState"].lower(),
            title=node["title"],
            opening=_post("body", node, me),
            posts=tuple(sorted(posts, key=lambda post: post.at)),
            events=tuple(_event(e, me) for e in _all(client, node, "events" if is_pull else "issueEvents")),
            labels=frozenset(label["name"].lower() for label in node["labels"]["nodes"]),
            assignees=frozenset(filter(None, map(login_of, node["assignees"]["nodes"]))),
            private=data["repository"]["isPrivate"],
            default_branch=(data["repository"]["defaultBranchRef"] or {}).get("name", ""),
            closed_at=seconds(node["closedAt"]) if node["closedAt"] else None,
            fingerprint=fingerprint_of(node),
        )
        return _with_pull_fields(client, thread, data["repository"]) if is_pull else thread, me


def read_bare_pull(client: Client, repository: str, number: int) -> Thread:
    """A pull request without its conversation, by REST, which needs no token."""
    pull = client.get(route(repository, "pulls", number))
    with expected_shape():
        opening = Post(
            "body",
            pull["node_id"],
            0,
            login_of(pull["user"]),
            pull["body"] or "",
            seconds(pull["created_at"]),
        )
        return Thread(
            repository=repository,
            number=number,
            is_pull=True,
            state="merged" if pull["merged_at"] else pull["state"],
            title=pull["title"],
            opening=opening,
            labels=frozenset(label["name"].lower() for label in pull["labels"]),
            head=pull["head"]["sha"],
            base=pull["base"]["ref"],
            base_sha=pull["base"]["sha"],
            draft=bool(pull.get("draft")),
            default_branch=(pull["base"].get("repo") or {}).get("default_branch", ""),
        )


def read_statuses(client: Client, repository: str, sha: str) -> dict[str, Status]:
    with expected_shape():
        return {
            status["context"]: Status(status["state"], status["description"] or "", status["target_url"] or "")
            for status in client.pages(route(repository, "commits", sha, "status"), "statuses")
        }


def read_committers(client: Client, repository: str, number: int) -> dict[str, str | None]:
    """The account that committed each of a pull request's first 250 commits, where GitHub knows the address."""
    with expected_shape():
        commits = client.pages(route(repository, "pulls", number, "commits"))
        return {commit["sha"]: login_of(commit["committer"]) for commit in commits}


def read_status_times(client: Client, repository: str, sha: str, context: str, login: str) -> list[int]:
    """Each time at which this account has set that status. GitHub keeps them all, and lets nobody change one."""
    with expected_shape():
        statuses = client.pages(route(repository, "commits", sha, "statuses"))
        return [
            seconds(s["created_at"]) for s in statuses if (s["context"], login_of(s["creator"])) == (context, login)
        ]


def _with_pull_fields(client: Client, thread: Thread, repository: Json) -> Thread:
    node = repository["thread"]
    head = repository["head"]
    if head and head["oid"] == node["headRefOid"]:
        statuses = _statuses(head)
    else:  # refs/pull lags behind a push
        statuses = read_statuses(client, thread.repository, node["headRefOid"])
    neighbours = repository["neighbours"]
    queued = (node.get("mergeQueueEntry") or {}).get("headCommit")
    queue = (node.get("mergeQueue") or {}).get("configuration") or {}
    requests = node["reviewRequests"]["nodes"]
    return replace(
        thread,
        head=node["headRefOid"],
        head_ref=node["headRefName"],
        base=node["baseRefName"],
        base_tip=node["baseRef"]["target"]["oid"] if node["baseRef"] else None,
        base_sha=node["baseRefOid"],
        merge_commit=(node["mergeCommit"] or {}).get("oid"),
        draft=node["isDraft"],
        reviewers=frozenset(filter(None, (login_of(request["requestedReviewer"]) for request in requests if request))),
        statuses=statuses,
        neighbours={n["number"]: n["headRefOid"] for n in neighbours["nodes"] if n["number"] != thread.number},
        more_neighbours=neighbours["pageInfo"]["hasNextPage"],
        has_merge_queue=node.get("isMergeQueueEnabled", False),
        in_merge_queue=node.get("isInMergeQueue", False),
        queue_rewrites=queue.get("mergeMethod") in ("SQUASH", "REBASE"),
        queue_head=queued["oid"] if queued else None,
        queue_statuses=_statuses(queued) if queued else {},
        headlines=tuple(entry["commit"]["messageHeadline"] for entry in node.get("headlines", {}).get("nodes", ())),
    )


def _statuses(commit: Json) -> dict[str, Status]:
    return {
        status["context"]: Status(
            "pending" if status["state"] == "EXPECTED" else status["state"].lower(),
            status["description"] or "",
            status["targetUrl"] or "",
        )
        for status in (commit["status"] or {}).get("contexts", [])
    }


def _all(client: Client, node: Json, field: str) -> list[Json]:
    page = node[field]
    items: list[Json] = list(page["nodes"])
    while page["pageInfo"]["hasNextPage"]:
        page = client.graphql(
            query(f"More_{field}"), MAY_BE_HIDDEN, id=node["id"], after=page["pageInfo"]["endCursor"]
        )["node"][field]
        items += page["nodes"]
    return [item for item in items if item]


def _post(kind: Literal["body", "comment", "review", "inline"], node: Json, me: str, **more: Any) -> Post:
    author = login_of(node["author"])
    return Post(
        kind,
        node["id"],
        int(node.get("fullDatabaseId") or 0),
        author,
        node["body"] or "",
        more.pop("at", None) or seconds(node["createdAt"]),
        mine=author == me,
        by_bot=_is_bot(author, me),
        edited_at=seconds(node["lastEditedAt"]) if node["lastEditedAt"] else None,
        tampered=bool(node["lastEditedAt"]) and login_of(node["editor"]) != author,
        reactions=frozenset(g["content"] for g in node.get("reactionGroups") or [] if g["viewerHasReacted"]),
        editor=login_of(node["editor"]),
        **more,
    )


def _review(node: Json, me: str) -> list[Post]:
    if not node["submittedAt"]:
        return []
    shared = {"at": seconds(node["submittedAt"]), "commit": (node["commit"] or {}).get("oid")}
    inline = [_post("inline", comment, me, **shared) for comment in node["comments"]["nodes"]]
    return [replace(post, review_state="DISMISSED") if node["state"] == "DISMISSED" else post for post in inline] + [
        _post("review", node, me, review_state=node["state"], **shared)
    ]


def _event(node: Json, me: str) -> Event:
    actor = login_of(node["actor"])
    person = login_of(node.get("assignee") or node.get("requestedReviewer"))
    subject = node["label"]["name"].lower() if node.get("label") else person or ""
    return Event(
        node["__typename"].removesuffix("Event"),
        actor,
        seconds(node["createdAt"]),
        subject,
        _is_bot(actor, me),
        actor == me,
        *((node.get(side) or {}).get("oid") for side in ("beforeCommit", "afterCommit")),
    )


def _is_bot(login: str | None, me: str) -> bool:
    return login == me or (login or "").endswith("[bot]")
