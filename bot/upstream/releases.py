"""Upstream's releases, by its tags."""

import re
from dataclasses import dataclass
from functools import cache

from bot.base.versions import version_key
from bot.git.objects import read_commits, read_refs
from bot.upstream.source import Upstream

# A tag with a slash or an at sign is a release of one part, which has versions of its own.
_TAG = re.compile(r"tags/(?P<tag>(?:rel/|releases?/)?[A-Za-z_-]*?(?P<version>\d+(?:\.\d+)+[\w.+-]*))")


@dataclass(frozen=True)
class Release:
    tag: str
    version: str
    sha: str


class Releases:
    def __init__(self, upstream: Upstream) -> None:
        self._git = upstream.git
        found = ((_TAG.fullmatch(ref), sha) for ref, sha in upstream.refs().items())
        releases = [Release(match["tag"], match["version"], sha) for match, sha in found if match]
        self._times = {sha: c.committed_at for sha, c in read_commits(self._git, {x.sha for x in releases}).items()}
        self._all = sorted(releases, key=lambda release: version_key(release.version))
        self._folders = ("refs/tags", "refs/mirrors/*/tags/**")
        self.last_before, self.having = cache(self._last_before), cache(self._having)

    def _last_before(self, sha: str) -> Release | None:
        """The latest release that the commit descends from. A project may have changed how it numbers them."""
        merged = set(read_refs(self._git, f"--merged={sha}", *self._folders).values())
        reached = [release for release in self._all if release.sha in merged]
        return max(reversed(reached), key=lambda release: self._times[release.sha], default=None)

    def _having(self, sha: str) -> list[Release]:
        """Those that descend from the commit, lowest first."""
        containing = set(read_refs(self._git, f"--contains={sha}", *self._folders).values())
        return [release for release in self._all if release.sha in containing]
