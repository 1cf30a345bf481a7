"""Every feature at once, on the real server, driven by deliveries alone."""

import pytest

from bot.base.names import READY_STATUS, UNVALIDATED, VALIDATED
from tests.repos import code
from tests.world import eventually

FEATURES = ["approve", "ci", "needs-rebase", "lifecycle", "release-note", "cherry-pick", "merge"]
NO_NOTE = "```release-note\nNONE\n```"


@pytest.fixture
def world(world, hub):
    world.credentials = hub.app_env
    world.fork.land(("UPSTREAM: <carry>: Owners", {"OWNERS": "approvers: [maintainer]\n"}))
    world.fork.set_branch("release-1", world.fork.tip())
    world.configure(features=FEATURES)
    return world


def test_a_pull_request_that_is_abandoned(world, hub):
    subject, files = world.pick(7)
    hub.tick(-3600)  # so that it is an hour old when ageing is sped up below
    world.serve()
    pull = world.open(("UPSTREAM #7 Add part 7", files), body=NO_NOTE)
    world.settle()
    assert pull.status() == "failure"
    assert pull.labels == {UNVALIDATED, "needs-ok-to-test", "release-note-none"}

    pull.push(world.branch((subject, files), at=hub.now()))
    unit = pull.run("unit", held=True)
    world.settle()
    assert VALIDATED in pull.labels
    assert unit.held

    pull.comment("maintainer", "/ok-to-test")
    world.settle()
    assert not unit.held
    unit.finish("failure")
    world.settle()
    assert pull.said("/test unit")
    pull.comment("contributor", "/retest")
    world.settle()
    unit.finish("success")
    world.settle()
    assert len(unit.reruns) == 1
    assert not pull.said("/test unit")

    world.fork.land(("UPSTREAM: <carry>: Clash", {"pkg/part7.py": code("clash")}))
    world.settle()
    assert "needs-rebase" in pull.labels

    minute = dict.fromkeys(("stale_days", "rotten_days", "close_days"), 1 / 1440)
    world.configure({"sweep_seconds": 1}, features=FEATURES, lifecycle=minute)
    eventually(lambda: pull.said("/reopen") and pull.state == "closed")
    ageing = [subject for kind, _, _, subject in pull.events if kind == "Labeled" and "lifecycle" in subject]
    assert ageing == ["lifecycle/stale", "lifecycle/rotten"]
    assert pull.state == "closed"
    purposes = [comment.body.rpartition("backport-bot:v1 ")[2].split()[0] for comment in pull.bot_comments]
    assert sorted(purposes) == ["greeting", "lifecycle", "notice", "rebase", "report"]


def test_a_pull_request_that_merges_and_is_copied(world):
    pick = world.pick(7)
    world.serve()
    pull = world.open(pick, body=NO_NOTE)
    unit = pull.run("unit", held=True)
    world.settle()
    pull.comment("maintainer", "/ok-to-test\n/approve\n/lgtm\n/cherry-pick release-1")
    world.settle()
    assert pull.status(READY_STATUS) == "success"
    assert pull.state == "open"
    unit.finish("success")
    eventually(lambda: len(world.fork.pulls) == 2 and world.fork.pulls[1].status() == "success")
    assert pull.state == "merged"
    assert world.fork.pulls[1].base == "release-1"
