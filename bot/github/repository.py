"""Single reads of a repository, and of who the bot is."""

import base64
from collections.abc import Callable

from bot.base.errors import Refused
from bot.github.client import Client, Json, expected_shape, route


def read_repository(client: Client, repository: str) -> Json:
    return dict(client.get(route(repository)))


def read_installation(app: Client, repository: str) -> Json:
    return dict(app.get(route(repository, "installation")))


def read_app_name(app: Client) -> str:
    return str(app.get("/app")["slug"])


def read_own_login(client: Client) -> str:
    return str(client.graphql("query { viewer { login } }")["viewer"]["login"])


def read_content(client: Client, repository: str, branch: str, path: str) -> bytes | None:
    try:
        with expected_shape():
            return base64.b64decode(client.get(route(repository, "contents", *path.split("/")), ref=branch)["content"])
    except Refused:
        return None


def find_pull_from(client: Client, repository: str, branch: str, copy: str = "") -> Json | None:
    """The newest pull request from a branch, open or not. The branch is the repository's own, or its fork `copy`'s."""
    source = copy or repository
    pulls = client.get(route(repository, "pulls"), head=f"{source.partition('/')[0]}:{branch}", state="all")

    def is_from_there(pull: Json) -> bool:
        """One organisation can own a repository and a fork of it. A fork that was deleted has no name."""
        name = (pull["head"]["repo"] or {}).get("full_name", "").lower()
        return bool(pull["head"]["ref"] == branch and name == (copy or pull["base"]["repo"]["full_name"].lower()))

    return max(filter(is_from_there, pulls), key=lambda pull: pull["number"], default=None)


def find_own_issue(client: Client, repository: str, login: str, is_it: Callable[[str], bool]) -> int | None:
    """The oldest issue of the bot's with such a description, open or not."""
    with expected_shape():
        issues = client.pages(route(repository, "issues"), creator=login, state="all", direction="asc")
        own = (
            issue for issue in issues if "pull_request" not in issue and issue["user"]["login"].lower() == login.lower()
        )
        return next((int(issue["number"]) for issue in own if is_it(issue["body"] or "")), None)


def may_create_labels(client: Client, repository: str) -> bool:
    """Finds out by asking for a label without a name. GitHub creates nothing, and checks permission first."""
    return client.request("POST", route(repository, "labels"), {"name": ""}, tolerate=(403, 404, 422)).status == 422
