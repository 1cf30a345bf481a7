import json

import pytest

from tests.repos import git


@pytest.fixture
def branch(world):
    def make(name, *changes, on=None):
        head = world.fork.stack(on or world.fork.tip(), *changes)
        world.fork.set_branch(name, head)
        return head

    return make


@pytest.fixture
def upstream_tip(world):
    """Upstream's branch as it is now, in the fork's objects."""

    def fetch(name="main"):
        world.fork.git("fetch", "--quiet", world.upstream.path, name)
        return world.upstream.tip(name)

    return fetch


@pytest.fixture
def bot(world, cli):
    """The command line, in a clone that is made at first use."""

    def run(*args, online=False):
        if not run.clone.exists():
            git(world.folder, "clone", "--quiet", "--template=", world.fork.path, "clone")
        return cli(run.clone, *args, online=online)

    run.clone = world.folder / "clone"
    return run


@pytest.fixture
def ask(bot):
    def run(*args):
        done = bot(*args, "--format", "json")
        assert done.exit_code in (0, 1), done.stderr
        return json.loads(done.stdout)

    return run
