import pytest

from tests.repos import module
from tests.world import CARRY

OVERRIDE = "/override backport-bot/commits"
URGENT = ("Fix it now", module("urgent"))


def with_owners(world, text="approvers: [maintainer]\n"):
    world.fork.land(("Owners", {"OWNERS": text}))
    world.configure(features=["approve"])


def test_a_top_level_approver_overrides_that_change_only(world):
    with_owners(world)
    pull = world.visited(URGENT, CARRY)
    world.say(pull, "admin", OVERRIDE)
    assert pull.status() == "failure"
    world.say(pull, "maintainer", OVERRIDE)
    assert pull.status() == "success"
    [report] = pull.said("@maintainer accepted them with `/override`")
    assert "Next" not in report
    assert not pull.said("must still accept")
    pull.push(world.branch(("Fix it now", module("other"))))
    world.visit(pull)
    assert pull.status() == "failure"


def test_an_approver_of_some_files_cannot_override(world):
    with_owners(world, 'filters:\n  "md$":\n    approvers: [maintainer]\n')
    pull = world.visited(URGENT)
    world.say(pull, "maintainer", OVERRIDE)
    assert pull.status() == "failure"


@pytest.mark.parametrize("taking_back", ["cancel", "CHANGES_REQUESTED", "DISMISSED"])
def test_without_features_an_administrator_overrides_and_can_take_it_back(world, taking_back):
    pull = world.visited(URGENT)
    world.say(pull, "maintainer", OVERRIDE)
    assert pull.said("Only an administrator")
    assert pull.status() == "failure"
    world.say(pull, "admin", OVERRIDE)
    assert pull.status() == "success"
    if taking_back == "cancel":
        pull.comment("admin", "/override cancel")
    else:
        pull.review("admin", taking_back)
    world.visit(pull)
    assert pull.status() == "failure"


def test_it_covers_neither_an_error_nor_another_check(world, hub):
    pull = world.open(URGENT, world.pick(5))
    hub.fail("/upstream/widgets.git/info/refs")
    world.visit(pull)
    world.say(pull, "admin", OVERRIDE)
    world.say(pull, "admin", "/override ci/unit")
    assert pull.status() == "error"
    assert pull.said("does not cover commits that could not be checked")
    assert pull.said("I cannot override `ci/unit`")


def test_help_is_answered_in_a_fork_without_features(world):
    pull = world.visited(CARRY)
    world.say(pull, "passerby", "/help")
    [reply] = pull.said("/validate-backports` | Check")
    assert "/lgtm" not in reply
