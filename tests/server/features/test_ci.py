import pytest

from bot.base.errors import Unavailable
from tests.repos import module
from tests.world import CARRY


@pytest.fixture
def world(world, hub):
    hub.members.add("member")
    world.configure(features=["ci"], ci={"optional": ["flaky*"]})
    return world


def table(pull):
    return "".join(pull.said("these checks failed"))


def test_ok_to_test_can_release_held_runs_for_later_pushes_too(world):
    world.configure(features=["ci"], ci={"bind_ok_to_test": False})
    pull = world.open(CARRY)
    held = pull.run("unit", held=True)
    world.say(pull, "contributor", "/ok-to-test\n/test all")
    world.say(pull, "member", "/test unit")
    assert held.held
    assert "needs-ok-to-test" in pull.labels
    assert pull.said("does not release it")
    world.say(pull, "member", "/ok-to-test")
    assert not held.held
    assert not held.reruns
    assert {"ok-to-test", "needs-ok-to-test"} & pull.labels == {"ok-to-test"}
    pull.push(world.branch(CARRY, (CARRY[0], module("more"))))
    later = pull.run("unit", held=True)
    world.visit(pull)
    assert not later.held
    assert len(pull.said("Thank you")) == 1


def test_ok_to_test_covers_one_head(world):
    pull = world.visited(CARRY)
    world.say(pull, "member", "/ok-to-test")
    assert "ok-to-test" in pull.labels
    pull.push(world.branch((CARRY[0], module("other"))))
    held = pull.run("unit", held=True)
    world.visit(pull)
    assert held.held
    assert {"ok-to-test", "needs-ok-to-test"} & pull.labels == {"needs-ok-to-test"}


@pytest.mark.parametrize(
    ("command", "unit", "flaky"),
    [
        ("/retest", [["a", "b"]], 1),
        ("/retest-required", [["a", "b"]], 0),
        ("/test a", [["a"]], 0),
        ("/test c-3.11 please", [["c (3.11)"]], 0),
        ("/test unit-tests\n/retest", [["a", "b", "c (3.11)"]], 1),
        ("/test all", [["a", "b", "c (3.11)"]], 1),
        ("/test ?", [], 0),
    ],
)
def test_what_each_command_reruns(world, command, unit, flaky):
    pull = world.open(CARRY, user="member")
    runs = (
        pull.run("Unit tests", jobs={"a": "failure", "b": "timed_out", "c (3.11)": "success"}),
        pull.run("flaky", "failure"),
    )
    world.say(pull, "passerby", command)
    assert runs[0].reruns == unit
    assert len(runs[1].reruns) == flaky
    assert bool(pull.said("`c-3.11`")) == (command == "/test ?")
    assert not pull.said("Thank you")


@pytest.mark.parametrize("fault", ["rerun-failed-jobs", "THUMBS_UP"])
def test_a_rerun_is_not_repeated_after_a_failure_halfway(world, hub, fault):
    pull = world.visited(CARRY, user="member")
    run = pull.run("unit", "failure")
    pull.comment("member", "/retest")
    hub.fail(fault, times=1, after_effect=fault != "THUMBS_UP")
    with pytest.raises(Unavailable):
        world.visit(pull)
    run.finish("failure")
    world.visit(pull)
    assert len(run.reruns) == 1


def test_the_table_follows_every_kind_of_check_on_the_current_head(world):
    pull = world.open(CARRY, user="member")
    run = pull.run("build", "failure")
    world.fork.set_status(pull.head, "ci/prow/unit", "failure", target_url="https://ci.example/1) @x")
    world.fork.set_status(pull.head, "ci/prow/slow", "pending")
    world.fork.set_check(pull.head, "scan | deep", "failure")
    world.visit(pull)
    assert all(f"`/test {name}`" in table(pull) for name in ("build", "unit", "scan-deep"))
    assert "slow" not in table(pull)
    assert "(https://ci.example/1%29%20%40x)" in table(pull)

    world.say(pull, "member", "/retest")
    [dispatch] = world.fork.dispatches
    assert dispatch["client_payload"]["checks"] == ["scan | deep", "ci/prow/unit"]
    assert pull.said("repository_dispatch")
    world.fork.set_status(pull.head, "ci/prow/unit", "pending")
    world.visit(pull)
    assert table(pull).count("running again") == 2
    assert len(world.fork.dispatches) == 1

    run.finish("success")
    world.sweep()
    assert "build" not in table(pull)
    pull.push(world.branch((CARRY[0], module("other"))))
    world.visit(pull)
    assert not table(pull)


def test_a_missing_permission_is_named_once_and_not_retried(world, hub):
    hub.denied.add("Actions")
    pull = world.visited(CARRY, user="member")
    pull.run("unit", "failure")
    for _ in range(2):
        world.say(pull, "member", "/retest")
    hub.calls.clear()
    assert not world.visit(pull).unfinished
    assert not hub.writes
    assert len(pull.said("`Actions`")) == 1


def test_a_command_in_a_review_acts_once_without_the_record(world):
    pull = world.visited(CARRY, user="member")
    world.fork.set_status(pull.head, "ci/prow/unit", "failure")
    pull.review("member", "COMMENTED", "/retest")
    world.visit(pull)
    pull.delete_comment(pull.bot_comments[0], "maintainer")
    world.visit(pull)
    assert len(world.fork.dispatches) == 1


def test_turning_the_feature_on_does_not_replay_old_commands(world, hub):
    world.configure()
    pull = world.visited(CARRY, user="member")
    world.say(pull, "member", "/retest")
    world.fork.set_status(pull.head, "ci/prow/unit", "failure")
    hub.tick(60 * 86400)
    world.configure(features=["ci"])
    world.visit(pull)
    assert not world.fork.dispatches
    pull.comment("member", "/retest")
    hub.tick(60 * 86400)  # however long the bot is then away
    world.visit(pull)
    assert len(world.fork.dispatches) == 1
