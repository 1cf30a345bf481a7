import pytest

from bot.project.config.policy import Policy
from bot.server.jobs.job import Job
from tests.repos import module
from tests.world import CARRY

NOTE = "would lose it"


@pytest.fixture
def world(world):
    world.fork.land(("Owners", {"OWNERS": "approvers: [lead]\n"}))
    for name in ("release-4.8", "release-4.9", "release-4.10"):
        world.fork.set_branch(name, world.fork.tip())
    return world


def pushed(world, branch, change):
    """The pull requests that the push brings a visit to."""
    world.fork.land(change, branch=branch)
    return [job.number for job in world.do(Job(kind="branch", repository="acme/widgets", target=branch)).follow_ups]


def test_the_note_names_the_newer_branches_and_goes_when_they_have_it(world):
    world.configure(features=["newer-first", "cherry-pick"])
    pick = world.pick(5)
    pull = world.visited(pick, ("UPSTREAM: <drop>: Pin", module("pin")), base="release-4.9")
    assert "`/cherry-pick release-4.10 main`" in pull.said(NOTE)[0]
    assert not [label for label in pull.labels if label.startswith("do-not-merge")]
    assert pushed(world, "main", CARRY) == []
    assert pushed(world, "main", ("UPSTREAM: <carry>: Reworded", pick[1])) == [pull.number]
    assert "`/cherry-pick release-4.10`" in pull.said(NOTE)[0]
    stored = world.store.page("acme/widgets", pull.number)["branches"]
    assert [(row["branch"], row["state"]) for row in stored] == [("release-4.10", "missing"), ("main", "present")]
    world.fork.land(pick, branch="release-4.10")  # its delivery is lost
    assert world.sweep() == [pull.number]
    assert not pull.said(NOTE)
    assert not world.visited(CARRY).said(NOTE)


def test_it_can_close_the_gate_until_a_maintainer_waives_it(world):
    world.configure(features=["newer-first", "approve", "cherry-pick"], newer_first={"required": True})
    pull = world.visited(world.pick(5), base="release-4.10")
    assert "do-not-merge/newer-first" in world.fork.statuses[pull.head]["backport-bot/ready"]["description"]
    assert "`/pick 5 main`" in pull.said(NOTE)[0]
    pull.label("maintainer", "backports/this-branch-only")
    world.visit(pull)
    assert "do-not-merge/newer-first" not in pull.labels
    assert not pull.said(NOTE)


def test_the_gate_stays_closed_if_the_branches_cannot_be_looked_at(world, hub):
    world.configure(features=["newer-first", "approve"], newer_first={"required": True})
    hub.fail("upstream/widgets.git")
    pull = world.open(CARRY, base="release-4.10")
    assert world.visit(pull).unfinished
    assert "do-not-merge/newer-first" in pull.labels


def test_required_needs_a_gate():
    with pytest.raises(ValueError, match="needs the features"):
        Policy(features=["newer-first"], newer_first={"required": True})
