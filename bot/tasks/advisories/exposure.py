"""Deciding whether a branch is open to an advisory. No other file can say `fixed` or `not-affected`. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.changes import Presence
from bot.project.branches import Branch
from bot.project.osv.ranges import RangeStatus
from bot.project.osv.records import Advisory
from bot.project.upstream.releases import Release
from bot.tasks.advisories.fix_finder import Candidate
from bot.tasks.pick.security_fixes import Fixes
from bot.tasks.pick.wanted import Wanted

ExposureState = Literal["fixed", "affected", "not-affected", "ignored", "unknown"]
ExposureBasis = Literal["content", "version", "policy"]
ExposureReason = Literal[
    "has-fix", "upstream-built-on-it", "lacks-fix", "half", "undone", "no-such-files", "unproved", "unknown-fix",
    "upstream-reverted", "has-the-code", "version", "no-fix-named", "ignored", "still-listed", "takes-back-work",
    "repeats-work", "edited-there", "lookalike",
]  # fmt: skip


@dataclass(frozen=True)
class FixStanding:
    """One fix on one branch. The branch's base is the commit of upstream's under it."""

    fix: Wanted
    presence: Presence
    # Where the fix belongs, the branch reads just as its base does.
    is_as_base: bool = False
    # The release that the branch is based on has the fix.
    is_released: bool = False
    # The base came before the fix, on the fix's own line.
    is_later: bool = False
    # The branch has none of the files that it edits.
    has_no_place: bool = False
    absent_files: tuple[str, ...] = ()
    # The branch has the lines that it replaces, and the base does not.
    has_picked_the_flaw: bool = False
    # A commit of upstream's that the branch has, and that seems to be a backport of the fix.
    lookalike: Wanted | None = None


@dataclass(frozen=True)
class VersionStanding:
    """What the record's ranges say of the branch's base, and what the fork's own commits do against that."""

    status: RangeStatus
    # The record names this very version as affected, and not just all versions.
    is_explicit: bool = False
    # The flaw comes back in a later version.
    comes_back: bool = False
    # Files in which the fork takes back work that came with the fixed version, or repeats work that brings the flaw.
    taking_back: tuple[str, ...] = ()
    repeating: tuple[str, ...] = ()


@dataclass(frozen=True)
class Exposure:
    state: ExposureState
    basis: ExposureBasis
    reason: ExposureReason
    # The line of fixes that the branch comes closest to.
    standings: tuple[FixStanding, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.state in ("affected", "unknown")

    @property
    def to_pick(self) -> list[Wanted]:
        lacking = [each.fix for each in self.standings if not each.presence.is_proved]
        return lacking if self.state == "affected" else []


@dataclass(frozen=True)
class UpstreamBase:
    """What of upstream's a branch is based on."""

    branch: Branch
    # Without its remote.
    name: str
    sha: str | None
    release: Release | None


@dataclass(frozen=True)
class Cell:
    base: UpstreamBase
    exposure: Exposure
    by_version: VersionStanding
    # The policy's reason for setting the advisory aside.
    excuse: str = ""


@dataclass(frozen=True)
class Assessed:
    advisory: Advisory
    fixes: Fixes
    cells: tuple[Cell, ...]
    # If no fix is known: the changes that may be it, the likeliest first. No answer depends on them.
    candidates: tuple[Candidate, ...] = ()

    @property
    def is_open(self) -> bool:
        return any(cell.exposure.is_open for cell in self.cells)


def exposure(lines: Sequence[Sequence[FixStanding]], version: VersionStanding, *, has_unknown_fix: bool) -> Exposure:
    """`lines` has the fixes of each line of upstream. A branch needs all those of one line."""
    line = tuple(max(lines, key=_closeness, default=()))
    lacking = [each for each in line if not each.presence.is_proved]
    if line and not lacking and not has_unknown_fix:
        found = _with_every_fix(line, version)
    elif version.status in ("fixed", "not-affected") and all(each.is_as_base for each in lacking):
        found = _by_version(line, lacking, version, has_unknown_fix=has_unknown_fix)
    elif not line:
        found = version.status, "version", "unknown-fix" if has_unknown_fix else "no-fix-named"
    else:
        found = _without_a_fix(line, lacking, version)
    return Exposure(*found, line)


Answer = tuple[ExposureState, ExposureBasis, ExposureReason]


def _with_every_fix(line: Sequence[FixStanding], version: VersionStanding) -> Answer:
    if version.is_explicit and all(each.is_released for each in line):
        return "unknown", "version", "still-listed"
    if version.repeating:
        return "unknown", "content", "repeats-work"
    is_whole = all(each.presence.state == "present" for each in line)
    return "fixed", "content", "has-fix" if is_whole else "upstream-built-on-it"


def _by_version(
    line: Sequence[FixStanding], lacking: Sequence[FixStanding], version: VersionStanding, *, has_unknown_fix: bool
) -> Answer:
    """The version clears the branch, which is just as that version has it wherever it lacks a known fix."""
    if version.status == "fixed" and any(each.is_later for each in lacking) and not version.comes_back:
        return _without_a_fix(line, lacking, version)
    if version.status == "fixed" and any(each.presence.state == "reverted" for each in lacking):
        return "unknown", "content", "upstream-reverted"
    if version.taking_back:
        return "unknown", "content", "takes-back-work"
    if version.repeating:
        return "unknown", "content", "repeats-work"
    if not line:
        return version.status, "version", "unknown-fix" if has_unknown_fix else "no-fix-named"
    is_built_on = version.status == "fixed" and any(each.presence.has_any for each in lacking)
    return version.status, "version", "upstream-built-on-it" if is_built_on else "version"


def _without_a_fix(line: Sequence[FixStanding], lacking: Sequence[FixStanding], version: VersionStanding) -> Answer:
    if not lacking:
        return "unknown", "content", "unknown-fix"
    if all(each.lookalike for each in lacking):
        return "unknown", "content", "lookalike"
    undoers = [commit for each in lacking for commit in each.presence.undone_by]
    if version.status == "fixed" and undoers and all(commit.number for commit in undoers):
        return "unknown", "content", "upstream-reverted"
    if undoers or any(each.presence.state == "reverted" for each in lacking):
        return "affected", "content", "undone"
    if all(each.presence.state in ("unknown", "rewritten") for each in lacking):
        return "unknown", "content", "unproved"
    if version.status == "not-affected" and any(each.has_picked_the_flaw for each in lacking):
        return "affected", "content", "has-the-code"
    is_cleared = version.status == "not-affected" or (
        version.status == "fixed" and not any(x.is_later for x in lacking)
    )
    if is_cleared:
        return "unknown", "content", "edited-there"
    if all(each.has_no_place for each in line):
        return "unknown", "content", "no-such-files"
    return "affected", "content", "half" if any(each.presence.has_any for each in line) else "lacks-fix"


def _closeness(line: Sequence[FixStanding]) -> tuple[bool, bool, float]:
    states = [each.presence for each in line]
    is_whole = all(x.state == "present" for x in states)
    is_proved = all(x.is_proved for x in states)
    return is_whole, is_proved, sum(x.has_any or x.state == "reverted" for x in states) / len(states)
