import pytest

from bot.tasks.validate import oversize
from tests.repos import module
from tests.world import CARRY


@pytest.mark.parametrize(("limit", "words"), [("OWN_COMMITS", "the limit is 1"), ("COMMIT_FILES", "limit of 1 files")])
def test_the_limit_is_named(world, cli, monkeypatch, limit, words):
    monkeypatch.setattr(oversize, limit, 1)
    done = cli(world.clone(CARRY, (CARRY[0], module("a") | module("b"))), "check", online=False)
    assert done.exit_code == 2
    assert words in done.stderr


def test_upstreams_own_commits_do_not_count(world, monkeypatch):
    monkeypatch.setattr(oversize, "COMMIT_FILES", 1)
    head = world.upstream.land(("Wide", module("a") | module("b")))
    world.fork.git("fetch", "--quiet", world.upstream.path, "main")
    pull = world.fork.open_pull(head)
    world.visit(pull)
    assert pull.status() == "success"
