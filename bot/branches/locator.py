"""How changes stand on branches: how each got there, and whether it is still there."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product

from bot.base.progress import progress
from bot.branches.ancestry import Ancestry
from bot.branches.arrival import Arrival, ArrivalFinder
from bot.branches.bumps import BumpFinder
from bot.branches.fate import Brought, FateFinder
from bot.branches.files import Files, Unreadable
from bot.branches.model import Change, How, Presence, best
from bot.branches.sought import Sought
from bot.branches.trail import Trail
from bot.branches.versions import Raised, raised_by
from bot.config.policy import Policy
from bot.conventions import convention_of
from bot.git.lineage import Lineage, lineages
from bot.git.mirror import is_damage
from bot.git.objects import Commit, read_commits
from bot.git.patches import Patch, Span, blobs_of, iter_changed_files, read_patches
from bot.git.replay import Replay
from bot.git.run import EMPTY_TREE, GitError
from bot.git.workbench import Merged, Workbench
from bot.picks.compare.comparer import Comparer
from bot.picks.compare.dependencies import manifest_kind
from bot.picks.compare.paths import PathRules
from bot.picks.picker import Wanted
from bot.picks.steps import title_of
from bot.upstream.history import LaterCommit
from bot.upstream.mentions import is_revert
from bot.upstream.source import Upstream

_BATCH = 100
_ANY_AGE = 1 << 62
# Fewer lines than this may stand in a file by chance.
_LEAST_TELLING_LINES = 3
_UNREADABLE = "a clone lacks some of the files; run `git fetch --refetch --no-filter` in it, or use a full clone"


class Locator:
    """The bench sees the fork and upstream, which is open."""

    def __init__(self, bench: Workbench, upstream: Upstream, policy: Policy) -> None:
        self.bench, self.upstream, self.policy = bench, upstream, policy
        self.convention = convention_of(policy)
        self.rules = PathRules(policy.generated, policy.owners_filenames)
        self.comparer = Comparer(bench.git, upstream, self.rules, bench, bench.git)
        self.files = Files(bench.git)
        self._lineages: dict[str, Lineage] = {}
        self._sought: dict[Change, Sought] = {}
        self._replays, self.trial = cache(lambda tip: Replay(bench, tip)), cache(self._try)
        self._commits: dict[str, Commit] = {}

    def commits(self, shas: Collection[str]) -> list[Commit]:
        self._commits |= read_commits(self.bench.git, set(shas) - self._commits.keys())
        return [self._commits[sha] for sha in shas]

    def commit(self, sha: str) -> Commit:
        return self.commits([sha])[0]

    def lineages(self, tips: Collection[str]) -> dict[str, Lineage]:
        if wanted := set(tips) - self._lineages.keys():
            self._lineages |= lineages(self.bench.git, wanted, self.upstream.tips.all)
        return {tip: self._lineages[tip] for tip in tips}

    def locate(self, changes: Sequence[Change], tips: Collection[str]) -> list[dict[str, Presence]]:
        """For each change, how it stands at each tip."""
        found: list[dict[str, Presence]] = [{} for _ in changes]
        if not changes or not tips:
            return found
        with progress("Looking through the branches", len(changes) * len(tips), after_seconds=1) as advance:
            everything = self.read(changes)
            search = _Search(self, everything, tips)
            for (sought, presences), tip in product(zip(everything, found, strict=True), tips):
                presences[tip] = search.presence(sought, tip)
                advance(1)
        return found

    def read(self, changes: Sequence[Change]) -> list[Sought]:
        wanted = [change for change in dict.fromkeys(changes) if change not in self._sought]
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            patches = read_patches(self.bench.git, [change.span for change in batch], self.rules.is_generated)
            source = [file for patch in patches.values() for file in patch.files if not file.generated]
            self.files.read(blob for file in source for blob in blobs_of(file))
            for change in batch:
                self._sought[change] = Sought(change, patches[change.span], self._raised(change, patches[change.span]))
        return [self._sought[change] for change in changes]

    def change_of(self, wanted: Wanted) -> Change:
        landing, last = wanted.landing, self.commit(wanted.landing.after)
        whole = replace(last, parents=() if landing.before == EMPTY_TREE else (landing.before,))
        number = None if wanted.is_own else wanted.number or None
        return Change(whole, landing.pull.title or title_of(last), number, None if wanted.commit else landing)

    def is_idle(self, change: Span, tip: str) -> bool:
        return self._replays(tip).is_idle(self.trial(change, tip))

    def _try(self, change: Span, tip: str) -> Merged:
        return self._replays(tip).attempt_as_able(change)

    def _raised(self, change: Change, patch: Patch) -> Raised:
        try:
            return raised_by(patch, change.title, self.files)
        except Unreadable:
            return Raised()


class _Search:
    def __init__(self, locator: Locator, everything: list[Sought], tips: Collection[str]) -> None:
        self._locator, self._files, git = locator, locator.files, locator.bench.git
        own = locator.lineages(tips)
        self._ancestry = Ancestry(git, own, {sought.change.span[0] for sought in everything})
        self._trail = Trail(git, self._ancestry, locator.rules)
        self._arrivals = ArrivalFinder(locator.bench, locator.comparer, self._ancestry, self._trail, self._files)
        self._own = {commit.sha: commit for lineage in own.values() for commit in lineage.commits}
        self._fates = FateFinder(self._ancestry, self._trail, self._files, self._is_revert)
        self._bumps = BumpFinder(self._trail, self._files, lambda sha: self._named([locator.commit(sha)]))
        self._citing = self._find_citing(everything)
        self._cited_paths = self._paths_of(self._citing)
        self._read_ahead(everything, tips)

    def presence(self, sought: Sought, tip: str) -> Presence:
        try:
            return self._presence(sought, tip)
        except Unreadable:
            return Presence("unknown", remark=_UNREADABLE)
        except GitError as error:
            if self._locator.bench.git.complete or is_damage(error):
                raise
            return Presence("unknown", remark=_UNREADABLE)

    def _presence(self, sought: Sought, tip: str) -> Presence:
        sha = sought.change.commit.sha
        if sought.patch.too_large:
            return Presence("unknown", remark="the change is too large to trace")
        if any(file.unreadable for file in sought.files):
            raise Unreadable
        if not sought.patch.files:
            is_there = self._ancestry.has(tip, sha)
            return Presence("present" if is_there else "unknown", "merge" if is_there else None, remark="it is empty")
        found = self._merged(sought, tip) if self._ancestry.has(tip, sha) else self._picked(sought, tip, _ANY_AGE)
        if sought.raised.modules:
            found = self._bumps.presence(sought, tip, found)
        if found.state == "missing" and self._ancestry.left_behind(tip, sha):
            return replace(found, remark="a rebase left it behind")
        return found

    def _merged(self, sought: Sought, tip: str) -> Presence:
        commit = sought.change.commit
        arrived = Presence("present", "merge", (LaterCommit(commit.sha, sought.change.title, sought.change.number),))
        found = self._after(arrived, _as_merged(sought), sought, tip)
        if found.state == "present":
            return found
        again = self._picked(sought, tip, self._ancestry.age(commit.sha))
        return best(found, again) if again.commits else found

    def _picked(self, sought: Sought, tip: str, younger: int) -> Presence:
        citing = [commit for commit in self._citing[sought] if self._ancestry.has(tip, commit.sha)]
        paths = self._paths(sought, tip)
        arrival = self._arrivals.find(sought, tip, citing, paths, younger)
        if arrival.commits:
            found = self._after(self._arrived(sought, tip, arrival), arrival.brought, sought, tip)
            if found.state == "present" and not arrival.doubt:
                return found
            if found.has_any and arrival.doubt:
                found = replace(found, state="partial" if found.lacking else "unknown", remark=arrival.doubt)
        else:
            found = Presence("unknown" if arrival.doubt else "missing", remark=arrival.doubt)
            if any(touch.file.unreadable for path in paths for touch in self._trail.touches(tip, path)):
                found = Presence("unknown", remark=_UNREADABLE)
        return self._by_content(sought, tip, replace(found, impostors=self._named(arrival.impostors)))

    def _arrived(self, sought: Sought, tip: str, arrival: Arrival) -> Presence:
        files = [file for file in sought.files if sought.belongs_on(tip, file, self._files)]
        unmet = {file.path: sought.unmet(tip, file, self._files) - arrival.lines for file in files}
        lacking = [f.path for f in files if f.paths & arrival.left_out and (unmet[f.path] or not sought.lines[f.path])]
        if not lacking and 2 * len(frozenset().union(*unmet.values())) > len(sought.all_lines):
            lacking = [path for path, lines in unmet.items() if lines]
        is_upstreams = all(commit.sha not in self._own for commit in arrival.commits)
        how: How = "inside" if arrival.inside else "twin" if is_upstreams else "pick"
        named = self._named(arrival.commits)
        return Presence("partial" if lacking else "present", how, named, arrival.adapted, lacking=tuple(lacking))

    def _after(self, arrived: Presence, brought: Sequence[Brought], sought: Sought, tip: str) -> Presence:
        """With what later commits have made of it."""
        if not brought:
            if sought.all_lines or not sought.files:
                return arrived
            # There are no lines to follow. It was undone if git would make it again.
            span = sought.change.span
            is_undone = self._locator.trial(span, tip).clean and not self._locator.is_idle(span, tip)
            return replace(arrived, state="reverted") if is_undone and arrived.state == "present" else arrived
        fate = self._fates.find(brought, tip)
        if not fate.is_reverted and not fate.is_diminished:
            return replace(arrived, edited=fate.standing < fate.total)
        undoers = self._named(self._locator.commit(sha) for sha, _ in fate.undone.most_common(3) if sha)
        undone = replace(arrived, undone_by=undoers, remark="" if undoers else "a merge dropped its lines")
        if fate.is_reverted:
            return replace(undone, state="reverted", lacking=())
        return replace(undone, state="partial", lacking=tuple(dict.fromkeys([*arrived.lacking, *fate.paths])))

    def _by_content(self, sought: Sought, tip: str, found: Presence) -> Presence:
        """What the files alone show, where no commit accounts for the whole change."""
        if not sought.files or any(sought.unmet(tip, file, self._files) for file in sought.files):
            return found
        if self._locator.is_idle(sought.change.span, tip):
            return Presence("present", found.how or "content", found.commits)
        if sought.is_outgrown(tip, self._files):
            return Presence("present", "bump", remark="the branch has those versions, or later ones")
        if found.state == "missing" and sum(line[0] == "+" for line in sought.all_lines) >= _LEAST_TELLING_LINES:
            return replace(found, state="unknown", remark="the files have its lines, but no commit shows how or where")
        return found

    def _named(self, commits: Iterable[Commit]) -> tuple[LaterCommit, ...]:
        history = self._locator.upstream.history
        entries = ((commit, history.get(commit.sha)) for commit in commits)
        return tuple(LaterCommit(c.sha, c.subject, history.number_of(entry) if entry else None) for c, entry in entries)

    def _is_revert(self, sha: str) -> bool:
        if not (commit := self._own.get(sha)):
            entry = self._locator.upstream.history.get(sha)
            return bool(entry and is_revert(entry.subject))
        reading = self._locator.convention.read(commit.message)
        return bool(reading.claim and reading.claim.revert) or is_revert(reading.title) or is_revert(commit.subject)

    def _find_citing(self, everything: list[Sought]) -> dict[Sought, list[Commit]]:
        by_number: dict[int, list[Commit]] = defaultdict(list)
        by_commit: dict[str, list[Commit]] = defaultdict(list)
        for commit in self._own.values():
            reading = None if commit.is_merge else self._locator.convention.read(commit.message)
            if not reading or (reading.claim and (reading.claim.revert or reading.claim.repository)):
                continue
            if reading.claim and reading.claim.number:
                by_number[reading.claim.number].append(commit)
            for sha in reading.commits:
                by_commit[sha[:7]].append(commit)
        found = {}
        for sought in everything:
            change, history = sought.change, self._locator.upstream.history
            members = [entry.sha for sha in change.landed for entry in history.members(sha)] if by_commit else []
            citing = [commit for sha in {*change.landed, *members} for commit in by_commit.get(sha[:7], ())]
            citing += by_number.get(change.number or 0, ()) if change.landing else ()
            found[sought] = list(dict.fromkeys(citing))
        return found

    def _paths_of(self, citing: Mapping[Sought, list[Commit]]) -> dict[str, list[str]]:
        spans = list({commit.span for commits in citing.values() for commit in commits})
        listed = iter_changed_files(self._locator.bench.git, spans) if spans else ()
        is_generated = self._locator.rules.is_generated
        return {
            sha: [file.path for file in files if not is_generated(file.path) and not manifest_kind(file.path)]
            for (_, sha), files in listed
        }

    def _paths(self, sought: Sought, tip: str) -> set[str]:
        cited = (path for commit in self._citing[sought] for path in self._cited_paths[commit.sha])
        return sought.paths_on(tip, self._files) | set(cited) if sought.files else set()

    def _read_ahead(self, everything: list[Sought], tips: Collection[str]) -> None:
        files, paths = self._files, {(sought, tip): self._paths(sought, tip) for sought in everything for tip in tips}
        manifests = {module.manifest for sought in everything for module in sought.raised.modules}
        at_tips = [(tip, path) for (_, tip), each in paths.items() for path in each]
        files.read(files.blob(tip, path) for tip, path in {*at_tips, *((t, p) for t in tips for p in manifests)})
        wanted = {sought.raised.modules[0].manifest for sought in everything if sought.raised.modules}
        for (sought, tip), each in paths.items():
            wanted |= set() if self._plainly_stands(sought, tip) else each
        self._trail.read(wanted)

    def _plainly_stands(self, sought: Sought, tip: str) -> bool:
        try:
            merged = self._ancestry.has(tip, sought.change.commit.sha)
            return merged and not any(self._fates.fallen(b, tip, b.file.path) for b in _as_merged(sought))
        except Unreadable:
            return False


def _as_merged(sought: Sought) -> list[Brought]:
    sha = sought.change.commit.sha
    return [Brought(sha, file, lines) for file in sought.files if (lines := sought.lines[file.path])]
