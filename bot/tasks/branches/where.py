"""Which branches have one change."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.changes import Change, Locator, Presence
from bot.git.objects import commits_between
from bot.project.branches import Branch
from bot.project.order import age_key
from bot.project.upstream.history import LaterCommit
from bot.tasks.pick.own import locate_own, worth_keeping
from bot.tasks.pick.wanted import Wanted, change_of, later_commits, wanted_commit

_MOST_FIXES = 20
_REVISION = re.compile(r"[~^@]|^[0-9a-f]{7,40}$")


@dataclass(frozen=True)
class BranchAnswer:
    branch: Branch
    presence: Presence
    # Upstream's later fixes of the change, which the branch has without them.
    fixes_lacking: tuple[LaterCommit, ...] = ()


@dataclass(frozen=True)
class Whereabouts:
    wanted: Wanted
    change: Change
    # In the order given.
    rows: tuple[BranchAnswer, ...]
    # Upstream's, which still stand.
    reverts: tuple[LaterCommit, ...]
    # If an advisory was asked about: its name, and its fixes beside `wanted`. A row is about all of them.
    advisory: str | None = None
    further_fixes: tuple[Wanted, ...] = ()

    @property
    def in_version_order(self) -> list[BranchAnswer]:
        """Commits have no version, so with any among them the order stays."""
        if any(_REVISION.search(row.branch.name) for row in self.rows):
            return list(self.rows)
        return sorted(self.rows, key=lambda row: age_key(row.branch.name))


def find_whereabouts(locator: Locator, wanted: Wanted, branches: Sequence[Branch]) -> Whereabouts:
    change = change_of(locator, wanted)
    tips = {branch.sha for branch in branches}
    [found] = locator.locate([change], tips)
    origins = [] if wanted.is_own else [wanted]
    if wanted.is_own and any(presence.state != "present" for presence in found.values()):
        parts = locate_own(locator, worth_keeping(locator, commits_between(locator.bench.git, *change.span)), tips)
        origins = list(dict.fromkeys(part.source.wanted for part in parts if part.source))
        for tip in tips:
            each = [part.presences[tip] for part in parts]
            if each and not found[tip].is_proved and all(x.is_proved or x.has_original for x in each):
                found[tip] = min(reversed(each), key=lambda presence: (presence.is_proved, presence.state == "present"))
    later = list(map(later_commits, origins))
    reverts = [x for each in later for x in each.reverts]
    fixes = [x for each in later for x in each.fixes]
    having = {tip for tip in tips if found[tip].has_any}
    lacking = _lacking(locator, fixes[:_MOST_FIXES], having)
    rows = (BranchAnswer(branch, found[branch.sha], tuple(lacking.get(branch.sha, ()))) for branch in branches)
    return Whereabouts(wanted, change, tuple(rows), tuple(reverts))


def _lacking(locator: Locator, fixes: list[LaterCommit], tips: set[str]) -> dict[str, list[LaterCommit]]:
    upstream = locator.upstream
    changes = [change_of(locator, wanted_commit(upstream, locator.commit(fix.sha))) for fix in fixes]
    found = list(zip(fixes, locator.locate(changes, tips, explain=False), strict=True))
    return {tip: [fix for fix, presences in found if not presences[tip].is_proved] for tip in tips}
