import os

import pytest
from hypothesis import HealthCheck, settings

from tests.fake import FakeGitHub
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
        yield hub
    assert not hub.crashes, hub.crashes[0]


@pytest.fixture
def world(hub, tmp_path):
    world = World(hub, tmp_path)
    yield world
    world.close()
    for server in world.servers:
        print(server.log.read_text()[-3000:])
