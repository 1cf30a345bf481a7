"""Finding the commits that brought a change to a branch. Lines and citations are leads; the comparison decides."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cache

from bot.branches.ancestry import Ancestry
from bot.branches.fate import Brought
from bot.branches.files import Files
from bot.branches.lines import LEAST_TELLING_LINES, Signed
from bot.branches.sought import Sought
from bot.branches.trail import Touch, Trail
from bot.git.objects import Commit, read_commits
from bot.git.replay import is_contained
from bot.git.workbench import Workbench
from bot.picks.compare.comparer import Case, Comparer
from bot.picks.compare.kinship import LEAST_SHARE
from bot.picks.compare.model import Comparison
from bot.picks.compare.order import telling
from bot.picks.verdict import CONVINCING_SHARE, settles_origin

# Commits that neither cite the change nor are exactly a part of it must have this much of it. Less is chance.
_LEAST_UNCITED_SHARE = 0.25
_MOST_LEADS = 40
_MOST_FILES_AROUND = 1000


@dataclass(frozen=True)
class Arrival:
    # Oldest first.
    commits: tuple[Commit, ...] = ()
    brought: tuple[Brought, ...] = ()
    # It came as a part of a larger commit.
    inside: bool = False
    adapted: bool = False
    # Files of the change of which the commits leave something out.
    left_out: frozenset[str] = frozenset()
    # Why the comparison does not settle it.
    doubt: str = ""
    impostors: tuple[Commit, ...] = ()

    @property
    def lines(self) -> Signed:
        return frozenset().union(*(brought.lines for brought in self.brought))


@dataclass(frozen=True)
class _Lead:
    sha: str
    brought: tuple[Brought, ...]
    # The change's lines that it has.
    shared: Signed
    # It may be some of the change, or have the change among other things.
    may_be_part: bool
    may_hold_it: bool


class ArrivalFinder:
    def __init__(self, bench: Workbench, comparer: Comparer, ancestry: Ancestry, trail: Trail, files: Files) -> None:
        self._bench, self._comparer, self._ancestry, self._trail, self._files = bench, comparer, ancestry, trail, files
        self._commits: dict[str, Commit] = {}
        self._share = cache(comparer.share)
        self._compare, self._around = cache(self._compare_group), cache(self._compare_around)

    def find(self, sought: Sought, tip: str, citing: Sequence[Commit], paths: set[str], younger: int) -> Arrival:
        """Only commits whose age is below `younger` count."""
        cited = {commit.sha: commit for commit in citing if self._ancestry.age(commit.sha) < younger}
        leads = [lead for lead in self._leads(sought, tip, paths) if self._ancestry.age(lead.sha) < younger]
        leads = [lead for lead in leads if lead.sha in cited or lead.may_be_part or lead.may_hold_it][:_MOST_LEADS]
        self._commits |= cited
        self._commits |= read_commits(self._bench.git, {lead.sha for lead in leads} - self._commits.keys())
        parts = self._parts(sought, leads, cited)
        # Older commits with a few of its lines would only spoil the comparison of one that is the whole change.
        for lead in parts[:1] if len(parts) > 1 else ():
            if len(lead.shared) >= CONVINCING_SHARE * len(sought.all_lines) > 0:
                alone = self._of_parts(sought, [lead.sha], [lead], set(cited))
                if alone.commits and not alone.left_out and not alone.doubt:
                    return alone
        # A redone bump or a regeneration cites the change, and has none of its lines.
        shas = {lead.sha for lead in parts} | (cited.keys() - {lead.sha for lead in leads})
        found = self._of_parts(sought, sorted(shas, key=self._ancestry.age, reverse=True), parts, set(cited))
        covered = found.lines
        if found.commits and not found.left_out and 2 * len(covered) >= len(sought.all_lines):
            return found
        for lead in leads:
            is_more = lead.may_hold_it and (len(lead.shared) > len(covered) or not found.commits)
            if is_more and (exact := self._around(sought, lead.sha)) is not None:
                return Arrival((self._commits[lead.sha],), lead.brought, inside=True, adapted=not exact)
        return found

    def _leads(self, sought: Sought, tip: str, paths: set[str]) -> list[_Lead]:
        """Newest first."""
        touches: dict[str, dict[str, Touch]] = defaultdict(dict)
        for path in paths:
            for touch in self._trail.touches(tip, path):
                touches[touch.sha][touch.file.path] = touch
        lines, results = sought.all_lines, {(f.new_mode, f.new_blob) for f in sought.files if not sought.lines[f.path]}
        hunks = {hunk for file in sought.files if not sought.lines[file.path] for hunk in file.hunks}
        leads = []
        for sha in sorted(touches, key=self._ancestry.age):
            own = touches[sha].values()
            brought = tuple(Brought(sha, t.file, t.lines & lines) for t in own if not t.lines.isdisjoint(lines))
            shared = frozenset().union(*(each.lines for each in brought))
            # Binary files, modes and whitespace have no lines to go by.
            alike = any((t.file.new_mode, t.file.new_blob) in results or hunks & set(t.file.hunks) for t in own)
            if shared or alike:
                may_be_part = alike or len(shared) >= LEAST_SHARE * len(frozenset().union(*(t.lines for t in own)))
                leads.append(_Lead(sha, brought, shared, may_be_part, len(shared) >= LEAST_SHARE * len(lines)))
        return leads

    def _parts(self, sought: Sought, leads: list[_Lead], cited: Container[str]) -> list[_Lead]:
        """Of a pick that was made several times, the newest counts."""
        kept, covered = [], set[tuple[str, str]]()
        for lead in leads:
            own = {(each.file.path.rpartition("/")[2], line) for each in lead.brought for line in each.lines}
            if own and own <= covered:
                continue
            commit = self._commits[lead.sha]
            if lead.sha in cited or (lead.may_be_part and self._share(commit, sought.change.span) >= LEAST_SHARE):
                kept.append(lead)
                covered |= own
        return kept

    def _of_parts(self, sought: Sought, shas: list[str], leads: list[_Lead], cited: set[str]) -> Arrival:
        if not shas:
            return Arrival()
        found = dict(zip(shas, self._compare(sought, tuple(shas)), strict=True))
        related = {sha: comparison for sha, comparison in found.items() if comparison.related}
        impostors = tuple(self._commits[sha] for sha in shas if sha in cited and found[sha].content == "unrelated")
        arrival = Arrival(
            tuple(self._commits[sha] for sha in related),
            tuple(brought for lead in leads if lead.sha in related for brought in lead.brought),
            adapted=not all(comparison.exact for comparison in related.values()),
            left_out=frozenset(path for comparison in related.values() for path in _left_out(comparison)),
            doubt=next(filter(None, (_doubt(sha, found[sha]) for sha in shas)), ""),
            impostors=impostors,
        )
        is_chance = arrival.adapted and len(arrival.lines) < _LEAST_UNCITED_SHARE * len(sought.all_lines)
        if not related or (is_chance and cited.isdisjoint(related)):
            return replace(Arrival(impostors=impostors), doubt="" if related else arrival.doubt)
        if arrival.adapted and cited.isdisjoint(related) and 0 < len(sought.all_lines) < LEAST_TELLING_LINES:
            return replace(arrival, doubt=arrival.doubt or "it is too small to tell an adaptation from chance")
        return arrival

    def _compare_group(self, sought: Sought, shas: tuple[str, ...]) -> list[Comparison]:
        case = Case([self._commits[sha] for sha in shas], sought.change.span, sought.change.landing)
        return self._comparer.compare([case])[0]

    def _compare_around(self, sought: Sought, sha: str) -> bool | None:
        """Whether a larger commit has the change exactly, or adapted. None if it does not have it."""
        commit = self._commits[sha]
        if is_contained(self._bench, sought.change.span, sha):
            return True
        if len(sought.all_lines) < LEAST_TELLING_LINES or self._comparer.is_wider_than(commit, _MOST_FILES_AROUND):
            return None
        [[comparison]] = self._comparer.compare([Case([sought.change.commit], commit.span)])
        return comparison.exact if settles_origin(comparison) and not comparison.misplaced else None


def _left_out(comparison: Comparison) -> set[str]:
    """Files that it does not touch, or in which it lacks a stretch of the change and has nothing in its place."""
    omitting = {
        difference.path
        for difference in comparison.differences
        if difference.kind == "source"
        and telling(line[1:] for line in difference.changes)
        and _is_only_omission(difference.changes, comparison, difference.path)
    }
    return omitting | set(comparison.missing_files)


def _is_only_omission(changes: list[str], comparison: Comparison, path: str) -> bool:
    foreign = {line[1:] for excerpt in comparison.foreign if excerpt.path == path for line in excerpt.lines}
    return not telling(line[1:] for line in changes if line[1:] in foreign)


def _doubt(sha: str, comparison: Comparison) -> str:
    if comparison.too_large:
        return f"{sha[:10]} is too large to compare"
    if comparison.unreadable:
        return f"the clone lacks the content of {comparison.unreadable[0]}"
    if comparison.unresolved:
        return f"{sha[:10]} left conflict markers in {comparison.unresolved[0]}"
    if comparison.related and comparison.misplaced:
        return f"{sha[:10]} has its lines in another place in {comparison.misplaced[0]}"
    return ""
