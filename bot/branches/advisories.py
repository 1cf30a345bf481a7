"""Holding branches against the advisories about upstream."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache

from bot.backport.security_fixes import Fixes, fixes_of
from bot.backport.wanted import Wanted, change_of, later_commits, wanted_commit
from bot.branches.exposure import Exposure, FixStanding, exposure
from bot.branches.triage import is_release
from bot.changes import Case, Locator, Presence
from bot.git.objects import existing, is_ancestor, resolve
from bot.git.patches import ABSENT
from bot.osv.ranges import Status, status_of_commit, status_of_version
from bot.osv.records import Advisory
from bot.project.branches import Branch
from bot.rebase.old_base import old_base
from bot.rebase.reverts import find_undone_rebases
from bot.upstream.releases import Release, Releases
from bot.validate.advisories import Catalogue


@dataclass(frozen=True)
class Footing:
    """What of upstream's a branch is based on."""

    branch: Branch
    # Without its remote.
    name: str
    base: str | None
    release: Release | None


@dataclass(frozen=True)
class Cell:
    footing: Footing
    exposure: Exposure
    # What a scanner that goes by the version alone would say.
    by_version: Status
    # The policy's reason for setting the advisory aside.
    excuse: str = ""


@dataclass(frozen=True)
class Assessed:
    advisory: Advisory
    fixes: Fixes
    cells: tuple[Cell, ...]


@dataclass(frozen=True)
class Assessment:
    catalogue: Catalogue
    footings: tuple[Footing, ...]
    advisories: tuple[Assessed, ...]

    @property
    def needs_attention(self) -> bool:
        return any(cell.exposure.state in ("affected", "unknown") for each in self.advisories for cell in each.cells)


class Assessor:
    def __init__(self, locator: Locator, catalogue: Catalogue) -> None:
        self._locator, self._catalogue, self._upstream = locator, catalogue, locator.upstream
        self._releases, self._git = Releases(locator.upstream), locator.bench.git
        self._precedes, self._backports = cache(self._is_before), cache(self._upstreams_backports)

    def assess(
        self,
        branches: Sequence[tuple[Branch, str]],
        advisories: Sequence[Advisory] | None = None,
        *,
        set_aside: bool = True,
    ) -> Assessment:
        """Each branch comes with its name at GitHub. Without `set_aside`, the policy's `ignore` is not used."""
        self._ignored = self._locator.policy.advisories.ignore if set_aside else ()
        locator, tips = self._locator, {branch.sha for branch, _ in branches}
        locator.lineages(tips)
        footings = tuple(self._footing(branch, name) for branch, name in branches)
        fixes = {each: self._fixes(each) for each in (self._catalogue.advisories if advisories is None else advisories)}
        locator.locate([change_of(locator, fix) for each in fixes.values() for fix in each.everything], tips)
        found = (Assessed(x, fixes[x], tuple(self._cell(x, fixes[x], footing) for footing in footings)) for x in fixes)
        return Assessment(self._catalogue, footings, tuple(found))

    def _fixes(self, advisory: Advisory) -> Fixes:
        """A git range may end at the commit that only announces the fixed release."""
        locator, fixes = self._locator, fixes_of(advisory, self._upstream)
        queries = locator.read([change_of(locator, fix) for fix in fixes.everything])
        real = [fix for fix, query in zip(fixes.everything, queries, strict=True) if not is_release(locator, query)]
        return replace(fixes, lines=tuple(filter(None, (tuple(x for x in line if x in real) for line in fixes.lines))))

    def _footing(self, branch: Branch, name: str) -> Footing:
        locator, history = self._locator, self._upstream.history
        if locator.policy.is_own_upstream:
            # A project tags its releases on these very branches.
            found = self._releases.last_before(self._nearest_known(branch.sha))
            return Footing(branch, name, found.sha if found else None, found)
        lineage = locator.lineages([branch.sha])[branch.sha]
        undone = find_undone_rebases(self._git, lineage.commits, lambda sha: bool(history.get(sha)))
        base = old_base(locator, branch.sha, lineage, undone.values())
        return Footing(branch, name, *((base, self._releases.last_before(base)) if history.get(base) else (None, None)))

    def _nearest_known(self, tip: str) -> str:
        """Upstream's copy of the project may lack a branch's newest commits."""
        own = [commit.sha for commit in reversed(self._locator.lineages([tip])[tip].commits)]
        known = existing(self._upstream.git, own)
        return next((sha for sha in own if sha in known), None) or min(
            self._locator.lineages([tip])[tip].bases, default=tip
        )

    def _cell(self, advisory: Advisory, fixes: Fixes, footing: Footing) -> Cell:
        by_version = self._by_version(advisory, footing)
        lines = [[self._standing(fix, footing, by_version) for fix in line] for line in fixes.lines]
        found = exposure(lines, by_version, has_unknown_fix=bool(fixes.unknown))
        for rule in self._ignored if found.state in ("affected", "unknown") else ():
            if advisory.is_named(rule.id) and any(fnmatchcase(footing.name, pattern) for pattern in rule.branches):
                return Cell(footing, Exposure("ignored", "policy", "ignored"), by_version, rule.reason)
        return Cell(footing, found, by_version)

    def _by_version(self, advisory: Advisory, footing: Footing) -> Status:
        base, release = footing.base, footing.release
        status = status_of_version(advisory, release.version) if release else "unknown"
        if not base or status == "affected":
            return status
        if not release or status == "unknown":
            return status_of_commit(advisory, base, self._precedes)
        # Between two releases, the branch may have a flaw that came with the later one.
        following = [] if base == release.sha else self._releases.having(base)[:1]
        return "unknown" if any(status_of_version(advisory, x.version) == "affected" for x in following) else status

    def _standing(self, fix: Wanted, footing: Footing, by_version: Status) -> FixStanding:
        locator, tip, base = self._locator, footing.branch.sha, footing.base
        presence = self._presence(fix, tip)
        if presence.state != "present":
            # The form of the fix that the branch comes closest to stands for it.
            forms = [(fix, presence), *((other, self._presence(other, tip)) for other in self._backports(fix))]
            fix, presence = max(forms, key=lambda x: (x[1].state == "present", x[1].was_taken_in, x[1].has_any))
        if presence.state == "present":
            return FixStanding(fix, presence)
        [query] = locator.read([change_of(locator, fix)])
        later = (*presence.undone_by, *presence.rewritten_by)
        edited = [file.old_path for file in query.code if file.old_mode != ABSENT]
        absent = [path for path in edited if not locator.has_file(tip, path)]
        found = FixStanding(
            fix,
            presence,
            only_upstream_changed_it=all(self._upstream.history.get(commit.sha) for commit in later),
            has_no_place=bool(edited) and not query.versions and absent == edited,
            absent_files=tuple(absent),
        )
        if base and by_version == "fixed":
            upstreams = self._presence(fix, base)
            # Where a clone lacks files, nothing is known to be absent, and that must not count as alike.
            is_alike = bool(presence.absent) and presence.absent <= upstreams.absent
            is_undone = not set(presence.undone_by) <= set(upstreams.undone_by) or presence.state == "reverted"
            is_rewritten = not is_undone and not set(presence.rewritten_by) <= set(upstreams.rewritten_by)
            # In a project's own repository, whatever came after the release is upstream's work too.
            is_alike = is_alike or (is_rewritten and locator.policy.is_own_upstream)
            return replace(
                found,
                is_rewritten=is_rewritten,
                is_as_upstream=is_alike,
                is_later=bool(self._precedes(base, query.change.span[0])),
            )
        if base and by_version == "not-affected":
            is_new = locator.lacks_what_it_edits(query, base) and not locator.lacks_what_it_edits(query, tip)
            return replace(found, has_picked_the_flaw=is_new)
        return found

    def _presence(self, fix: Wanted, tip: str) -> Presence:
        return self._locator.locate([change_of(self._locator, fix)], [tip])[0][tip]

    def _upstreams_backports(self, fix: Wanted) -> list[Wanted]:
        """Upstream's own backports of the fix, and its second attempt after a revert. They have its title and lines."""
        locator, change = self._locator, change_of(self._locator, fix)
        is_reverted = bool(later_commits(fix).reverts)
        entries = filter(None, map(self._upstream.history.get, sorted(locator.namesakes(change))))
        commits = locator.commits(
            [
                entry.sha
                for entry in entries
                if entry.landing not in change.landed
                and entry.sha not in change.landed
                and (is_reverted or not entry.on_default)
            ]
        )
        compared = locator.comparer.compare([Case([commit], change.span, change.landing) for commit in commits])
        is_whole = (each.related and not each.missing_commits for [each] in compared)
        return [wanted_commit(self._upstream, commit) for commit, whole in zip(commits, is_whole, strict=True) if whole]

    def _is_before(self, older: str, newer: str) -> bool | None:
        known = resolve(self._git, older) if re.fullmatch(r"[0-9a-fA-F]{7,40}", older) else None
        return is_ancestor(self._git, known, newer) if known else None
