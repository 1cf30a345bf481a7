"""/label and /remove-label."""

import pytest

from bot.base.errors import BotError
from bot.base.names import READY_STATUS, UNVALIDATED, VALIDATED
from bot.project.config.file import parse_config_or_policy
from tests.repos import module
from tests.world import CARRY

ACCEPT = f"/remove-label {UNVALIDATED}\n/label {VALIDATED}"


@pytest.fixture
def world(world, hub):
    hub.writers |= {"lead", "keeper"}
    hub.members.add("member")
    owners = {"OWNERS": "approvers: [lead]\n", "pkg/OWNERS": "approvers: [keeper]\n"}
    world.fork.land(("UPSTREAM: <carry>: Owners", owners))
    return world


@pytest.mark.parametrize(("features", "refused"), [([], "member"), (["approve"], "keeper")])
def test_the_label_command_accepts_with_the_usual_permission_and_for_one_change(world, features, refused):
    world.configure(features=features)
    pull = world.visited(CARRY)
    assert world.say(pull, refused, ACCEPT).reactions == {"CONFUSED"}
    assert pull.status() == "pending"
    assert world.say(pull, "lead", ACCEPT).reactions == {"THUMBS_UP"}
    assert (pull.status(), pull.labels) == ("success", {VALIDATED})
    world.say(pull, "lead", f"/remove-label {VALIDATED}")
    assert pull.status() == "pending"
    world.say(pull, "lead", ACCEPT)
    pull.push(world.fork.stack(pull.head, ("UPSTREAM: <carry>: More", module("more"))))
    world.visit(pull)
    assert pull.status() == "pending"


def test_it_accepts_no_invalid_commit_and_leaves_other_labels_to_prow(world):
    pull = world.visited(("No prefix", module("own")))
    world.say(pull, "lead", ACCEPT)
    assert pull.status() == "failure"
    assert pull.said("accepts no commit which must be corrected")
    assert not world.say(pull, "lead", "/label tide/merge-method-squash").reactions


@pytest.mark.parametrize(
    ("label", "allowed", "refused"),
    [
        ("Kind/Bug fix", "member", "contributor"),
        ("risk-assessed", "lead", "keeper"),
        ("qe-approved", "keeper", "member"),
    ],
)
def test_a_label_that_the_policy_names_is_for_its_people(world, label, allowed, refused):
    named = {"kind/*": None, "risk-assessed": ["@Lead"]}
    world.configure(features=["approve"], labels=named, gate={"required_labels": ["qe-approved"]})
    pull = world.visited(CARRY)
    world.say(pull, refused, f"/label {label}")
    assert label.lower() not in pull.labels
    world.say(pull, allowed, f"/label {label}")
    assert label.lower() in pull.labels
    world.say(pull, refused, f"/remove-label {label}")
    assert label.lower() in pull.labels
    world.say(pull, allowed, f"/remove-label {label}")
    assert label.lower() not in pull.labels


def test_no_pattern_lets_anybody_forge_a_sign_off_or_lift_a_hold(world):
    world.configure(features=["approve"], labels={"*": []})
    pull = world.visited(CARRY)
    world.say(pull, "lead", "/hold")
    world.say(pull, "member", "/label lgtm\n/label ok-to-test\n/remove-label do-not-merge/hold")
    assert pull.labels == {UNVALIDATED, "do-not-merge/hold"}
    with pytest.raises(BotError, match="sets itself"):
        parse_config_or_policy(b"features: approve\nlabels: {lgtm: [lead]}", "policy")


@pytest.mark.parametrize(
    ("commits", "is_labelled"),
    [
        ([("UPSTREAM: <carry>: Nothing", {})], False),
        ([CARRY, ("UPSTREAM: <carry>: Take the brand out", dict.fromkeys(CARRY[1]))], True),
    ],
    ids=["an empty commit", "commits that cancel out"],
)
def test_only_a_top_level_approver_approves_a_pull_request_that_changes_no_file(world, commits, is_labelled):
    world.configure(features=["approve"])
    pull = world.visited(*commits)
    world.say(pull, "keeper", "/approve\n/lgtm")
    assert pull.status(READY_STATUS) == "pending"
    world.say(pull, "lead", "/approve")
    assert pull.status(READY_STATUS) == "success"
    assert ("approved" in pull.labels) == is_labelled
    assert bool(pull.said("does not get the label")) != is_labelled
