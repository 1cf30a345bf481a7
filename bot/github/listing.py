"""Listing a repository's pull requests."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from bot.github.client import Client, Json, expected_shape, owner_and_name
from bot.github.queries import query
from bot.github.read import MAY_BE_HIDDEN, fingerprint_of, seconds


@dataclass(frozen=True)
class Head:
    number: int
    sha: str
    base: str


def open_heads(client: Client, repository: str) -> list[Head]:
    with expected_shape():
        return [Head(n["number"], n["headRefOid"], n["baseRefName"]) for n in walk(client, "Heads", repository)]


def open_fingerprints(client: Client, repository: str, *, checks: bool) -> dict[int, str]:
    with expected_shape():
        return {node["number"]: fingerprint_of(node) for node in walk(client, "OpenPulls", repository, checks=checks)}


def fingerprints_since(
    client: Client, repository: str, which: Literal["ClosedPulls", "OpenIssues"], since: float
) -> dict[int, str]:
    with expected_shape():
        recent = takewhile(lambda node: seconds(node["updatedAt"]) >= since, walk(client, which, repository))
        return {node["number"]: fingerprint_of(node) for node in recent}


def walk(client: Client, name: str, repository: str, **variables: object) -> Iterator[Json]:
    after = None
    while True:
        data = client.graphql(query(name), MAY_BE_HIDDEN, **owner_and_name(repository), after=after, **variables)
        page = data["repository"]["list"]
        yield from filter(None, page["nodes"])
        if not page["pageInfo"]["hasNextPage"]:
            return
        after = page["pageInfo"]["endCursor"]
