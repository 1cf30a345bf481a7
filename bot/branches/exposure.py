"""Whether one branch is open to one advisory, from its content and its version. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.backport.wanted import Wanted
from bot.changes import Presence
from bot.osv.ranges import Status

State = Literal["fixed", "affected", "not-affected", "ignored", "unknown"]
Basis = Literal["content", "version", "policy"]
Reason = Literal[
    "has-fix", "upstream-built-on-it", "lacks-fix", "half", "undone", "no-such-files", "unproved", "unknown-fix",
    "upstream-reverted", "has-the-code", "version", "no-fix-named", "ignored",
]  # fmt: skip


@dataclass(frozen=True)
class FixStanding:
    """One fix on one branch."""

    fix: Wanted
    presence: Presence
    # The branch lacks no more of it than the upstream commit under the branch does.
    is_as_upstream: bool = False
    # Since that commit of upstream's, the fix's lines have been rewritten, and none has been undone.
    is_rewritten: bool = False
    # That commit of upstream's came before the fix, on the fix's own line.
    is_later: bool = False
    # Every commit that has changed the fix's lines since is upstream's.
    only_upstream_changed_it: bool = False
    # The branch has none of the files that it edits.
    has_no_place: bool = False
    absent_files: tuple[str, ...] = ()
    # The branch has the lines that it replaces, and the upstream commit under the branch does not.
    has_picked_the_flaw: bool = False

    @property
    def is_built_on(self) -> bool:
        """The branch descends from the fix, and upstream has rewritten it since without taking it back."""
        presence = self.presence
        return presence.how == "merge" and presence.had_it and self.only_upstream_changed_it


@dataclass(frozen=True)
class Exposure:
    state: State
    basis: Basis
    reason: Reason
    # The line of fixes that the branch comes closest to.
    standings: tuple[FixStanding, ...] = ()

    @property
    def to_pick(self) -> list[Wanted]:
        lacking = [each.fix for each in self.standings if not each.presence.was_taken_in]
        return lacking if self.state == "affected" else []


def exposure(lines: Sequence[Sequence[FixStanding]], by_version: Status, *, has_unknown_fix: bool) -> Exposure:
    """`lines` has the fixes of each line of upstream. A branch needs all those of one line."""
    if not lines:
        return Exposure(by_version, "version", "unknown-fix" if has_unknown_fix else "no-fix-named")
    line = tuple(max(lines, key=_closeness))

    def answer(state: State, basis: Basis, reason: Reason) -> Exposure:
        return Exposure(state, basis, reason, line)

    lacking = [each for each in line if each.presence.state != "present"]
    if not lacking and not has_unknown_fix:
        return answer("fixed", "content", "has-fix")
    # Upstream says that this version is fixed, and the branch has all of the fix that this version has.
    if by_version == "fixed" and all(each.is_as_upstream and not each.is_later for each in lacking):
        if any(each.presence.state == "reverted" for each in lacking):
            return answer("unknown", "content", "upstream-reverted")
        return answer(
            "fixed", "version", "upstream-built-on-it" if any(x.presence.has_any for x in lacking) else "version"
        )
    if not lacking:
        return answer("unknown", "content", "unknown-fix")
    if all(each.is_built_on for each in lacking) and not has_unknown_fix:
        return answer("fixed", "content", "upstream-built-on-it")
    if all(each.is_rewritten for each in lacking):
        return answer("unknown", "content", "unproved")
    if any(each.presence.undone_by or each.presence.state == "reverted" for each in lacking):
        return answer("affected", "content", "undone")
    if by_version == "not-affected" and not any(each.presence.has_any for each in line):
        is_exposed = any(each.has_picked_the_flaw for each in lacking)
        return answer("affected", "content", "has-the-code") if is_exposed else answer(by_version, "version", "version")
    if all(each.presence.state == "unknown" for each in lacking):
        return answer("unknown", "content", "unproved")
    if all(each.has_no_place for each in line):
        return answer("unknown", "content", "no-such-files")
    return answer("affected", "content", "half" if any(each.presence.has_any for each in line) else "lacks-fix")


def _closeness(line: Sequence[FixStanding]) -> tuple[bool, bool, float]:
    states = [each.presence for each in line]
    is_whole, was_whole = all(x.state == "present" for x in states), all(x.was_taken_in for x in states)
    return is_whole, was_whole, sum(x.has_any or x.state == "reverted" for x in states) / len(states)
