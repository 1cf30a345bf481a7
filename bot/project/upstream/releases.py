"""A project's releases, by its tags. Tags that start alike, such as `v1.2.0` and `v1.3.0`, form one family."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from bot.git.objects import read_commits, read_refs
from bot.git.run import Git
from bot.project.versions.order import Version, VersionOrder

_TAG = re.compile(r"tags/(?P<tag>(?P<prefix>.*?)(?P<version>\d{1,9}(?:[._]\d{1,9})+[\w.+-]*))")
# These say nothing of what was released.
_PLAIN_WORDS = {"v", "r", "rel", "release", "releases", "version", "tag", "tags"}
_FOLDERS = ("refs/tags", "refs/mirrors/*/tags/**")
# What a family's tags start with, such as `("helm", "chart")`. It is empty for tags such as `v1.2.0`.
Words = tuple[str, ...]


@dataclass(frozen=True)
class Release:
    tag: str
    version: str
    sha: str
    family: Words


def releases_in(refs: Mapping[str, str]) -> list[Release]:
    """The releases among refs named `tags/...`. For example, `STRUTS_2_5_30` has the version 2.5.30."""
    found = ((_TAG.fullmatch(ref), sha) for ref, sha in refs.items())
    return [Release(x["tag"], x["version"].replace("_", "."), sha, words_of(x["prefix"])) for x, sha in found if x]


def words_of(name: str) -> Words:
    return tuple(word for word in re.findall(r"[^\W_]+", name.lower()) if word not in _PLAIN_WORDS)


def by_numbers(version: str) -> Version:
    """An order for when no ecosystem is known. It only chooses which release to name."""
    numbers, rest = re.split(r"(?<=\d)(?!\.?\d)", version, maxsplit=1)
    return [int(number) for number in numbers.split(".")], not rest, rest


class Releases:
    def __init__(self, git: Git, refs: Mapping[str, str]) -> None:
        self._git = git
        self.families: dict[Words, list[Release]] = defaultdict(list)
        for release in releases_in(refs):
            self.families[release.family].append(release)
        commits = read_commits(self._git, {release.sha for family in self.families.values() for release in family})
        self._times = {sha: commit.committed_at for sha, commit in commits.items()}
        self._ordered = cache(self._sort)
        self._reached = cache(lambda sha: set(read_refs(self._git, f"--merged={sha}", *_FOLDERS).values()))
        self._containing = cache(lambda sha: set(read_refs(self._git, f"--contains={sha}", *_FOLDERS).values()))

    def last_under(self, sha: str, family: Words, order: VersionOrder, *, only_final: bool = False) -> Release | None:
        """The highest of the releases under the commit that no other builds on. A project may have renumbered."""
        rest = [release for release in self._ordered(family, order) if release.sha in self._reached(sha)]
        rest = [release for release in rest if not only_final or not re.search(r"[^\d.]", release.version)]
        latest: list[Release] = []
        while rest:
            newest = max(reversed(rest), key=lambda release: self._times[release.sha])
            latest = [*(release for release in latest if release.sha not in self._reached(newest.sha)), newest]
            rest = [release for release in rest if release.sha not in self._reached(newest.sha)]
        return max(latest, key=lambda release: order(release.version), default=None)

    def first_with(self, sha: str, family: Words, order: VersionOrder) -> Release | None:
        """The lowest release that descends from the commit."""
        return _first(release for release in self._ordered(family, order) if release.sha in self._containing(sha))

    def first_from(self, version: str, family: Words, order: VersionOrder) -> Release | None:
        """The release with this version, or else the next one."""
        wanted = order(version)
        found = self._ordered(family, order) if wanted is not None else ()
        return _first(release for release in found if not order(release.version) < wanted)

    def has(self, version: str, family: Words, order: VersionOrder) -> bool:
        release = self.first_from(version, family, order)
        return bool(release and order(release.version) == order(version))

    def _sort(self, family: Words, order: VersionOrder) -> Sequence[Release]:
        """Lowest first, and without the tags that are no versions in this order."""
        known = (release for release in self.families.get(family, ()) if order(release.version) is not None)
        return sorted(known, key=lambda release: order(release.version))


def _first(releases: Iterable[Release]) -> Release | None:
    return next(iter(releases), None)
