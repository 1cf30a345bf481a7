"""Refusals and odd answers of the real GitHub's."""

import pytest

from bot.base.names import HOLD, READY_STATUS
from bot.github.read import login_of
from bot.server.jobs.events import jobs_for
from bot.server.visit.gather import Gatherer
from tests.fake.graph import Graph
from tests.repos import module
from tests.world import CARRY

NO_LABELS = {"status": 403, "message": "You do not have permission to create labels on this repository."}


@pytest.fixture
def pull(world):
    world.fork.land(("Owners", {"OWNERS": "approvers: [maintainer]\n"}))
    world.configure(features=["approve", "ci"])
    return world.visited(world.pick(1))


def test_a_hold_stands_without_its_label(world, hub, pull):
    world.say(pull, "maintainer", "/approve\n/lgtm")
    hub.fail("POST .*/labels", **NO_LABELS)
    world.say(pull, "passerby", "/hold")
    world.say(pull, "contributor", "/unhold")
    assert pull.status(READY_STATUS) == "pending"
    assert pull.said("`Issues`")
    world.say(pull, "passerby", "/unhold")
    assert pull.status(READY_STATUS) == "success"
    world.say(pull, "passerby", "/hold")
    hub.faults.clear()
    world.visit(pull)
    assert HOLD in pull.labels
    pull.unlabel("maintainer", HOLD)
    world.visit(pull)
    assert pull.status(READY_STATUS) == "success"


def test_the_gate_does_not_open_over_a_refused_label(world, hub, pull):
    hub.fail("POST .*/labels", **NO_LABELS)
    world.say(pull, "maintainer", "/approve\n/lgtm")
    assert pull.description(READY_STATUS) == "Waiting: GitHub did not take a label"
    hub.faults.clear()
    world.visit(pull)
    assert pull.status(READY_STATUS) == "success"


@pytest.mark.parametrize("lost", ["database", "comment"])
def test_a_command_is_obeyed_once_although_reactions_do_not_show(world, hub, pull, lost, monkeypatch):
    hub.shows_reactions = False
    world.fork.set_status(pull.head, "ci/unit", "failure")
    world.say(pull, "maintainer", "/retest")
    if lost == "database":
        monkeypatch.setattr(world.store, "reactions", lambda _: set())
    else:
        pull.comments = [comment for comment in pull.comments if comment not in pull.bot_comments]
    world.visit(pull)
    assert len(world.fork.dispatches) == 1


def test_a_nameless_run_that_failed_without_a_failed_job_is_rerun_whole(world, hub, pull, monkeypatch):
    run = pull.run(None, jobs={"a": "success", "b": "success"})
    monkeypatch.setattr(type(run), "conclusion", "failure")
    world.say(pull, "maintainer", "/retest")
    assert run.reruns == [["a", "b"]]


def test_merging_a_workflow_names_its_permission(world, hub, pull):
    world.configure(features=["approve", "merge"], merge={"allow_no_checks": True})
    changed = world.visited((CARRY[0], {".github/workflows/ci.yaml": "on: push\n"}))
    hub.fail("PUT .*/merge", 403, message="refusing to allow a GitHub App to update it without `workflows` permission")
    world.say(changed, "maintainer", "/approve\n/lgtm")
    assert changed.said("`Workflows`")


def test_a_merge_without_a_named_commit_is_found_in_the_history(world, hub, monkeypatch):
    pick, thread = world.pick(1), Graph.thread
    monkeypatch.setattr(Graph, "thread", lambda self, issue: thread(self, issue) | {"mergeCommit": None})
    assert world.visited(pick).status() == "success"


def test_a_mannequin_is_nobody():
    assert login_of({"__typename": "Mannequin", "login": "maintainer"}) is None


def test_a_release_note_added_after_the_merge_is_noticed(world):
    world.configure(features=["release-note"])
    pull = world.visited(world.pick(1))
    world.upstream.issues[1].edit("```release-note\nFaster.\n```")
    world.sweep()
    assert "release-note" in pull.labels


def test_the_default_branch_counts_whatever_its_name(world):
    world.fork.set_branch("develop", world.branch((CARRY[0], module("developed"))))
    world.fork.default_branch, runtime = "develop", world.runtime()
    with Gatherer(runtime, "acme/widgets", runtime.config().repositories["acme/widgets"]) as gatherer:
        gatherer.facts(gatherer.thread(world.open(CARRY).number))
        assert world.fork.tip("develop") in gatherer.sources.fork_branch_tips()


def test_events_of_a_renamed_fork_are_logged(world, caplog):
    jobs_for("push", {"repository": {"full_name": "acme/renamed"}}, world.runtime().config(), None)
    assert "acme/renamed" in caplog.text


def test_an_oversized_message_gets_a_status_that_names_the_limit(world):
    pull = world.open((f"{CARRY[0]}\n\n{'x' * (1 << 20)}", CARRY[1]))
    assert not world.visit(pull).unfinished
    assert pull.status() == "error"
    assert "limit of 1 MB" in pull.description()
