"""Reading the pull requests and milestones that matter when the bot opens a pull request."""

from collections import defaultdict
from itertools import islice

from bot.github.client import Client, Json, expected_shape, route
from bot.github.listing import walk
from bot.github.read import login_of, seconds
from bot.tasks.pick.copies import OpenPull
from bot.threads.proposals import Pull

_MOST_MILESTONES = 300
# Into one branch. Each must be fetched and looked at, so only those with the latest activity are.
MOST_OPEN_PULLS = 200


def pull_from(data: Json) -> Pull:
    with expected_shape():
        return Pull(
            data["number"],
            data["node_id"],
            "merged" if data["merged_at"] else data["state"],
            data["head"]["sha"],
            data["head"]["ref"],
            data["base"]["ref"],
            data["body"] or "",
            data["html_url"],
            seconds(data["closed_at"]) if data["closed_at"] else 0,
            bool(data["assignees"]),
            tuple(label["name"] for label in data["labels"]),
            (data["milestone"]["number"], data["milestone"]["title"]) if data.get("milestone") else None,
            data.get("merge_commit_sha") if data["merged_at"] else None,
            data["title"],
            bool(data.get("draft")),
        )


def read_pull(client: Client, repository: str, number: int) -> Pull | None:
    """The pull request, or None if it has been deleted, as spam is."""
    response = client.request("GET", route(repository, "pulls", number), tolerate=(404, 410))
    return pull_from(response.data) if response.status == 200 else None


def read_open_pulls(client: Client, repository: str) -> dict[str, list[OpenPull]]:
    """The open pull requests, by their base branch."""
    found: dict[str, list[OpenPull]] = defaultdict(list)
    with expected_shape():
        for node in walk(client, "OpenBackports", repository):
            base = node["baseRefName"]
            author = login_of(node["author"])
            is_own = not node["isCrossRepository"]
            found[base].append(OpenPull(node["number"], base, node["headRefOid"], author, is_own))
    return {base: pulls[:MOST_OPEN_PULLS] for base, pulls in found.items()}


def read_milestones(client: Client, repository: str) -> list[tuple[int, str]]:
    """The number and title of each open one."""
    with expected_shape():
        pages = client.pages(route(repository, "milestones"), state="open")
        return [(milestone["number"], milestone["title"]) for milestone in islice(pages, _MOST_MILESTONES)]
