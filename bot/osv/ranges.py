"""What an advisory's ranges say of one version or one commit, by the rules of OSV's schema. No I/O."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from packaging.version import InvalidVersion, Version

from bot.base.versions import version_key
from bot.osv.records import Advisory, Affected, Range

Status = Literal["affected", "fixed", "not-affected", "unknown"]
# Whether the first commit is the second, or an ancestor of it; None if one is not known.
Precedes = Callable[[str, str], bool | None]


def status_of_version(advisory: Advisory, version: str) -> Status:
    """`not-affected` means that the flaw came later."""
    return _together(status for entry in advisory.affected for status in _by_version(entry, version))


def status_of_commit(advisory: Advisory, sha: str, precedes: Precedes) -> Status:
    ranges = (each for entry in advisory.affected for each in entry.ranges if each.type == "GIT")
    return _together(_in_git_range(each, sha, precedes) for each in ranges)


def fixed_versions(advisory: Advisory) -> set[str]:
    ranges = (each for entry in advisory.affected for each in entry.ranges if each.type != "GIT")
    return {event.fixed for each in ranges for event in each.events if event.fixed}


def _together(statuses: Iterable[Status]) -> Status:
    found = set(statuses)
    order: tuple[Status, ...] = ("affected", "unknown", "fixed", "not-affected")
    return next((status for status in order if status in found), "unknown")


def _by_version(entry: Affected, version: str) -> list[Status]:
    key = _python_key if entry.package and entry.package.ecosystem == "PyPI" else _key
    found = [_in_range(each, version, key) for each in entry.ranges if each.type != "GIT"]
    # A list names only what was released when it was made, so it can only say that a version is affected.
    is_listed = version_key(version) in map(version_key, entry.versions)
    return [*found, "affected"] if is_listed else found


def _in_range(span: Range, version: str, key: Callable[[str], Any]) -> Status:
    try:
        ours = key(version)
        limits = [event.limit for event in span.events if event.limit]
        if limits and not any(limit == "*" or ours < key(limit) for limit in limits):
            return "not-affected"
        # At one version, an end comes before the next start, and `last_affected` after both.
        events = sorted(
            (key(value), rank)
            for event in span.events
            for rank, value in enumerate((event.fixed, event.introduced, event.last_affected))
            if value and (rank, value) != (1, "0")
        )
    except ValueError:
        return "unknown"
    status: Status = "affected" if any(event.introduced == "0" for event in span.events) else "not-affected"
    for at, rank in events:
        if at < ours or (at == ours and rank < 2):
            status = "affected" if rank == 1 else "fixed"
    return status if any(event.introduced for event in span.events) else "unknown"


def _in_git_range(span: Range, sha: str, precedes: Precedes) -> Status:
    starts = [e.introduced == "0" or precedes(e.introduced, sha) for e in span.events if e.introduced]
    ends = [precedes(e.fixed, sha) for e in span.events if e.fixed]
    ends += [not sha.startswith(x) and precedes(x, sha) for e in span.events if (x := e.last_affected)]
    if None in starts or not starts:
        return "unknown"
    if not any(starts):
        return "not-affected"
    # With more starts than ends behind it, the flaw has come back.
    if any(ends) and sum(map(bool, ends)) >= sum(map(bool, starts)):
        return "fixed"
    return "unknown" if None in ends or any(ends) else "affected"


def _key(version: str) -> Any:
    if not (key := version_key(version))[0]:
        raise ValueError(version)
    return key


def _python_key(version: str) -> Any:
    try:
        return Version(version)
    except InvalidVersion:
        raise ValueError(version) from None
