import pytest

from bot.project.config.file import load_config
from bot.server.jobs.events import jobs_for
from tests.repos import module

BUMP = ("Update the build image", module("image"))
ROBOT = "images[bot]"


@pytest.fixture
def world(world):
    world.configure(automation=["Images[bot]"])
    return world


def push(world, pull, sha, user):
    pull.push(sha, user)
    [job] = jobs_for(*world.hub.deliveries[-1], load_config(world.config), None)
    world.do(job)


def test_only_a_listed_robots_commit_needs_approval_instead(world):
    pull = world.visited(BUMP, user=ROBOT)
    assert pull.status() == "pending"
    assert not pull.said("amend")
    assert world.visited(("Tidy", module("tidy"))).status() == "failure"


@pytest.mark.parametrize(("user", "status"), [(ROBOT, "pending"), ("maintainer", "failure")])
@pytest.mark.parametrize("forced", [False, True])
def test_somebody_elses_push_ends_it_for_good(world, forced, user, status):
    pull = world.visited(BUMP, user=ROBOT)
    push(world, pull, world.fork.stack(world.fork.tip() if forced else pull.head, ("More", module("more"))), user)
    world.visit(pull)
    assert pull.status() == status


def test_a_second_author_shows_a_push_whose_delivery_was_lost(world):
    pull = world.visited(BUMP, user=ROBOT)
    pull.push(world.fork.stack(pull.head, ("More", module("more")), email="other@example.com"), "maintainer")
    world.visit(pull)
    assert pull.status() == "failure"


def test_a_robot_is_never_told_to_amend(world):
    pull = world.visited(("UPSTREAM: 999: Nothing", module("image")), user=ROBOT)
    assert pull.status() == "failure"
    assert pull.said("/override backport-bot/commits")
    assert not pull.said("amend")


@pytest.mark.parametrize("user", ["renovate[bot]", "art-bot"])
def test_a_person_is_told_what_to_do_about_a_robot_that_is_not_listed(world, user):
    [comment] = world.visited(BUMP, user=user).said("automatically validated")
    assert "your clone" not in comment
    assert "`/override backport-bot/commits`" in comment
    assert f"add `{user}` to `automation`" in comment
