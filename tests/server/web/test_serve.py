"""The real server, as a process."""

import json
import signal
from urllib.parse import urlencode

import pytest

from bot.base.names import VALIDATED
from tests.repos import module
from tests.world import CARRY, eventually


@pytest.mark.parametrize("credentials", ["env", "app_env"])
def test_a_contributor_is_led_to_a_valid_pull_request(world, hub, credentials):
    world.credentials, world.fork.private = getattr(hub, credentials), True
    subject, files = world.pick(7)
    server = world.serve()
    world.settle()
    pull = world.open(("UPSTREAM: #7 Add part 7", files))
    world.settle()
    assert pull.status() == "failure"
    assert pull.said(subject)
    pull.push(world.branch((subject, files)))
    world.settle()
    assert pull.status() == "success"
    assert pull.labels == {VALIDATED}
    assert len(pull.bot_comments) == 1
    assert 'backport_bot_deliveries_total{result="stored"} 2.0' in server.get("/metrics")[1], "own writes made work"

    writes = len(hub.writes)
    for event, payload in list(hub.deliveries):
        hub.deliver(event, payload)
    world.settle()
    assert len(hub.writes) == writes

    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(40) == 0
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    assert any(line.get("pull_request") == pull.number and line.get("delivery") for line in lines)
    stored = b"".join(path.read_bytes() for path in (server.log, *(world.folder / "data").rglob("*")) if path.is_file())
    assert not [secret for secret in (hub.token, hub.secret, *hub.minted) if secret.encode() in stored]


def test_what_the_hook_takes_and_refuses(world, hub):
    pull = world.open(CARRY)
    port = world.serve().port
    world.settle()
    body = json.dumps(hub.deliveries[0][1])
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    answers = [
        hub.post_hook(port, "pull_request", body.encode(), {"X-Hub-Signature-256": ""}),
        hub.post_hook(port, "pull_request", body.encode(), {"X-Hub-Signature-256": "sha256=\xe9"}),
        hub.post_hook(port, "pull_request", b"{not json"),
        hub.post_hook(port, "pull_request", b"[]"),
        hub.post_hook(port, "pull_request", b"", {"Content-Length": str(26 << 20)}),
        hub.post_hook(port, "ping", b'{"zen": "%s"}' % (b"x" * (24 << 20))),
        hub.post_hook(port, "pull_request", urlencode({"payload": body}).encode(), form),
    ]
    assert answers == [401, 401, 400, 400, 413, 200, 202]
    assert pull.status() == "pending"


def test_a_failure_heals_by_itself_and_doubles_nothing(world, hub):
    pick = world.pick(1)
    world.serve()
    world.settle()
    hub.fail("Cited", times=1)
    hub.fail("POST .*/comments", times=1, after_effect=True)
    pull = world.open(pick)
    eventually(lambda: pull.status() == "success")
    assert len(pull.bot_comments) == 1


def test_other_repositories_get_one_answer_and_only_when_asked(world, hub):
    other = hub.create("acme/gadgets", world.upstream, hooks=True)
    world.serve()
    pull = other.open_pull(other.stack(other.tip(), ("Anything", module("x"))))
    pull.comment("contributor", "/retest")
    world.settle()
    assert not hub.writes
    for _ in range(2):
        pull.comment("contributor", "/validate-backports")
        world.settle()
    assert len(pull.said("acme/gadgets")) == 1
    assert not pull.labels


def test_set_up_mistakes_get_a_cause_and_a_command(world):
    def complaint(*flags, **env):
        done = world.run("serve", "--config", world.config, "--data-dir", world.folder / "data", *flags, env=env)
        assert done.returncode == 2, done.stderr
        assert done.stderr.count("\n") == 2, done.stderr
        return done.stderr

    assert "GITHUB_WEBHOOK_SECRET" in complaint(GITHUB_WEBHOOK_SECRET="")
    assert "GITHUB_TOKEN" in complaint(GITHUB_TOKEN="")
    assert "not an RSA private key" in complaint(GITHUB_APP_ID="1", GITHUB_APP_PRIVATE_KEY_FILE=str(world.config))
    assert "hunter2" not in complaint(BACKPORT_BOT_DATABASE_URL="mysql://bot:hunter2@127.0.0.1/bot")
    port = world.serve(data="other").port
    assert "already in use" in complaint("--port", port)
    assert "another server" in complaint("--data-dir", world.folder / "other")
