"""A stateful GitHub on loopback, with real git repositories behind it."""

from tests.fake.server import FakeGitHub

__all__ = ["FakeGitHub"]
