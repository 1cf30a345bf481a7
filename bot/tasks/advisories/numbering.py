"""Matching a record's versions with upstream's tags, to say what they mean for a commit under a branch."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from bot.git.objects import is_ancestor, read_commits, resolve
from bot.git.patches import Span
from bot.git.run import Git
from bot.project.deps.packages import Package, published_packages
from bot.project.osv.modules import about_the_branch, is_of_version, package_of
from bot.project.osv.ranges import (
    RangeFinding,
    RangeStatus,
    commit_of,
    in_git_range,
    in_version_range,
    is_listed,
    named_versions,
    order_of,
    together,
    version_ranges,
)
from bot.project.osv.records import Advisory, Affected, Subject
from bot.project.upstream.releases import Release, Releases, Words, by_numbers, words_of
from bot.project.versions.order import VersionOrder, semantic

# Maven's release plugin names tags after the module at the root.
_ROOT_WORDS = {"parent", "project", "root"}


@dataclass(frozen=True)
class ByVersion:
    """What a scanner that goes by the version alone would say."""

    status: RangeStatus
    # The release that it went by, if any.
    release: Release | None = None
    # Upstream's work that brought the fix to the branch's version, and its later work that brings the flaw.
    fixing: tuple[Span, ...] = ()
    introducing: tuple[Span, ...] = ()
    # The record names this very version as affected, and not just all versions.
    is_explicit: bool = False


@dataclass(frozen=True)
class FixedRelease:
    version: str
    # From the final release before it.
    span: Span


class Numbering:
    def __init__(self, git: Git, releases: Releases, subject: Subject, tip: str) -> None:
        """`git` sees the fork and upstream, and `tip` is that of upstream's default branch."""
        self._git = git
        self._releases = releases
        self._subject = subject
        self._tip = tip
        self._declared = cache(lambda sha: published_packages(git, sha))
        self._resolve = cache(lambda name: resolve(git, name) if re.fullmatch(r"[0-9a-fA-F]{7,40}", name) else None)
        self._work_of = cache(self._read_work)
        self.precedes = cache(self._precedes)

    def release_under(self, base: str) -> Release | None:
        """The release to name as a branch's version."""
        families = self._families_for(self._subject.packages[0] if self._subject.packages else Package("", ""))
        return self._releases.last_under(base, families[0], by_numbers) if families else None

    def judge(self, advisory: Advisory, base: str) -> ByVersion:
        """Ranges of commits decide only where those of versions cannot."""
        entries = about_the_branch(advisory.affected, self._declared(base))
        numbered = [x for entry in entries if (x := self._by_tags(entry, entries, base))]
        # An entry for another major version of a Go module can only show that the flaw is not in this one.
        found = [each for each, is_own in numbered if is_own] or [_hearsay(each) for each, _ in numbered]
        status = together(RangeFinding(each.status) for each in found).status
        ranges = [each for entry in entries for each in entry.ranges if each.type == "GIT"]
        if status == "unknown" and ranges:
            return self._located(together(in_git_range(each, base, self.precedes) for each in ranges), None, None, base)
        return ByVersion(
            status,
            next((each.release for each in found if each.status == status), None),
            tuple(span for each in found for span in each.fixing),
            tuple(span for each in found for span in each.introducing),
            any(each.is_explicit for each in found),
        )

    def fixing_work(self, advisory: Advisory) -> list[FixedRelease]:
        """What upstream did for each version that the record calls fixed, in the record's order."""
        found: dict[str, FixedRelease] = {}
        for entry in advisory.affected:
            named = package_of(entry)
            package = next((each for each in self._subject.packages if each.key == named.key), named)
            for span in version_ranges(entry):
                order = order_of(entry, span)
                for point in filter(None, (event.fixed for event in span.events)):
                    if fixed := self._fixed_release(point, self._families_for(package), order):
                        found.setdefault(fixed.span[1], fixed)
        return list(found.values())

    def _fixed_release(self, point: str, families: list[Words], order: VersionOrder | None) -> FixedRelease | None:
        if sha := self._resolve(commit_of(point) or ""):
            # A pseudo-version is often the fix itself, and otherwise a commit soon after it.
            release = self._releases.last_under(f"{sha}^", families[0], by_numbers) if families else None
            own = read_commits(self._git, [sha])[sha].span
            return FixedRelease(sha[:12], (release.sha, sha) if release else own)
        family = next((each for each in families if order and self._releases.has(point, each, order)), None)
        if family is None or not order or not (span := self._work_of(point, family, order)):
            return None
        # The fix may have come with a release candidate.
        final = self._releases.last_under(f"{span[1]}^", family, order, only_final=True)
        is_final = not re.search(r"[^\d.]", point.removeprefix("v"))
        return FixedRelease(point, (final.sha, span[1]) if final and is_final else span)

    def _by_tags(self, entry: Affected, entries: Sequence[Affected], base: str) -> tuple[ByVersion, bool] | None:
        """What the entry says, and whether it is about the branch's own module. None if it has nothing to say."""
        ranges = version_ranges(entry)
        order = order_of(entry) or (semantic if all(each.type == "SEMVER" for each in ranges) else None)
        release = self._release_for(entry, order, base) if order else None
        if release and is_listed(entry, [release.tag, release.version]):
            return ByVersion("affected", release, is_explicit=True), True
        if not ranges:
            return None
        if not (order and release):
            return self._without_a_tag(entry, base), True
        found = self._at(entry, release.version, base)
        if found.status != "affected" and base != release.sha:
            # Between two releases, the branch may have a flaw that came with the later one.
            following = self._releases.first_with(base, release.family, order)
            is_near = self._at(entry, following.version, base).status == "affected" if following else found.ahead
            found = RangeFinding("unknown") if is_near else found
        is_own = is_of_version(entry, release.version, entries, self._declared(base))
        return self._located(found, release, order, base), is_own

    def _without_a_tag(self, entry: Affected, base: str) -> ByVersion:
        """Ranges that have only pseudo-versions need none."""
        is_by_commits = not named_versions(entry) and any(len(each.events) > 1 for each in version_ranges(entry))
        return self._located(self._at(entry, "0", base), None, None, base) if is_by_commits else ByVersion("unknown")

    def _at(self, entry: Affected, version: str, base: str) -> RangeFinding:
        ordered = ((span, order_of(entry, span)) for span in version_ranges(entry))
        return together(
            in_version_range(span, order, version, lambda sha: self.precedes(sha, base))
            if order
            else RangeFinding("unknown")
            for span, order in ordered
        )

    def _release_for(self, entry: Affected, order: VersionOrder, base: str) -> Release | None:
        """The base's release, from the family of tags that has the entry's versions. None if there is none."""
        named = package_of(entry)
        package = next((each for each in self._subject.packages if each.key == named.key), None)
        families = self._families_for(package or named)
        matching = [x for x in families if any(self._releases.has(v, x, order) for v in named_versions(entry))]
        own = [family for family in families if package and package.folder and family in _own_families(package)]
        # A package in a folder, or one that is only said to be upstream's, may be numbered apart from the project.
        is_the_project = (package and not package.folder) or self._subject.rest_of(named.name) in (
            "",
            f"/v{named.major}",
        )
        is_apart = bool(named_versions(entry)) and not is_the_project
        likeliest = [*own, *(matching or ([] if is_apart else families))]
        return next(filter(None, (self._releases.last_under(base, family, order) for family in likeliest)), None)

    def _families_for(self, package: Package) -> list[Words]:
        """Those that are plain, or named after the package or the project. The plain one comes first."""
        names = [package.name, package.folder, *(name.partition("/")[2] for name in self._subject.repositories)]
        known = {*(word for name in names for word in words_of(name)), *_ROOT_WORDS}
        families = sorted((x for x in self._releases.families if known.issuperset(x)), key=lambda x: (len(x), x))
        # Go takes a module's versions from plain tags only. A tag with the project's name may be a chart's.
        return families[:1] if package.ecosystem == "Go" and not package.folder else families

    def _located(
        self, found: RangeFinding, release: Release | None, order: VersionOrder | None, base: str
    ) -> ByVersion:
        def works(points: Iterable[str]) -> list[Span | None]:
            return [self._work_of(point, release.family if release else (), order) for point in points]

        # Beyond the last tag, the flaw may have come with any later work.
        introducing = (span or (base, self._tip) for span in works(found.ahead))
        fixing = filter(None, works(found.fixed_at))
        return ByVersion(found.status, release, tuple(fixing), tuple(introducing), found.is_explicit)

    def _read_work(self, point: str, family: Words, order: VersionOrder | None) -> Span | None:
        """What upstream did for a release since the one before, or in a commit."""
        if sha := self._resolve(commit_of(point) or point):
            return read_commits(self._git, [sha])[sha].span
        if not order or not (release := self._releases.first_from(point, family, order)):
            return None
        commit = read_commits(self._git, [release.sha])[release.sha]
        previous = self._releases.last_under(commit.parent, family, order) if commit.parents else None
        return (previous.sha, release.sha) if previous else commit.span

    def _precedes(self, older: str, newer: str) -> bool | None:
        one = self._resolve(older)
        other = self._resolve(newer)
        return is_ancestor(self._git, one, other) if one and other else None


def _own_families(package: Package) -> set[Words]:
    """As in `server/v3.5.0`, `create-vite@5.0.0` and `@vitejs/plugin-legacy@5.0.0`."""
    return {words_of(name) for name in (package.folder, package.name, re.split("[/:]", package.name)[-1])} - {()}


def _hearsay(found: ByVersion) -> ByVersion:
    return ByVersion("unknown", found.release) if found.status == "affected" else found
