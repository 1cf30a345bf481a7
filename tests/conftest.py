import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from bot.cli import main
from tests import published
from tests.fake import FakeGitHub
from tests.own_project import Project
from tests.repos import GIT_ENV
from tests.world import FOREIGN_VARIABLES, World

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith(FOREIGN_VARIABLES)]:
        monkeypatch.delenv(name)
    for name, value in GIT_ENV.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def hub(tmp_path):
    with FakeGitHub(tmp_path / "github") as hub:
        if published.IS_WANTED:
            hub.check_query = published.check_query
        yield hub
    assert not hub.crashes, hub.crashes[0]


@pytest.fixture
def world(hub, tmp_path):
    world = World(hub, tmp_path)
    yield world
    world.close()
    for server in world.servers:
        print(server.log.read_text()[-3000:])


@pytest.fixture
def cli(world, monkeypatch):
    """The command line in this process: quicker than `world.run`."""
    for name, value in world.environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("bot.base.logs.configure", lambda *_, **__: None)

    def run(folder, *args, online):
        monkeypatch.chdir(folder)
        source = ("--upstream", "upstream/widgets") if online else ("--upstream-dir", world.upstream.path)
        return CliRunner().invoke(main, list(map(str, (*args, *source))), catch_exceptions=False)

    return run


@pytest.fixture
def project(world, cli, monkeypatch):
    return Project(world, monkeypatch)
