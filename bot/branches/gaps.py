"""What one branch has, and another lacks."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from bot.backport.own import Located, Source, locate_own
from bot.backport.steps import PRIVATE_FIX, title_of
from bot.backport.wanted import Wanted, change_of
from bot.base.limits import GAP_CHANGES, TooLarge
from bot.base.progress import progress
from bot.branches.candidates import Candidates
from bot.branches.model import together
from bot.branches.triage import LEFT_OUT, Group, followed, is_passed_bump, is_release, needs_other_code
from bot.changes import Change, Locator, Presence, Query
from bot.deps.manifests import LISTING
from bot.git.objects import Commit, changed_paths, commits_between
from bot.git.replay import Replay
from bot.git.run import MissingObjects
from bot.project.branches import Branch
from bot.upstream.history import LaterCommit

if TYPE_CHECKING:
    from bot.validate.advisories import Catalogue

_TRIALS_AT_ONCE = 3
_ADVISORY = re.compile(r"\b(?:(?:CVE|GO|RUSTSEC|PYSEC)-\d{4}-\d{3,}|GHSA(?:-[0-9a-z]{4}){3})\b", re.IGNORECASE)


@dataclass(frozen=True)
class Gap:
    """One pull request of upstream's, or one commit."""

    # Oldest first. Several for a pick of several commits.
    changes: tuple[Change, ...]
    presence: Presence
    number: int | None
    # What to give `pick`.
    references: tuple[str, ...]
    advisories: tuple[str, ...] = ()
    was_private: bool = False
    # None if it could not be tried.
    conflicts: tuple[str, ...] | None = None
    group: Group = "other"
    # The branch's changes that it says it fixes or reverts.
    follows: tuple[LaterCommit, ...] = ()
    # It changes only tests, documents or notes.
    is_all_aside: bool = False

    @property
    def first(self) -> Change:
        return self.changes[0]

    @property
    def is_security(self) -> bool:
        return bool(self.advisories) or self.was_private


@dataclass(frozen=True)
class Gaps:
    branch: Branch
    source: Branch
    upstream: str | None
    # Oldest first.
    gaps: tuple[Gap, ...]
    looked_at: int
    # Commits that change nothing but vendored or generated files, which are made again and not picked.
    regenerated: int
    # The source is upstream's, and may have the name of one of the fork's branches.
    of_upstream: bool = False
    # Changes that the branch had and has rewritten since, and picks whose original it has.
    taken_in: tuple[Gap, ...] = ()
    # Changes that the source itself has undone or replaced since, and commits that it marks to be dropped.
    withdrawn: int = 0

    @property
    def to_consider(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.group not in LEFT_OUT]


def find_gaps(
    locator: Locator, branch: Branch, source: Branch, earlier: Sequence[str] = (), catalogue: "Catalogue | None" = None
) -> Gaps:
    """`earlier` are commits to leave out, with all before them."""
    candidates, finder = (
        Candidates(locator, branch.sha, source.sha),
        _GapFinder(locator, branch.sha, source.sha, catalogue),
    )
    own, upstreams = candidates.own_commits(earlier), candidates.upstreams_changes(earlier)
    count = len(own) + len(upstreams)
    if count > GAP_CHANGES:
        raise TooLarge(
            f"{source.name} has {count:,} changes that {branch.name} may lack, over the limit of {GAP_CHANGES:,}; "
            "are they the right way round? --since REV leaves older ones out"
        )
    gaps = finder.run(own, upstreams)
    found = Gaps(branch, source, locator.upstream.name, tuple(gaps), count, finder.regenerated)
    return replace(found, taken_in=tuple(finder.taken_in), withdrawn=finder.withdrawn + candidates.dropped)


class _GapFinder:
    def __init__(self, locator: Locator, branch: str, source: str, catalogue: "Catalogue | None") -> None:
        self._catalogue = catalogue
        self._locator, self._branch, self._source = locator, branch, source
        self._git, self._history = locator.bench.git, locator.upstream.history
        self.regenerated = self.withdrawn = 0
        self.taken_in: list[Gap] = []

    def run(self, own: list[Commit], upstreams: list[Wanted]) -> list[Gap]:
        locator, branch = self._locator, self._branch
        wanted = {change_of(locator, each): each for each in upstreams}
        # Where the two have the same files, one has whatever the other has.
        differing = set(changed_paths(self._git, self._source, branch))
        everything = locator.read([*wanted, *(Change(commit, title_of(commit)) for commit in own)])
        everything = [query for query in everything if query.paths & differing]
        changes = [query.change for query in everything if not self._only_regenerates(query)]
        self.regenerated = len(everything) - len(changes)
        theirs = [change for change in changes if change in wanted]
        located = zip(theirs, locator.locate(theirs, [branch], explain=False), strict=True)
        found = [Located(change, presences, Source(wanted[change], identical=True)) for change, presences in located]
        found += locate_own(locator, [c.commit for c in changes if c not in wanted], [branch], explain=False)
        absent = [each for each in found if not each.presences[branch].was_taken_in]
        lacked = self._still_on_source(absent)
        self.withdrawn = len(absent) - len(lacked)
        gaps = _by_pull_request(found, lacked, branch)
        self.taken_in = _by_pull_request(found, [each for each in found if each.presences[branch].had_it], branch)
        # Each side keeps the order of its history, which a wrong clock must not upset.
        sides = ([gap for gap in gaps if (gap.first in wanted) is is_upstreams] for is_upstreams in (True, False))
        gaps = list(heapq.merge(*sides, key=lambda gap: gap.first.commit.committed_at))
        with (
            progress("Trying the picks", len(gaps), after_seconds=1) as advance,
            ThreadPoolExecutor(_TRIALS_AT_ONCE) as pool,
        ):
            for place, conflicts in enumerate(pool.map(self._conflicts, gaps)):
                gaps[place] = replace(gaps[place], conflicts=conflicts)
                advance(1)
        return self._grouped(self._with_advisories(gaps), set(wanted))

    def _grouped(self, gaps: list[Gap], upstreams: set[Change]) -> list[Gap]:
        locator, found, carried = self._locator, [], set[str]()
        for gap in gaps:
            queries = locator.read(gap.changes)
            paths = {path for query in queries for path in query.paths}
            commits = locator.commits([sha for change in gap.changes for sha in self._commits_of(change)])
            follows = followed(locator, commits, self._branch)
            group: Group = "other"
            if gap.is_security and self._catalogue and self._recorded(gap, ()):
                group = "security"
            elif all(is_release(locator, query) for query in queries):
                group = "release"
            elif all(map(locator.rules.is_note, paths)):
                group = "notes"
            elif gap.is_security:
                group = "security"
            elif all(is_passed_bump(locator, query, self._branch) for query in queries):
                group = "release"
            elif gap.presence.state != "missing":
                group = "incomplete"
            elif follows:
                group = "follow-up"
            # A commit that builds on an earlier one of the fork's own is lost with that one.
            elif gap.conflicts and carried.isdisjoint(paths) and needs_other_code(locator, queries[0], self._branch):
                group = "no-such-code"
            if gap.first not in upstreams and group not in LEFT_OUT:
                carried |= paths
            found.append(replace(gap, group=group, follows=follows, is_all_aside=all(q.is_all_aside for q in queries)))
        return found

    def _only_regenerates(self, query: Query) -> bool:
        """Such a commit is made again, and not picked. One that patches vendored code by hand is picked."""
        is_generated = all(map(self._locator.rules.is_generated, query.paths))
        return is_generated and (
            query.too_large or (not query.code and all(p.endswith(LISTING) for p in query.versions))
        )

    def _still_on_source(self, lacked: list[Located]) -> list[Located]:
        """Without what the source has reverted, those reverts, and what it has rewritten as the branch has it."""
        changes = [each.change for each in lacked]
        at_source = [found[self._source] for found in self._locator.locate(changes, [self._source], explain=False)]
        reverted = {change for change, found in zip(changes, at_source, strict=True) if found.state == "reverted"}
        undoers = {later.sha for found in at_source if found.state == "reverted" for later in found.undone_by}
        undoers |= {entry.landing for sha in undoers if (entry := self._history.get(sha))}
        kept, later_paths = [], set[str]()
        for each, there, query in reversed(list(zip(lacked, at_source, self._locator.read(changes), strict=True))):
            if each.change in reverted or (each.change.commit.sha in undoers and self._only_undoes(each, reverted)):
                continue
            # A rebase often folds a carry and its later corrections into one commit, which is none of them.
            absent = each.presences[self._branch].absent
            if later_paths & query.paths or not (absent and absent <= there.absent):
                kept.append(each)
                later_paths |= query.paths
        return kept[::-1]

    def _only_undoes(self, each: Located, reverted: set[Change]) -> bool:
        """A commit may also put a better fix in the place of one."""
        [own, *others] = self._locator.read([each.change, *reverted])
        restored = {f"+{line[1:]}" for other in others for line in other.lines if line[0] == "-"}
        return all(line in restored for line in own.lines if line[0] == "+")

    def _conflicts(self, gap: Gap) -> tuple[str, ...] | None:
        try:
            if len(gap.changes) == 1:
                return self._without_notes(self._locator.trial(gap.first.span, self._branch).conflicts)
            replay = Replay(self._locator.bench, self._branch)
            for change in gap.changes:
                merged = replay.attempt(change.span)
                if conflicts := self._without_notes(merged.conflicts):
                    return conflicts
                replay.keep(merged)
            return ()
        except MissingObjects:
            return None

    def _without_notes(self, conflicts: Iterable[str]) -> tuple[str, ...]:
        """`pick` settles those."""
        return tuple(path for path in conflicts if not self._locator.rules.is_note(path))

    def _with_advisories(self, gaps: list[Gap]) -> list[Gap]:
        shas = [[sha for change in gap.changes for sha in self._commits_of(change)] for gap in gaps]
        self._locator.commits([sha for each in shas for sha in each])
        found = []
        for gap, commits in zip(gaps, map(self._locator.commits, shas), strict=True):
            names = (name.partition("-") for commit in commits for name in _ADVISORY.findall(commit.message))
            spelled = dict.fromkeys(f"{kind.upper()}-{rest.lower()}" for kind, _, rest in names)
            was_private = any(commit.subject.startswith(PRIVATE_FIX) for commit in commits)
            every_name = sorted({*spelled, *self._recorded(gap, spelled)})
            found.append(replace(gap, advisories=tuple(every_name), was_private=was_private))
        return found

    def _recorded(self, gap: Gap, mentioned: Iterable[str]) -> list[str]:
        """The ids and aliases of the records that name it as a fix, or that its messages name."""
        if not self._catalogue:
            return []
        originals = filter(None, map(self._history.named, gap.references))
        shas = {*(sha for change in gap.changes for sha in change.landed), *(entry.sha for entry in originals)}
        # A commit that is only a part of a pull request has that number too.
        number = (
            gap.number if str(gap.number) in gap.references or not self._history.get(gap.first.commit.sha) else None
        )
        named = (each for each in self._catalogue.advisories if any(map(each.is_named, mentioned)))
        return [name for advisory in (*self._catalogue.fixed_by(number, shas), *named) for name in advisory.names]

    def _commits_of(self, change: Change) -> list[str]:
        sha = change.commit.sha
        if change.commit.subject.startswith(PRIVATE_FIX):
            return [commit.sha for commit in commits_between(self._git, *change.span)]
        return [sha, *(entry.sha for entry in self._history.members(sha))]


def _by_pull_request(everything: list[Located], lacked: list[Located], branch: str) -> list[Gap]:
    def key(each: Located) -> object:
        return (each.source and each.source.wanted.number) or each.change

    siblings: dict[object, list[Located]] = defaultdict(list)
    groups: dict[object, list[Located]] = defaultdict(list)
    for table, members in ((siblings, everything), (groups, lacked)):
        for each in members:
            table[key(each)].append(each)
    gaps = []
    for name, group in groups.items():
        state = together(each.presences[branch] for each in siblings[name])
        is_whole = len(group) == len(siblings[name])
        # An adapted pick is taken as it is, since upstream's own change may not fit.
        references = (
            each.source.wanted.reference
            if each.source and each.source.identical and is_whole
            else each.change.commit.sha[:12]
            for each in group
        )
        gaps.append(
            Gap(
                tuple(each.change for each in group),
                replace(group[0].presences[branch], state=state),
                name if isinstance(name, int) else None,
                tuple(dict.fromkeys(references)),
            )
        )
    return gaps
