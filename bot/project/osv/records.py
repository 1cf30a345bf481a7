"""The fields of an OSV record that are used, and which records are about one project. No I/O."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

from bot.base.limits import ADVISORIES, ADVISORY_POINTS, TooLarge
from bot.base.references import parse_pull_reference
from bot.project.deps.packages import Package

T = TypeVar("T")
Many = Annotated[tuple[T, ...], BeforeValidator(lambda value: () if value is None else value)]
_OR_EMPTY = BeforeValidator(lambda value: value or {})

_REPOSITORY = re.compile(r"(?:[a-z+]+://)?[^/]+\.[^/]+/(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?(?P<rest>/.*)?", re.ASCII)
_COMMIT = re.compile(r"(?:/-)?/commits?/([0-9a-fA-F]{7,40})(?:\.patch|\.diff|[/?#].*)?")


class _OsvModel(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class RangeEvent(_OsvModel):
    introduced: str | None = None
    fixed: str | None = None
    last_affected: str | None = None
    limit: str | None = None


class AffectedRange(_OsvModel):
    type: str
    repo: str | None = None
    events: Many[RangeEvent] = ()


class Name(_OsvModel):
    ecosystem: str = ""
    name: str = ""


class GoFields(_OsvModel):
    custom_ranges: Many[AffectedRange] = ()


class GitHubFields(_OsvModel):
    last_known_affected_version_range: str | None = None


class Affected(_OsvModel):
    package: Name | None = None
    ranges: Many[AffectedRange] = ()
    versions: Many[str] = ()
    ecosystem_specific: Annotated[GoFields, _OR_EMPTY] = GoFields()
    database_specific: Annotated[GitHubFields, _OR_EMPTY] = GitHubFields()


class Reference(_OsvModel):
    type: str = "WEB"
    url: str = ""


class OsvRecord(_OsvModel):
    id: str
    modified: str = ""
    withdrawn: str | None = None
    aliases: Many[str] = ()
    summary: str | None = None
    details: str | None = None
    affected: Many[Affected] = ()
    references: Many[Reference] = ()


@dataclass(frozen=True)
class Subject:
    """The project whose advisories are wanted."""

    # As `owner/name`, in lower case.
    repositories: tuple[str, ...]
    packages: tuple[Package, ...]

    @property
    def words(self) -> set[str]:
        """Any record about it has one of these in its text, in lower case and with `-` for `_` and `.`."""
        return {plain(word) for word in (*self.repositories, *(package.key[1] for package in self.packages))}

    def has_package(self, name: Name | None) -> bool:
        key = Package(name.ecosystem, name.name).key if name else ("", "")
        is_by_path = key[0] in ("go", "git") and self.rest_of(key[1]) is not None
        return is_by_path or any(key == package.key for package in self.packages)

    def rest_of(self, url: str) -> str | None:
        """What follows the repository's name in an address; None if it is another repository's."""
        match = _REPOSITORY.fullmatch(url.strip())
        return (match["rest"] or "") if match and match["name"].lower() in self.repositories else None


@dataclass(frozen=True)
class Advisory:
    id: str
    aliases: tuple[str, ...]
    summary: str
    # Only the entries for the subject.
    affected: tuple[Affected, ...]
    # Each is `#12` for a pull request, or a commit's id.
    fixes: tuple[str, ...]
    # Commits that it links to without saying why. GitHub's database lists fixes in this way.
    linked: tuple[str, ...] = ()
    details: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(sorted({self.id, *self.aliases}))

    @property
    def usual_name(self) -> str:
        """People know a flaw by its CVE."""
        return next((name for name in (self.id, *self.aliases) if name.startswith("CVE-")), self.id)

    def is_named(self, word: str) -> bool:
        return word.lower() in self._lowered_names

    @cached_property
    def _lowered_names(self) -> set[str]:
        return {name.lower() for name in self.names}


def plain(text: str) -> str:
    return text.lower().replace("_", "-").replace(".", "-").replace("\\/", "/")


def is_record(document: Any) -> bool:
    """A database's folder also has indexes and settings."""
    return isinstance(document, dict) and "id" in document and not {"modified", "affected"}.isdisjoint(document)


def advisories_about(subject: Subject, records: Iterable[OsvRecord]) -> list[Advisory]:
    """The advisories about the subject. Records that name each other as aliases become one advisory."""
    found: list[Advisory] = []
    about = [advisory for record in records if not record.withdrawn and (advisory := _about(subject, record))]
    _refuse_too_much(about)
    # The places in `found` of the advisories that have each name, and of those whose id it is.
    by_name: dict[str, set[int]] = defaultdict(set)
    by_id: dict[str, set[int]] = defaultdict(set)
    # GitHub's and the CVE project's records come last, so that the ecosystem's own id is the one that stays.
    for advisory in sorted(about, key=lambda advisory: (advisory.id.startswith(("GHSA-", "CVE-")), advisory.id)):
        names = [name.lower() for name in advisory.names]
        same = by_name[advisory.id.lower()].union(*(by_id[name] for name in names))
        for place in same:
            found[place] = _joined(found[place], advisory)
        for name in names:
            by_name[name] |= same or {len(found)}
        if not same:
            by_id[advisory.id.lower()].add(len(found))
            found.append(advisory)
    return sorted(found, key=lambda advisory: advisory.id)


def _refuse_too_much(advisories: Sequence[Advisory]) -> None:
    """Each point of a range and each fix can cost a look at upstream's history."""
    if len(advisories) > ADVISORIES:
        raise TooLarge(f"the source has over {ADVISORIES:,} records about upstream; name fewer `advisories.packages`")
    for advisory in advisories:
        events = sum(len(x.events) for e in advisory.affected for x in (*e.ranges, *e.ecosystem_specific.custom_ranges))
        parts = (advisory.aliases, advisory.affected, advisory.fixes, advisory.linked)
        if events + sum(map(len, parts)) > ADVISORY_POINTS:
            raise TooLarge(f"the record {advisory.id} has over {ADVISORY_POINTS:,} aliases, events and fixes")


def _about(subject: Subject, record: OsvRecord) -> Advisory | None:
    # Upstream's clone may have no name, or a new one. A record about its package says where that is developed.
    own = [entry for entry in record.affected if subject.has_package(entry.package)]
    homes = (_REPOSITORY.fullmatch(each.repo or "") for entry in own for each in entry.ranges)
    subject = replace(subject, repositories=(*subject.repositories, *(x["name"].lower() for x in homes if x)))

    def own_ranges(entry: Affected) -> list[AffectedRange]:
        return [each for each in entry.ranges if each.type == "GIT" and subject.rest_of(each.repo or "") is not None]

    def changes(*types: str) -> list[str]:
        urls = (reference.url for reference in record.references if reference.type in types)
        if not subject.repositories:  # an id is looked for in upstream's history, whoever's page it is
            return [commit[1].lower() for url in urls if (commit := _COMMIT.search(url))]
        return [change for url in urls if (change := _change_in(subject.rest_of(url) or ""))]

    affected = [entry for entry in record.affected if subject.has_package(entry.package) or own_ranges(entry)]
    is_its_home = any(x.type == "PACKAGE" and subject.rest_of(x.url) is not None for x in record.references)
    # Another package that only contains the project has versions of its own, which say nothing here.
    if not (affected := affected or (list(record.affected) if is_its_home else [])):
        return None
    in_ranges = (event.fixed for entry in affected for each in own_ranges(entry) for event in each.events)
    fixes = _distinct([*changes("FIX"), *(sha.lower() for sha in in_ranges if sha)])
    summary = record.summary or (record.details or "").strip().partition("\n")[0]
    return Advisory(
        record.id, record.aliases, summary, tuple(affected), fixes, _distinct(changes("WEB")), record.details or ""
    )


def _change_in(path: str) -> str | None:
    if commit := _COMMIT.fullmatch(path):
        return commit[1].lower()
    pull = parse_pull_reference(f"https://host/a/b{path}")
    return f"#{pull.number}" if pull else None


def _joined(one: Advisory, other: Advisory) -> Advisory:
    return replace(
        one,
        aliases=_distinct([name for name in (*one.aliases, *other.names) if name != one.id]),
        affected=(*one.affected, *other.affected),
        fixes=_distinct([*one.fixes, *other.fixes]),
        linked=_distinct([*one.linked, *other.linked]),
        details=max(one.details, other.details, key=len),
    )


def _distinct(items: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))
