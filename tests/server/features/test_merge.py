import pytest

from bot.base.names import READY_STATUS
from bot.server.jobs.job import PATIENT_ATTEMPTS, Job


@pytest.fixture
def pull(world):
    world.fork.land(("Owners", {"OWNERS": "approvers: [maintainer]\n"}))
    world.configure(features=["approve", "merge"], ci={"optional": ["tide"]})
    pull = world.visited(world.pick(1))
    world.say(pull, "maintainer", "/approve\n/lgtm")
    assert (pull.status(READY_STATUS), pull.state) == ("success", "open"), "it merged without any check"
    return pull


def test_waits_for_every_required_check(world, pull):
    world.fork.set_status(pull.head, "tide", "pending")
    pull.run("lint", "success")
    unit = pull.run("unit", held=True)
    for step in (lambda: None, lambda: unit.restart(["unit"]), lambda: unit.finish("failure")):
        step()
        world.visit(pull)
        assert pull.state == "open"
    pull.run("unit", "success")
    world.sweep()
    assert world.fork.git("rev-parse", "main^2") == pull.head


def test_a_hold_that_arrives_during_the_job_stops_it(world, hub, pull):
    pull.run("unit", "success")

    def interrupt(call):
        if call.path.endswith("check-runs"):
            hub.chaos = None
            pull.comment("passerby", "/hold")

    hub.chaos = interrupt
    assert world.visit(pull).unfinished
    assert pull.state == "open"


def test_a_passing_refusal_is_tried_again_without_a_word(world, hub, pull):
    pull.run("unit", "success")
    hub.fail("PUT .*/merge", 405, times=1)
    assert world.visit(pull).unfinished
    assert not pull.said("would not let me")
    world.visit(pull)
    assert pull.state == "merged"


def test_a_lasting_refusal_is_shown_and_not_retried(world, hub, pull):
    pull.run("unit", "success")
    hub.fail("PUT .*/merge", 405)
    world.do(Job(kind="thread", repository="acme/widgets", number=pull.number, failures=PATIENT_ATTEMPTS))
    assert len(pull.said("would not let me `merge it`")) == 1
    assert world.sweep() in ([], [pull.number])
    assert world.sweep() == []


def test_the_merge_queue_is_entered_reported_to_and_left(world, pull):
    world.fork.merge_queue = True
    pull.run("unit", "success")
    world.visit(pull)
    assert pull.queued
    assert pull.state == "open"
    world.sweep()  # as if the merge_group delivery had been lost
    assert [status["state"] for status in world.fork.statuses["a" * 40].values()] == ["success"] * 2
    for command, queued in (("/hold", False), ("/unhold", True)):
        world.say(pull, "maintainer", command)
        assert pull.queued == queued
    pull.queued = False
    pull.record("RemovedFromMergeQueue", "github-merge-queue[bot]")
    world.visit(pull)
    assert not pull.queued
    assert pull.said("removed from the merge queue")
    world.say(pull, "maintainer", "/lgtm")
    assert pull.queued


def test_the_lowest_pull_request_of_a_stack_is_merged_by_the_call_for_stacks(world, pull):
    pull.is_stacked = True
    pull.run("unit", "success")
    world.visit(pull)
    assert pull.state == "merged"


def test_a_pull_request_further_up_a_stack_does_not_take_those_below_it_along(world, pull):
    world.fork.set_branch("topic", world.fork.tip())
    upper = world.visited(world.pick(2), base="topic")
    upper.is_stacked = True
    upper.run("unit", "success")
    world.say(upper, "maintainer", "/approve\n/lgtm")
    assert upper.state == "open"
    assert upper.said("stacked")


def test_a_token_that_may_not_read_checks_still_validates_and_never_merges(world, hub, pull):
    hub.denied.add("Checks")
    pull.run("unit", "success")
    other = world.open(world.pick(2))
    world.sweep()
    assert (pull.state, other.status()) == ("open", "success")
