import pytest

from tests.offline import judge


class Case:
    """Upstream's pull request 5, and commits of the fork that cite it."""

    def __init__(self, world):
        self.world = world

    def given(self, upstream=None, fork=None, both=None):
        self.world.upstream.land(("Prepare", (both or {}) | (upstream or {})))
        self.world.fork.land(("Prepare", (both or {}) | (fork or {})))

    def lands(self, *commits, title="Fix"):
        return self.world.upstream_pull(5, *((f"{title}, step {n}", files) for n, files in enumerate(commits, 1)))

    def pick(self, *commits, title="Fix", **policy):
        return judge(self.world, *((f"UPSTREAM: 5: {title}", files) for files in commits), **policy)[-1]

    def related(self, *commits, **options):
        return self.pick(*commits, content="related", **options)


@pytest.fixture
def case(world):
    return Case(world)
