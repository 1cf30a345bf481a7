"""Gathering what each branch has of each advisory's fixes, and what its version says."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache

from bot.changes import Case, Echoes, Locator, looks_like_a_release
from bot.git.objects import existing
from bot.git.patches import ABSENT, Span
from bot.git.run import MissingObjects
from bot.project.branches import Branch
from bot.project.osv.records import Advisory
from bot.project.upstream.releases import Releases, releases_in
from bot.tasks.advisories.exposure import Assessed, Cell, Exposure, FixStanding, UpstreamBase, VersionStanding, exposure
from bot.tasks.advisories.fix_finder import Candidate, FixFinder
from bot.tasks.advisories.numbering import ByVersion, Numbering
from bot.tasks.pick.security_fixes import Fixes, fixes_of
from bot.tasks.pick.wanted import Wanted, change_of, later_commits, wanted_commit, wanted_commits
from bot.tasks.rebase.old_base import old_base
from bot.tasks.rebase.reverts import find_undone_rebases
from bot.tasks.validate.advisories import Catalogue


@dataclass(frozen=True)
class Assessment:
    catalogue: Catalogue
    bases: tuple[UpstreamBase, ...]
    advisories: tuple[Assessed, ...]

    @property
    def needs_attention(self) -> bool:
        return any(each.is_open for each in self.advisories)


def upstreams_commits_under(locator: Locator, tips: Sequence[str]) -> dict[str, str]:
    """For each tip that has one, the commit of upstream's whose files it has."""
    history = locator.upstream.history
    found = {}
    for tip, lineage in locator.lineages(tips).items():
        undone = find_undone_rebases(locator.bench.git, lineage.commits, lambda sha: bool(history.get(sha)))
        found[tip] = old_base(locator, tip, lineage, undone.values())
    return {tip: base for tip, base in found.items() if history.get(base)}


class Assessor:
    def __init__(self, locator: Locator, catalogue: Catalogue) -> None:
        self._locator = locator
        self._catalogue = catalogue
        self._upstream = locator.upstream
        releases = Releases(self._upstream.git, self._upstream.refs())
        self._numbering = Numbering(locator.bench.git, releases, catalogue.subject, self._upstream.tips.default)
        self._echoes = Echoes(locator.bench.git, locator.upstream, locator.rules)
        self._releases = releases_in(locator.upstream.refs())
        self._lookalikes = cache(self._find_lookalikes)

    def assess(
        self,
        branches: Sequence[tuple[Branch, str]],
        advisories: Sequence[Advisory] | None = None,
        *,
        set_aside: bool = True,
    ) -> Assessment:
        """Each branch comes with its name at GitHub. Without `set_aside`, the policy's `ignore` is not used."""
        self._ignored = self._locator.policy.advisories.ignore if set_aside else ()
        locator = self._locator
        tips = [branch.sha for branch, _ in branches]
        under = upstreams_commits_under(locator, tips)
        bases = tuple(self._base(branch, name, under.get(branch.sha)) for branch, name in branches)
        fixes = {each: self._fixes(each) for each in (self._catalogue.advisories if advisories is None else advisories)}
        locator.locate([change_of(locator, fix) for each in fixes.values() for fix in each.everything], set(tips))
        found = (Assessed(x, fixes[x], tuple(self._cell(x, fixes[x], base) for base in bases)) for x in fixes)
        return Assessment(self._catalogue, bases, tuple(found))

    def with_candidates(self, found: Assessment, *, even_if_closed: bool = False) -> Assessment:
        """Propose fixes where none is known. Advisories that a branch is open to get the budget first."""
        finder = FixFinder(self._locator.bench.git, self._locator.rules)
        wanting = [x for x in reversed(found.advisories) if not x.fixes.lines and (x.is_open or even_if_closed)]
        proposed = {x.advisory.id: self._candidates(finder, x) for x in sorted(wanting, key=lambda x: not x.is_open)}
        everything = (replace(x, candidates=proposed.get(x.advisory.id, ())) for x in found.advisories)
        return replace(found, advisories=tuple(everything))

    def _candidates(self, finder: FixFinder, assessed: Assessed) -> tuple[Candidate, ...]:
        """They come from the last fixed release that descends from an open branch, as that is the one to take."""
        releases = self._numbering.fixing_work(assessed.advisory)
        bases = {cell.base.sha for cell in assessed.cells if cell.base.sha and cell.exposure.is_open}
        later = (x for x in reversed(releases) if any(self._numbering.precedes(base, x.span[1]) for base in bases))
        if not releases:
            return ()
        release = next(later, releases[-1])
        found = finder.candidates(assessed.advisory, release, [each for each in releases if each != release])
        wanted = wanted_commits(self._upstream, [each.commit for each in found])
        return tuple(
            replace(each, number=None if change.commit else change.number, title=change.landing.pull.title)
            for each, change in zip(found, wanted, strict=True)
        )

    def _fixes(self, advisory: Advisory) -> Fixes:
        """A record may name the commit that only announces the fixed release. To have that proves nothing."""
        locator = self._locator
        fixes = fixes_of(advisory, self._upstream)
        queries = dict(
            zip(fixes.everything, locator.read([change_of(locator, x) for x in fixes.everything]), strict=True)
        )
        doubted = [fix for fix, x in queries.items() if x.is_all_aside or looks_like_a_release(locator, x)]
        idle = [fix for fix in doubted if queries[fix].is_all_aside or self._only_releases(fix)]
        lines = filter(None, (tuple(fix for fix in line if fix not in idle) for line in fixes.lines))
        return replace(fixes, lines=tuple(lines), doubted=tuple(fix for fix in doubted if fix not in idle))

    def _only_releases(self, fix: Wanted) -> bool:
        change = change_of(self._locator, fix)
        versions = (release.version for release in self._releases if release.sha == change.commit.sha)
        return any(self._locator.only_sets_version(change, version) for version in versions)

    def _base(self, branch: Branch, name: str, sha: str | None) -> UpstreamBase:
        if self._locator.policy.is_own_upstream:
            # A project tags its releases on these very branches.
            release = self._numbering.release_under(self._nearest_known(branch.sha))
            is_on_the_branch = release and not (sha and self._numbering.precedes(release.sha, sha))
            return UpstreamBase(branch, name, release.sha if release and is_on_the_branch else sha, release)
        return UpstreamBase(branch, name, sha, self._numbering.release_under(sha) if sha else None)

    def _nearest_known(self, tip: str) -> str:
        """Upstream's copy of the project may lack a branch's newest commits."""
        own = [commit.sha for commit in reversed(self._locator.lineages([tip])[tip].commits)]
        known = existing(self._upstream.git, own)
        return next((sha for sha in own if sha in known), None) or min(
            self._locator.lineages([tip])[tip].bases, default=tip
        )

    def _cell(self, advisory: Advisory, fixes: Fixes, base: UpstreamBase) -> Cell:
        numbered = self._numbering.judge(advisory, base.sha) if base.sha else ByVersion("unknown")
        lines = [[self._standing(fix, base, numbered) for fix in line] for line in fixes.lines]
        version = self._version_standing(numbered, fixes, base)
        found = exposure(lines, version, has_unknown_fix=not fixes.are_certain)
        for rule in self._ignored if found.is_open else ():
            if advisory.is_named(rule.id) and any(fnmatchcase(base.name, pattern) for pattern in rule.branches):
                return Cell(base, Exposure("ignored", "policy", "ignored"), version, rule.reason)
        return Cell(base, found, version)

    def _version_standing(self, numbered: ByVersion, fixes: Fixes, base: UpstreamBase) -> VersionStanding:
        """Where the fixes are known, their places show what the fork has done. Otherwise any file may be the one."""
        fixed_in = [*(sha for _, sha in numbered.fixing), *(fix.landing.after for fix in fixes.everything)]
        returns = [] if numbered.status == "not-affected" else self._after_fix(numbered.introducing, fixed_in)
        found = VersionStanding(numbered.status, numbered.is_explicit, bool(returns))
        if not base.sha:
            return found
        is_blind = not (fixes.lines and fixes.are_certain)
        fixing = numbered.fixing if is_blind and numbered.status == "fixed" else ()
        introducing = numbered.introducing[:1] if is_blind and numbered.status == "not-affected" else returns
        own = base.sha, base.branch.sha
        try:
            taking_back = dict.fromkeys(path for work in fixing for path in self._echoes.undone(own, work))
            repeating = dict.fromkeys(path for work in introducing for path in self._echoes.repeated(own, work))
        except MissingObjects:
            return replace(found, status="unknown")
        return replace(found, taking_back=tuple(taking_back), repeating=tuple(repeating))

    def _after_fix(self, works: Sequence[Span], fixes: Sequence[str]) -> list[Span]:
        """The work that brings the flaw back. Other ranges start later too, but on branches that never had the fix."""
        precedes = self._numbering.precedes
        found = []
        for start, end in works:
            if earlier := [sha for sha in fixes if precedes(sha, end)]:
                found.append((next((sha for sha in reversed(earlier) if precedes(start, sha)), start), end))
        return found

    def _standing(self, fix: Wanted, base: UpstreamBase, numbered: ByVersion) -> FixStanding:
        locator = self._locator
        tip = base.branch.sha
        precedes = self._numbering.precedes
        change = change_of(locator, fix)
        presence = locator.locate([change], [tip])[0][tip]
        released = numbered.release.sha if numbered.release else base.sha
        found = FixStanding(fix, presence, is_released=bool(released and precedes(change.commit.sha, released)))
        if presence.is_proved:
            return found
        [query] = locator.read([change])
        edited = [file.old_path for file in query.code if file.old_mode != ABSENT]
        absent = [path for path in edited if not locator.has_file(tip, path)]
        has_no_place = bool(edited) and not query.versions and absent == edited
        lookalikes = (x for x in self._lookalikes(fix) if locator.at(change_of(locator, x), tip).is_proved)
        found = replace(found, has_no_place=has_no_place, absent_files=tuple(absent), lookalike=next(lookalikes, None))
        if not base.sha or numbered.status not in ("fixed", "not-affected"):
            return found
        is_new = locator.lacks_what_it_edits(query, base.sha) and not locator.lacks_what_it_edits(query, tip)
        return replace(
            found,
            is_as_base=base.sha == tip or locator.is_alike(change, tip, base.sha),
            is_later=bool(precedes(base.sha, change.span[0])),
            has_picked_the_flaw=is_new,
        )

    def _find_lookalikes(self, fix: Wanted) -> list[Wanted]:
        """What may be upstream's backport of the fix, or its second attempt. It has the fix's title and lines."""
        locator = self._locator
        change = change_of(self._locator, fix)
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
