"""The advisories about an upstream, and which of its changes they name as fixes."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from bot.base.errors import BadArgument, BotError
from bot.base.names import repository_name
from bot.project.config.policy import Policy
from bot.project.deps.packages import Package, published_packages
from bot.project.osv.ranges import version_ranges
from bot.project.osv.records import Advisory, Subject, advisories_about
from bot.project.osv.sources import read_source
from bot.project.upstream.releases import Releases, by_numbers
from bot.project.upstream.source import Upstream
from bot.tasks.validate.model import Judgement, Report

log = logging.getLogger(__name__)

_MODULE_AT_GITHUB = re.compile(r"github\.com/([^/]+/[^/]+)")


@dataclass(frozen=True)
class Catalogue:
    upstream: Upstream
    subject: Subject
    advisories: tuple[Advisory, ...]
    source: str
    as_of: str
    dated_by: str

    def named(self, word: str) -> list[Advisory]:
        """The advisories with this id or alias. One CVE may have several records."""
        by_id = [advisory for advisory in self.advisories if advisory.id.lower() == word.lower()]
        if found := by_id or [advisory for advisory in self.advisories if advisory.is_named(word)]:
            return found
        raise BadArgument(f"{word} is none of the {len(self.advisories)} advisories that the source has about upstream")

    def fixed_by(self, number: int | None, shas: Collection[str]) -> list[Advisory]:
        """Those that name the pull request or one of the commits, or a commit that one of them merged."""
        keys = [*shas, *([f"#{number}"] if number else [])]
        return [self.advisories[n] for n in sorted({place for key in keys for place in self._by_fix.get(key, ())})]

    @cached_property
    def _by_fix(self) -> dict[str, list[int]]:
        """The places of the advisories that each pull request, as in `#12`, and each commit is a fix for."""
        history = self.upstream.history
        found = defaultdict(list)
        for place, advisory in enumerate(self.advisories):
            for fix in advisory.fixes:
                entry = history.hinted(fix)
                for key in (entry.sha, entry.landing, f"#{history.number_of(entry)}", fix) if entry else (fix,):
                    found[key].append(place)
        return found


def read_catalogue(upstream: Upstream, policy: Policy, cache_dir: Path, bases: Iterable[str] = ()) -> Catalogue:
    """Upstream is open. `bases` are older commits of upstream's, at which its packages may have had other names."""
    options = policy.advisories
    if not options.source:
        raise BadArgument(
            "no source of advisories is named; pass --advisories with a folder or a zip of OSV records, or with "
            "the address of a query service such as https://api.osv.dev, or set `advisories.source` in the policy"
        )
    subject = _subject(upstream, policy, bases)
    reading = read_source(options.source, subject, cache_dir)
    found = []
    releases = cache(lambda: Releases(upstream.git, upstream.refs()))
    for advisory in advisories_about(subject, reading.records):
        given = [fix for name, fixes in options.fixes.items() if advisory.is_named(name) for fix in fixes]
        linked = (name for name in advisory.linked if _came_with_a_fixed_version(name, advisory, upstream, releases()))
        found.append(replace(advisory, fixes=tuple(given or advisory.fixes or linked)))
    return Catalogue(upstream, subject, tuple(found), options.source, reading.as_of, reading.dated_by)


def with_advisories(report: Report, upstream: Upstream, policy: Policy, cache_dir: Path) -> Report:
    """It only adds a note, so a source that cannot be read changes no verdict."""
    picks = {each.commit.sha for each in report.judgements if each.comparison and each.comparison.related}
    if not policy.advisories.source or not picks:
        return report
    try:
        upstream.open()
        catalogue = read_catalogue(upstream, policy, cache_dir)
    except BotError as error:
        log.warning("could not tell which picks fix an advisory: %s", error)
        return report

    def noted(judgement: Judgement) -> Judgement:
        evidence = judgement.evidence
        if judgement.commit.sha not in picks or (evidence.repository or upstream.name) not in (upstream.name, ""):
            return judgement
        number = None if evidence.cited else judgement.cited_number
        return replace(
            judgement, advisories=tuple(x.usual_name for x in catalogue.fixed_by(number, evidence.landed_as))
        )

    return replace(report, judgements=tuple(map(noted, report.judgements)))


def _came_with_a_fixed_version(change: str, advisory: Advisory, upstream: Upstream, releases: Releases) -> bool:
    """A record may also link to the commit that brought the flaw, and that came with an earlier version."""
    if not (entry := upstream.history.hinted(change)):
        return False
    events = (event for each in advisory.affected for span in version_ranges(each) for event in span.events)
    fixed = {_numbers(event.fixed) for event in events if event.fixed}
    firsts = (releases.first_with(entry.sha, family, by_numbers) for family in releases.families)
    return any(_numbers(release.version) in fixed for release in firsts if release)


def _numbers(version: str) -> str:
    """1.2 for both `1.2.0` and `v1.2.0-rc.1`."""
    return re.sub(r"(?:\.0)*(?:\.?[^\d.].*)?$", "", version.removeprefix("v"), count=1)


def _subject(upstream: Upstream, policy: Policy, bases: Iterable[str]) -> Subject:
    given = [Package(*text.split(":", 1)) for text in policy.advisories.packages]
    commits = dict.fromkeys([upstream.tips.default, *bases])
    packages = given or list(dict.fromkeys(x for commit in commits for x in published_packages(upstream.git, commit)))
    repositories = [upstream.name] if upstream.name else list(_repositories_of(upstream, packages))
    if not packages and not repositories:
        raise BadArgument(
            "cannot tell which advisories are about upstream; pass --upstream OWNER/NAME, "
            "or list its packages under `advisories.packages` in the policy, such as PyPI:urllib3"
        )
    return Subject(tuple(dict.fromkeys(repositories)), tuple(packages))


def _repositories_of(upstream: Upstream, packages: list[Package]) -> Iterable[str]:
    """A clone of upstream comes without a name, but its remote or its Go module may give one."""
    url = upstream.git.text("config", "remote.origin.url", ok=(0, 1))
    with suppress(ValueError):
        yield from [repository_name(url)] if ":" in url and not url.startswith("file:") else []
    yield from (match[1].lower() for package in packages[:1] if (match := _MODULE_AT_GITHUB.match(package.name)))
