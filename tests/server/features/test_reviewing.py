"""Without owners files, an approving review accepts a pick that only differs from upstream."""

import pytest

from bot.server.jobs.job import Job
from tests.repos import code
from tests.world import CARRY


@pytest.fixture
def adapted(world, hub):
    hub.writers |= {"writer", "helper"}
    subject, _ = world.pick(1)
    return lambda line: (subject, {"pkg/part1.py": code("part1") + line})


def reviewed(world, pull, user, state="APPROVED"):
    pull.review(user, state)
    world.visit(pull)
    return pull.status()


def test_a_review_accepts_what_it_saw_until_it_is_taken_back(world, adapted):
    pull = world.visited(adapted("old_api()\n"))
    assert pull.description() == "1 commit must be accepted by a reviewer"
    assert reviewed(world, pull, "stranger") == "pending"
    assert reviewed(world, pull, "writer") == "success"
    assert reviewed(world, pull, "writer", "CHANGES_REQUESTED") == "pending"
    assert reviewed(world, pull, "writer") == "success"
    pull.push(world.branch(adapted("other_api()\n")))
    world.visit(pull)
    assert pull.status() == "pending"


def test_whoever_opened_or_pushed_cannot_accept(world, adapted):
    pull = world.visited(adapted("old_api()\n"), user="writer")
    assert reviewed(world, pull, "writer") == "pending"
    pull.push(world.fork.stack(pull.head, world.pick(2)), "helper")
    world.do(Job(kind="thread", repository="acme/widgets", number=pull.number, pushed=True, pusher="helper"))
    assert reviewed(world, pull, "helper") == "pending"
    assert reviewed(world, pull, "maintainer") == "success"


def test_a_review_accepts_nothing_that_needs_a_top_level_approver(world, adapted):
    subject, files = adapted("old_api()\n")
    for changes in ([(subject, files), CARRY], [(subject, files | {".github/workflows/ci.yml": "on: push\n"})]):
        assert reviewed(world, world.visited(*changes), "writer") == "pending"
