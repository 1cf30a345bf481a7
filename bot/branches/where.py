"""Which branches have one change."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.branches.locator import Locator
from bot.branches.model import Branch, Change, Presence
from bot.branches.order import age_key
from bot.branches.own import locate_own, worth_keeping
from bot.git.objects import commits_between
from bot.picks.picker import Wanted, wanted_commit
from bot.upstream.history import LaterCommit

_MOST_FIXES = 20
_REVISION = re.compile(r"[~^@]|^[0-9a-f]{7,40}$")


@dataclass(frozen=True)
class Row:
    branch: Branch
    presence: Presence
    # Upstream's later fixes of the change, which the branch has without them.
    fixes_lacking: tuple[LaterCommit, ...] = ()


@dataclass(frozen=True)
class Whereabouts:
    wanted: Wanted
    change: Change
    # In the order given.
    rows: tuple[Row, ...]
    # Upstream's, which still stand.
    reverts: tuple[LaterCommit, ...]

    @property
    def in_version_order(self) -> list[Row]:
        """Commits have no version, so with any among them the order stays."""
        if any(_REVISION.search(row.branch.name) for row in self.rows):
            return list(self.rows)
        return sorted(self.rows, key=lambda row: age_key(row.branch.name))


def find_whereabouts(locator: Locator, wanted: Wanted, branches: Sequence[Branch]) -> Whereabouts:
    change, tips = locator.change_of(wanted), {branch.sha for branch in branches}
    [found] = locator.locate([change], tips)
    origins = [] if wanted.is_own else [wanted]
    if wanted.is_own and any(presence.state != "present" for presence in found.values()):
        parts = locate_own(locator, worth_keeping(locator, commits_between(locator.bench.git, *change.span)), tips)
        origins = list(dict.fromkeys(part.source.wanted for part in parts if part.source))
        for tip in tips:
            if parts and found[tip].state != "present" and all(p.presences[tip].state == "present" for p in parts):
                found[tip] = parts[-1].presences[tip]
    history = locator.upstream.history
    reverts = [later for each in origins for later in history.reverts(each.number or None, each.landing.commits)]
    fixes = [later for each in origins for later in history.fixes(each.number or None, each.landing.commits)]
    having = {tip for tip in tips if found[tip].has_any}
    lacking = _lacking(locator, [fix for fix in fixes if fix not in reverts][:_MOST_FIXES], having)
    rows = (Row(branch, found[branch.sha], tuple(lacking.get(branch.sha, ()))) for branch in branches)
    return Whereabouts(wanted, change, tuple(rows), tuple(reverts))


def _lacking(locator: Locator, fixes: list[LaterCommit], tips: set[str]) -> dict[str, list[LaterCommit]]:
    upstream = locator.upstream
    changes = [locator.change_of(wanted_commit(upstream, locator.commit(fix.sha))) for fix in fixes]
    found = list(zip(fixes, locator.locate(changes, tips), strict=True))
    return {tip: [fix for fix, presences in found if presences[tip].state != "present"] for tip in tips}
