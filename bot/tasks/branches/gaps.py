"""What one branch has, and another lacks. A change stays on the list unless it is proved to need nothing."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from bot.base.limits import GAP_CHANGES, TooLarge
from bot.base.progress import progress
from bot.changes import Change, Locator, Query
from bot.git.diffs import changed_paths
from bot.git.objects import Commit
from bot.git.patches import ABSENT
from bot.git.replay import Replay
from bot.git.run import MissingObjects
from bot.git.trees import files_among
from bot.project.branches import Branch
from bot.project.upstream.releases import Release
from bot.tasks.branches.candidates import Candidates
from bot.tasks.branches.gap import Excuse, Gap, Gaps
from bot.tasks.branches.model import together
from bot.tasks.branches.security import with_advisories
from bot.tasks.branches.triage import grouped
from bot.tasks.pick.own import Located, Source, is_marked_drop, locate_own
from bot.tasks.pick.steps import title_of
from bot.tasks.pick.wanted import Wanted, change_of
from bot.tasks.validate.advisories import Catalogue


def find_gaps(
    locator: Locator,
    branch: Branch,
    source: Branch,
    releases: Iterable[Release],
    earlier: Sequence[str] = (),
    catalogue: Catalogue | None = None,
) -> Gaps:
    """`releases` are upstream's and the fork's. `earlier` are commits to leave out, with all before them."""
    candidates = Candidates(locator, branch.sha, source.sha, earlier)
    own = candidates.own_commits()
    upstreams = candidates.upstreams_changes()
    if (count := len(own) + len(upstreams)) > GAP_CHANGES:
        raise TooLarge(
            f"{source.name} has {count:,} changes that {branch.name} may lack, over the limit of {GAP_CHANGES:,}; "
            "are they the right way round? --since REV leaves older ones out"
        )
    inherited = candidates.inherited_changes()
    overridden = [each for each in inherited or () if each not in upstreams]
    finder = _GapFinder(locator, branch.sha, source.sha, releases, catalogue)
    gaps = finder.run(own, upstreams, overridden)
    return Gaps(
        branch,
        source,
        locator.upstream.name,
        tuple(gaps),
        count + len(overridden),
        tuple(finder.excused),
        finder.excuses,
        tuple(finder.superseded),
        is_inheritance_unchecked=inherited is None,
    )


class _GapFinder:
    def __init__(
        self, locator: Locator, branch: str, source: str, releases: Iterable[Release], catalogue: Catalogue | None
    ) -> None:
        self._locator = locator
        self._branch = branch
        self._source = source
        self._catalogue = catalogue
        self._versions: dict[str, list[str]] = defaultdict(list)
        for release in releases:
            self._versions[release.sha].append(release.version)
        self.excused: list[Gap] = []
        self.excuses = Counter[Excuse]()
        self.superseded: list[Gap] = []

    def run(self, own: list[Commit], upstreams: list[Wanted], inherited: list[Wanted]) -> list[Gap]:
        locator = self._locator
        branch = self._branch
        wanted = {change_of(locator, each): each for each in (*inherited, *upstreams)}
        inherited_changes = {change_of(locator, each) for each in inherited}
        found = self._locate(own, wanted)
        lacked = [x for x in found if not (x.presences[branch].is_proved or x.presences[branch].is_as_upstream)]
        locator.locate([each.change for each in lacked], [self._source], explain=False)
        unlike = [each for each in lacked if not self._is_as_on_source(each.change)]
        self.excuses["withdrawn"] += len(lacked) - len(unlike)
        moved_on = [x for x in found if x.presences[branch].is_as_upstream and x.change not in inherited_changes]
        self.superseded = _by_pull_request(found, moved_on, branch)
        gaps = _by_pull_request(found, unlike, branch)
        # Each side keeps the order of its history, which a wrong clock must not upset.
        sides = ([gap for gap in gaps if (gap.first in wanted) is is_upstreams] for is_upstreams in (True, False))
        gaps = list(heapq.merge(*sides, key=lambda gap: gap.first.commit.committed_at))
        excuses = {gap: self._excuse(gap) for gap in with_advisories(locator, gaps, self._catalogue)}
        self.excuses.update(filter(None, excuses.values()))
        self.excused = self._tried(
            [replace(gap, group=why) for gap, why in excuses.items() if why and why != "withdrawn"]
        )
        gaps = self._tried([gap for gap, why in excuses.items() if not why])
        return grouped(locator, gaps, branch, self._source, inherited_changes)

    def _locate(self, own: list[Commit], wanted: Mapping[Change, Wanted]) -> list[Located]:
        locator = self._locator
        branch = self._branch
        queries = locator.read([*wanted, *(Change(commit, title_of(commit)) for commit in own)])
        changes = [query.change for query in self._in_differing_files(queries)]
        theirs = [change for change in changes if change in wanted]
        located = zip(theirs, locator.locate(theirs, [branch], explain=False), strict=True)
        found = [Located(change, presences, Source(wanted[change], identical=True)) for change, presences in located]
        return found + locate_own(locator, [c.commit for c in changes if c not in wanted], [branch], explain=False)

    def _in_differing_files(self, queries: Collection[Query]) -> list[Query]:
        """Where both have the same file, one has whatever the other has. A file that neither has may have moved."""
        git = self._locator.bench.git
        differing = set(changed_paths(git, self._source, self._branch))
        kept = {query: {file.path for file in query.files if file.new_mode != ABSENT} for query in queries}
        there = files_among(git, self._source, set().union(*kept.values()))
        return [query for query in queries if query.paths & differing or (differing and kept[query] - there)]

    def _is_as_on_source(self, change: Change) -> bool:
        """Whether the source has undone or replaced it, and the branch reads the same there."""
        is_whole = self._locator.at(change, self._source).state == "present"
        return not is_whole and self._locator.is_alike(change, self._branch, self._source)

    def _excuse(self, gap: Gap) -> Excuse | None:
        """Why the branch has no need of it. Whatever names an advisory may be a fix, even if it is to be dropped."""
        locator = self._locator
        queries = self._locator.read(gap.changes)
        if all(locator.rules.is_note(path) for query in queries for path in query.paths):
            return "notes"
        if all(not query.is_all_aside and self._only_releases(query.change) for query in queries):
            return "release"
        is_dropped = all(is_marked_drop(locator, change.commit) for change in gap.changes)
        return "withdrawn" if is_dropped and not gap.is_security else None

    def _only_releases(self, change: Change) -> bool:
        shas = {change.commit.sha, *change.commit.parents[1:]}
        return any(self._locator.only_sets_version(change, version) for sha in shas for version in self._versions[sha])

    def _tried(self, gaps: list[Gap]) -> list[Gap]:
        with progress("Trying the picks", len(gaps), after_seconds=1) as advance:
            for place, gap in enumerate(gaps):
                gaps[place] = replace(gap, conflicts=self._conflicts(gap))
                advance(1)
        return gaps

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
