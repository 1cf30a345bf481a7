"""Answers of GitHub's that the fake does not give. `responses` intercepts them before any socket opens."""

import re
import time

import pytest
import responses

from bot.base.errors import Paused, Unavailable
from bot.github.apply import Writer
from bot.github.auth import GitHub
from bot.github.limits import Limits
from bot.github.lookup import GitHubLookup
from bot.github.writes import Write
from bot.project.config.environment import Settings

SERVER = "http://127.0.0.1:9"


@pytest.fixture
def client():
    return GitHub(Settings(github_token="token", github_server_url=SERVER)).client("a/b")


@responses.activate
@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        ({"status": 403, "headers": {"Retry-After": "7"}}, 7),
        ({"status": 429}, 60),
        ({"status": 403, "json": {"message": "You have exceeded a secondary rate limit."}}, 60),
        ({"json": {"errors": [{"type": "RATE_LIMIT"}]}}, 60),
    ],
)
def test_a_rate_limit_stops_further_requests(client, answer, seconds):
    route = responses.post(f"{SERVER}/api/graphql", **answer)
    for _ in range(2):
        with pytest.raises(Paused) as caught:
            client.graphql("{ viewer { login } }")
        assert seconds - 5 < caught.value.seconds <= seconds
    assert route.call_count == 1


def test_a_spent_quota_pauses_until_it_is_reset():
    with pytest.raises(Paused) as caught:
        Limits().observe({"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 900)}, True)
    assert 890 < caught.value.seconds <= 900


def test_writes_go_out_as_a_burst_and_then_wait():
    limits = Limits()
    limits.reserve_writes(30, per_minute=80, begun=False)
    limits.reserve_writes(1, per_minute=80, begun=True)
    with pytest.raises(Paused):
        limits.reserve_writes(1, per_minute=80, begun=False)


@responses.activate
def test_a_write_follows_a_rename_and_is_never_repeated(client):
    responses.post(f"{SERVER}/api/v3/old", status=307, headers={"Location": f"{SERVER}/api/v3/new"})
    moved = responses.post(f"{SERVER}/api/v3/new", status=502)
    with pytest.raises(Unavailable):
        client.request("POST", "/old", {})
    assert moved.call_count == 1


@responses.activate
@pytest.mark.parametrize(
    "answer",
    [
        {"body": "<html>Sign in</html>"},
        {"json": {"data": {"repository": {"n1": None}}}},
        {"json": {"data": {"repository": {"n1": {"__typename": "PullRequest"}}}}},
        {
            "json": {
                "data": {"repository": {"n1": None}},
                "errors": [{"type": "INTERNAL", "path": ["repository", "n1"]}],
            }
        },
        {"json": {"data": {"repository": None}, "errors": [{"type": "NOT_FOUND", "path": ["repository"]}]}},
    ],
)
def test_an_odd_answer_is_unknown_and_never_absent(client, answer):
    responses.post(f"{SERVER}/api/graphql", **answer)
    assert GitHubLookup(client, client).pulls("up/stream", [1])[1].state == "unknown"


@pytest.mark.parametrize(
    ("message", "forbidden"), [("Resource not accessible by integration", True), ("Issue is locked", False)]
)
@pytest.mark.parametrize("send", [Writer.act, lambda writer, write: writer.apply([[write]])])
def test_only_a_missing_permission_is_blamed_on_one(client, send, message, forbidden):
    writer = Writer(client, "a/b", lambda: 1000, dry_run=False)
    with responses.RequestsMock() as mock:
        mock.post(re.compile(".*/comments"), status=403, json={"message": message})
        send(writer, Write("post it", "POST", ("issues", 1, "comments"), {}))
    assert bool(writer.forbidden) is forbidden
    assert writer.refused == ([] if forbidden else [("post it", message)])
