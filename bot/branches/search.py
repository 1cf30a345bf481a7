"""How each of some changes got to each of some branches, and whether it is still there."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from bot.branches.ancestry import Ancestry
from bot.branches.arrival import Arrival, ArrivalFinder
from bot.branches.bumps import BumpFinder
from bot.branches.citations import citing_commits, source_paths
from bot.branches.fate import Brought, FateFinder
from bot.branches.files import Unreadable
from bot.branches.ground import Ground
from bot.branches.lines import LEAST_TELLING_LINES
from bot.branches.model import How, Presence, best
from bot.branches.sought import Sought
from bot.branches.trail import Trail
from bot.git.lineage import Lineage
from bot.git.mirror import is_damage
from bot.git.objects import Commit
from bot.git.run import GitError
from bot.upstream.history import LaterCommit
from bot.upstream.mentions import is_revert

_ANY_AGE = 1 << 62
_UNREADABLE = "a clone lacks some of the files; run `git fetch --refetch --no-filter` in it, or use a full clone"


class Search:
    def __init__(self, ground: Ground, everything: list[Sought], own: Mapping[str, Lineage]) -> None:
        self._ground, self._files, git = ground, ground.files, ground.bench.git
        self._ancestry = Ancestry(git, own, {sought.change.span[0] for sought in everything})
        self._trail = Trail(git, self._ancestry, ground.rules)
        self._arrivals = ArrivalFinder(ground.bench, ground.comparer, self._ancestry, self._trail, self._files)
        self._own = {commit.sha: commit for lineage in own.values() for commit in lineage.commits}
        self._fates = FateFinder(self._ancestry, self._trail, self._files, self._is_revert)
        self._bumps = BumpFinder(self._trail, self._files, lambda sha: self._named([ground.commit(sha)]))
        self._citing = citing_commits(ground, everything, self._own.values())
        self._cited_paths = source_paths(ground, (c for commits in self._citing.values() for c in commits))
        self._read_ahead(everything, own)

    def presence(self, sought: Sought, tip: str) -> Presence:
        try:
            return self._presence(sought, tip)
        except Unreadable:
            return Presence("unknown", remark=_UNREADABLE)
        except GitError as error:
            if self._ground.bench.git.complete or is_damage(error):
                raise
            return Presence("unknown", remark=_UNREADABLE)

    def _presence(self, sought: Sought, tip: str) -> Presence:
        sha = sought.change.commit.sha
        if sought.patch.too_large:
            is_there = self._ground.is_idle(sought.change.span, tip)
            return (
                Presence("present", "content") if is_there else Presence("unknown", remark="it is too large to trace")
            )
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
            is_undone = self._ground.trial(span, tip).clean and not self._ground.is_idle(span, tip)
            return replace(arrived, state="reverted") if is_undone and arrived.state == "present" else arrived
        fate = self._fates.find(brought, tip)
        if not fate.is_reverted and not fate.is_diminished:
            return replace(arrived, edited=fate.standing < fate.total)
        undoers = self._named(self._ground.commit(sha) for sha, _ in fate.undone.most_common(3) if sha)
        undone = replace(arrived, undone_by=undoers, remark="" if undoers else "a merge dropped its lines")
        if fate.is_reverted:
            return replace(undone, state="reverted", lacking=())
        return replace(undone, state="partial", lacking=tuple(dict.fromkeys([*arrived.lacking, *fate.paths])))

    def _by_content(self, sought: Sought, tip: str, found: Presence) -> Presence:
        """What the files alone show, where no commit accounts for the whole change."""
        if not sought.files or any(sought.unmet(tip, file, self._files) for file in sought.files):
            return found
        if self._ground.is_idle(sought.change.span, tip):
            return Presence("present", found.how or "content", found.commits)
        if sought.is_outgrown(tip, self._files):
            return Presence("present", "bump", remark="the branch has those versions, or later ones")
        if found.state == "missing" and sum(line[0] == "+" for line in sought.all_lines) >= LEAST_TELLING_LINES:
            return replace(found, state="unknown", remark="the files have its lines, but no commit shows how or where")
        return found

    def _named(self, commits: Iterable[Commit]) -> tuple[LaterCommit, ...]:
        history = self._ground.upstream.history
        entries = ((commit, history.get(commit.sha)) for commit in commits)
        return tuple(LaterCommit(c.sha, c.subject, history.number_of(entry) if entry else None) for c, entry in entries)

    def _is_revert(self, sha: str) -> bool:
        if not (commit := self._own.get(sha)):
            entry = self._ground.upstream.history.get(sha)
            return bool(entry and is_revert(entry.subject))
        reading = self._ground.convention.read(commit.message)
        return bool(reading.claim and reading.claim.revert) or is_revert(reading.title) or is_revert(commit.subject)

    def _paths(self, sought: Sought, tip: str) -> set[str]:
        cited = (path for commit in self._citing[sought] for path in self._cited_paths[commit.sha])
        return sought.paths_on(tip, self._files) | set(cited) if sought.files else set()

    def _read_ahead(self, everything: list[Sought], tips: Collection[str]) -> None:
        self._files.read_trees(tips)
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
