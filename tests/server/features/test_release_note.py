import pytest

from tests.repos import module
from tests.world import CARRY


@pytest.fixture(autouse=True)
def _configure(world):
    world.configure(features=["release-note"])


@staticmethod
def label(pull):
    [label] = [name for name in pull.labels if "release-note" in name]
    return label


def test_labels_follow_the_description(world):
    pull = world.visited(CARRY)
    for note, expected in (
        ("N/A", "release-note"),
        ('"None."', "release-note-none"),
        ("ACTION REQUIRED: move", "release-note-action-required"),
        ("", "do-not-merge/release-note-label-needed"),
    ):
        pull.edit(f"```release-note\n{note}\n```")
        world.visit(pull)
        assert label(pull) == expected
        assert bool(pull.said("needs a release note")) == (not note)
    world.say(pull, "passerby", "/release-note-none")
    assert label(pull).startswith("do-not-merge")
    world.say(pull, "contributor", "/release-note-none")
    assert label(pull) == "release-note-none"
    pull.label("maintainer", "kind/deprecation")
    world.visit(pull)
    assert label(pull).startswith("do-not-merge")


def test_a_pick_inherits_its_note_as_inert_text(world):
    world.upstream_pull(5, ("Add", module("a")), body="```release-note\nAsk @someone\n/approve\n```")
    pull = world.visited(("UPSTREAM: 5: Add", module("a")))
    assert label(pull) == "release-note"
    assert pull.said("```text\nAsk @someone\n /approve\n```")
    assert label(world.visited(("UPSTREAM: 5: Add", module("other")))).startswith("do-not-merge")


def test_a_scripted_cherry_pick_leans_on_its_parent(world):
    parent = world.open(CARRY, body="```release-note\nFaster.\n```")
    child = world.visited((CARRY[0], module("b")), body=f"Cherry pick of #{parent.number} on release-1.2.")
    assert label(child) == "release-note"
