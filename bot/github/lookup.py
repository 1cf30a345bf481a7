"""Asking GitHub what became of upstream's pull requests."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from bot.base.errors import BotError, Refused, Unavailable
from bot.base.names import LARGEST_NUMBER
from bot.github.client import PAGE, Client, Json, expected_shape, owner_and_name, route
from bot.project.upstream.model import PullState, UpstreamPull

T = TypeVar("T")

_PULLS = """
query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { %s } }
fragment Cited on IssueOrPullRequest {
  __typename
  ... on PullRequest { state title body baseRefName headRefOid mergeCommit { oid } commits { totalCount } }
}
"""
_MERGED_BY = """
query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { %s } }
fragment Merged on Commit { associatedPullRequests(first: 5) { nodes { number merged repository { nameWithOwner } } } }
"""
_STATES: dict[str, PullState] = {"MERGED": "merged", "OPEN": "open", "CLOSED": "closed"}


class GitHubLookup:
    def __init__(self, client: Client, anonymous: Client) -> None:
        self._client = client
        self._anonymous = anonymous

    def pulls(self, repository: str, numbers: Collection[int]) -> dict[int, UpstreamPull]:
        """Every number gets an answer, if only `unknown`."""
        possible = sorted(number for number in numbers if 0 < number <= LARGEST_NUMBER)
        found = {number: UpstreamPull(number, "absent") for number in set(numbers).difference(possible)}
        batches = [possible[start : start + PAGE] for start in range(0, len(possible), PAGE)]
        with ThreadPoolExecutor(4) as pool:
            for pulls in pool.map(lambda batch: self._batch(repository, batch), batches):
                found |= {pull.number: pull for pull in pulls}
        return found

    def merged_by(self, repository: str, shas: Collection[str]) -> dict[str, int]:
        return self._either(
            lambda client: _merged_by_graphql(client, repository, shas),
            lambda client: _merged_by_rest(client, repository, shas),
        )

    def is_public(self, repository: str) -> bool:
        def ask(client: Client) -> bool:
            return client.get(route(repository)).get("private") is False

        return self._either(ask, ask)

    def _batch(self, repository: str, numbers: list[int]) -> list[UpstreamPull]:
        try:
            return self._either(
                lambda client: _pulls_by_graphql(client, repository, numbers),
                lambda client: _pulls_by_rest(client, repository, numbers),
            )
        except BotError as error:
            return [UpstreamPull(number, "unknown", problem=str(error)) for number in numbers]

    def _either(self, by_graphql: Callable[[Client], T], by_rest: Callable[[Client], T]) -> T:
        with expected_shape():
            if not self._client.token():
                return by_rest(self._client)
            try:
                return by_graphql(self._client)
            except Refused as error:
                if error.status != 403:
                    raise
            # An upstream's IP allow list can refuse a token what it shows to anybody.
            return by_rest(self._anonymous)


def _pulls_by_graphql(client: Client, repository: str, numbers: list[int]) -> list[UpstreamPull]:
    fields = " ".join(f"n{number}: issueOrPullRequest(number: {number}) {{ ...Cited }}" for number in numbers)
    data, errors = client.graphql_partial(_PULLS % fields, owner_and_name(repository))
    if not data.get("repository"):
        if any(error.get("type") == "FORBIDDEN" for error in errors):
            raise Refused(f"GitHub refuses these credentials access to {repository}", 403)
        if any(error.get("type") == "NOT_FOUND" for error in errors):
            raise _unreadable(repository)
        raise Unavailable(f"GitHub gave no answer about {repository}: {errors[0].get('message') if errors else ''}")
    failures = {error["path"][1]: error for error in errors if len(error.get("path") or ()) > 1}

    def read(number: int) -> UpstreamPull:
        node = data["repository"].get(f"n{number}")
        failure = failures.get(f"n{number}")
        if not node and failure and failure.get("type") == "NOT_FOUND" and len(failure["path"]) == 2:
            return UpstreamPull(number, "absent")
        if failure or not node:
            said = (failure or {}).get("message", "nothing")
            return UpstreamPull(number, "unknown", problem=f"the lookup of {number} failed: GitHub said {said}")
        if node["__typename"] != "PullRequest":
            return UpstreamPull(number, "issue")
        return UpstreamPull(
            number,
            _STATES[node["state"]],
            node["title"],
            node["body"] or "",
            node["baseRefName"],
            (node["mergeCommit"] or {}).get("oid") if node["state"] == "MERGED" else None,
            node["headRefOid"],
            node["commits"]["totalCount"],
        )

    pulls = [read(number) for number in numbers]
    # GraphQL can leave out the commit of a merge, which REST may still name.
    vague = [pull.number for pull in pulls if pull.state == "merged" and not pull.merge_commit]
    named = {pull.number: pull for pull in _pulls_by_rest(client, repository, vague)} if vague else {}
    return [named[pull.number] if pull.number in named and named[pull.number].merge_commit else pull for pull in pulls]


def _pulls_by_rest(client: Client, repository: str, numbers: list[int]) -> list[UpstreamPull]:
    def read(number: int) -> UpstreamPull:
        response = client.request("GET", route(repository, "pulls", number), tolerate=(404,))
        if response.status == 404:
            issue = client.request("GET", route(repository, "issues", number), tolerate=(404, 410))
            return UpstreamPull(number, "issue" if issue.status == 200 else "absent")
        pull: Json = response.data
        merged = pull["merged_at"] is not None
        return UpstreamPull(
            number,
            "merged" if merged else _STATES[pull["state"].upper()],
            pull["title"],
            pull["body"] or "",
            pull["base"]["ref"],
            # Before the merge, this field holds a test merge.
            pull["merge_commit_sha"] if merged else None,
            pull["head"]["sha"],
            pull["commits"],
        )

    with ThreadPoolExecutor(4) as pool:
        pulls = list(pool.map(read, numbers))
    # A repository that we may not see answers 404 for every number.
    all_absent = all(pull.state == "absent" for pull in pulls)
    if all_absent and client.request("GET", route(repository), tolerate=(404,)).status == 404:
        raise _unreadable(repository)
    return pulls


def _merged_by_graphql(client: Client, repository: str, shas: Collection[str]) -> dict[str, int]:
    fields = " ".join(f'c{sha}: object(oid: "{sha}") {{ ...Merged }}' for sha in shas)
    commits = client.graphql(_MERGED_BY % fields, **owner_and_name(repository))["repository"]
    return {
        sha: pull["number"]
        for sha in shas
        if commits[f"c{sha}"]
        for pull in reversed(commits[f"c{sha}"]["associatedPullRequests"]["nodes"])
        if pull["merged"] and pull["repository"]["nameWithOwner"].lower() == repository
    }


def _merged_by_rest(client: Client, repository: str, shas: Collection[str]) -> dict[str, int]:
    return {
        sha: pull["number"]
        for sha in shas
        for pull in reversed(client.get(route(repository, "commits", sha, "pulls")))
        if pull["merged_at"]
    }


def _unreadable(repository: str) -> BotError:
    return Unavailable(f"{repository} does not exist, or these credentials cannot read it")
