"""What one of a record's ranges says of a branch, by the rules of OSV's schema. No I/O."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bot.project.osv.records import Affected, AffectedRange, RangeEvent
from bot.project.versions.order import ECOSYSTEMS, VersionOrder, semantic

# `not-affected` means that the flaw came later.
RangeStatus = Literal["affected", "fixed", "not-affected", "unknown"]
# Whether the first commit is the second, or an ancestor of it; None if one is not known.
Precedes = Callable[[str, str], bool | None]

# Go's name for a commit without a tag. Its numbers may have nothing to do with the project's tags.
_PSEUDO_VERSION = re.compile(r"v?\d+\.\d+\.\d+-(?:.*\.)?\d{14}-(?P<commit>[0-9a-f]{12})(?:\+incompatible)?")
_LAST_KNOWN = re.compile(r"<(?P<equal>=?) *(?P<version>\S+)")


@dataclass(frozen=True)
class RangeFinding:
    """What some ranges say. Their points are versions or commits, as the record writes them."""

    status: RangeStatus
    # The points at which the flaw was fixed before the branch.
    fixed_at: tuple[str, ...] = ()
    # The points at which it is introduced after the branch.
    ahead: tuple[str, ...] = ()
    # The branch is affected by a range that says more than "from the start", and more than a commit of one branch.
    is_explicit: bool = False


def commit_of(version: str) -> str | None:
    match = _PSEUDO_VERSION.fullmatch(version)
    return match["commit"] if match else None


def order_of(entry: Affected, span: AffectedRange | None = None) -> VersionOrder | None:
    """The ecosystem's order of versions, or None if it is not known."""
    return (
        semantic if span and span.type == "SEMVER" else ECOSYSTEMS.get(entry.package.ecosystem if entry.package else "")
    )


def version_ranges(entry: Affected) -> list[AffectedRange]:
    """The ranges over versions, with what Go's and GitHub's databases keep in fields of their own."""
    ranges = [each for each in entry.ranges if each.type != "GIT"]
    if custom := entry.ecosystem_specific.custom_ranges:
        # Where a project's versions are no module's, Go's standard range only says "all", and these have the truth.
        ranges = [*(each for each in ranges if each.events != (RangeEvent(introduced="0"),)), *custom]
    if not (last := _LAST_KNOWN.fullmatch(entry.database_specific.last_known_affected_version_range or "")):
        return ranges
    end = RangeEvent(last_affected=last["version"]) if last["equal"] else RangeEvent(fixed=last["version"])
    is_open = (not any(event.fixed or event.last_affected for event in each.events) for each in ranges)
    return [x.model_copy(update={"events": (*x.events, end)}) if o else x for x, o in zip(ranges, is_open, strict=True)]


def named_versions(entry: Affected) -> list[str]:
    """The versions that the ranges name, and that should have a tag."""
    events = (event for each in version_ranges(entry) for event in each.events)
    points = (point for event in events for point in (event.introduced, event.fixed, event.last_affected))
    return [point for point in (*points, *entry.versions) if point and point != "0" and not commit_of(point)]


def together(findings: Iterable[RangeFinding]) -> RangeFinding:
    """One range that affects the branch is enough."""
    found = list(findings)
    statuses: tuple[RangeStatus, ...] = ("affected", "unknown", "fixed", "not-affected")
    return RangeFinding(
        next((status for status in statuses if any(each.status == status for each in found)), "unknown"),
        tuple(point for each in found for point in each.fixed_at),
        tuple(point for each in found for point in each.ahead),
        any(each.is_explicit for each in found),
    )


def in_version_range(
    span: AffectedRange, order: VersionOrder, version: str, has_commit: Callable[[str], bool | None]
) -> RangeFinding:
    """A pseudo-version is judged by its commit. `has_commit` gives None for one that is not known."""
    ours = order(version)
    # At one version, an end comes before the next start, and `last_affected` after both.
    events = [
        (order(point), rank, point)
        for event in span.events
        for rank, point in enumerate((event.fixed, event.introduced, event.last_affected))
        if point and (rank, point) != (1, "0")
    ]
    limits = [order(event.limit) for event in span.events if event.limit and event.limit != "*"]
    is_ordered = all(each is not None for each in (ours, *limits, *(at for at, _, _ in events)))
    if not is_ordered or not any(event.introduced for event in span.events):
        return RangeFinding("unknown")
    if limits and RangeEvent(limit="*") not in span.events and not any(ours < limit for limit in limits):
        return RangeFinding("not-affected")
    events.sort(key=lambda event: event[:2])
    status: RangeStatus = "affected" if RangeEvent(introduced="0") in span.events else "not-affected"
    found = RangeFinding(status)
    is_bounded = any(not commit_of(point) for _, _, point in events)
    for at, rank, point in events:
        commit = commit_of(point)
        reached = "affected" if rank == 1 else "fixed"
        is_behind = has_commit(commit) if commit else at < ours or (at == ours and rank < 2)
        if is_behind is None and found.status != reached:
            found = replace(found, status="unknown")
        elif is_behind:
            found = RangeFinding("affected") if rank == 1 else RangeFinding("fixed", (point,))
        elif rank == 1:
            found = replace(found, ahead=(*found.ahead, point))
    return replace(found, is_explicit=found.status == "affected" and is_bounded)


def in_git_range(span: AffectedRange, sha: str, precedes: Precedes) -> RangeFinding:
    """A commit is affected if it descends from a start of the flaw, and from no end that follows that start."""
    starts = {x: x == "0" or precedes(x, sha) for event in span.events if (x := event.introduced)}
    ends = {x: precedes(x, sha) for event in span.events if (x := event.fixed)}
    ends |= {x: not sha.startswith(x) and precedes(x, sha) for event in span.events if (x := event.last_affected)}
    limits = [x == "*" or (not sha.startswith(x) and precedes(sha, x)) for event in span.events if (x := event.limit)]
    if not starts or None in starts.values() or (None in limits and not any(limits)):
        return RangeFinding("unknown")
    ahead = _having(starts, False)
    passed = _having(ends, True)
    if not any(starts.values()) or (limits and not any(limits)):
        return RangeFinding("not-affected", ahead=ahead)
    standing = [x for x in _having(starts, True) if not any(x == "0" or precedes(x, end) for end in passed)]
    if not standing:
        return RangeFinding("fixed", passed, ahead)
    return RangeFinding("unknown" if None in ends.values() else "affected", ahead=ahead, is_explicit=standing != ["0"])


def _having(points: dict[str, bool | None], answer: bool) -> tuple[str, ...]:
    return tuple(point for point, found in points.items() if found is answer)


def is_listed(entry: Affected, names: Sequence[str]) -> bool:
    """A list names only what was released when it was made, so it can only say that a version is affected."""
    order = order_of(entry) or semantic
    versions = [each for each in map(order, names) if each is not None]
    listed = (each for each in map(order, entry.versions) if each is not None)
    return not set(names).isdisjoint(entry.versions) or any(each in versions for each in listed)
