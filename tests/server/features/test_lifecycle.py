import pytest

from tests.repos import module
from tests.world import CARRY

DAY = 86400


def stage(thread):
    return "closed" if thread.state == "closed" else " ".join(x[10:] for x in thread.labels if "lifecycle/" in x)


@pytest.fixture(autouse=True)
def _configure(world):
    world.configure(features=["lifecycle"])


def test_one_step_at_a_time_however_long_it_has_been(world, hub):
    pull, issue = world.visited(CARRY), world.fork.open_issue()
    stages = []
    for days in (89, 400, 0, 29, 2, 29, 2):
        hub.tick(days * DAY)
        pull.comment("dependabot[bot]", "Still here")
        world.sweep()
        stages.append(stage(pull))
    assert stages == ["", "stale", "stale", "stale", "rotten", "rotten", "closed"]
    assert not stage(issue)
    world.sweep()
    assert len(pull.said("/reopen")) == 1
    assert len(pull.bot_comments) == 2
    world.say(pull, "contributor", "/reopen")
    assert stage(pull) == ""
    assert len(pull.bot_comments) == 1


@pytest.mark.parametrize("activity", ["comment", "push", "label removed"])
def test_a_person_clears_the_label(world, hub, activity):
    pull = world.visited(CARRY)
    hub.tick(91 * DAY)
    world.sweep()
    assert stage(pull) == "stale"
    if activity == "comment":
        pull.comment("contributor", "Soon")
    elif activity == "push":
        pull.push(world.fork.stack(pull.head, (CARRY[0], module("more"))))
    else:
        pull.unlabel("maintainer", "lifecycle/stale")
    for _ in range(2):
        world.visit(pull)
        assert stage(pull) == ""


def test_a_push_that_was_not_seen_is_dated_by_its_commit(world, hub):
    pulls = [world.fork.open_pull(world.branch(CARRY, at=hub.now() + days * DAY)) for days in (0, 50)]
    hub.tick(100 * DAY)
    world.sweep()
    assert [stage(pull) for pull in pulls] == ["stale", ""]


def test_issues_age_if_configured_and_closures_are_capped(world, hub):
    world.configure(features=["lifecycle"], lifecycle={"issues": True, "closures_per_sweep": 2})
    issues = [world.fork.open_issue() for _ in range(3)]
    for issue in issues:
        world.say(issue, "passerby", "/lifecycle rotten")
    hub.tick(31 * DAY)
    for closed in (2, 3):
        world.sweep()
        assert [stage(issue) for issue in issues].count("closed") == closed


def test_a_label_that_another_bot_left_behind_starts_afresh(world, hub):
    pull = world.open(CARRY)
    pull.label("prow[bot]", "lifecycle/stale")
    hub.tick(DAY)
    pull.comment("contributor", "Soon")
    for _ in range(4):
        hub.tick(100 * DAY)
        world.sweep()
    assert stage(pull) == "closed"


def test_commands(world, hub):
    pull = world.visited(CARRY)
    world.say(pull, "passerby", "/close\n/lifecycle frozen")
    hub.tick(999 * DAY)
    world.sweep()
    assert stage(pull) == "frozen"
    assert pull.said("may `/close`")
    steps = [
        ("passerby", "/lifecycle stale", "stale"),
        ("passerby", "/close", "closed"),
        ("passerby", "/reopen", "closed"),
    ]
    for user, body, expected in (*steps, ("maintainer", "/reopen\n/remove-lifecycle stale", "")):
        world.say(pull, user, body)
        assert stage(pull) == expected
