"""Asking many branches about many changes at once. It reads in batches, and hands each pair to the proof."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, product
from typing import TypeVar

from bot.base.diff import texts_of
from bot.base.names import SHORTEST_ID
from bot.base.progress import progress
from bot.changes.compare.comparer import Case, Comparer
from bot.changes.compare.model import Comparison
from bot.changes.compare.proof import Prover
from bot.changes.compare.proving.precedents import Precedents
from bot.changes.diff import net_significant_lines
from bot.changes.locate.ancestry import Ancestry
from bot.changes.locate.file_history import FileHistory
from bot.changes.locate.files import Files
from bot.changes.locate.introductions import Introduction, paths_to_follow
from bot.changes.locate.model import Contents, ProofResult
from bot.changes.locate.presence import Change, How, Presence
from bot.changes.locate.proof import PresenceProof, only_sets_version
from bot.changes.locate.query import Query, read_queries
from bot.changes.locate.tracing import Tracer
from bot.changes.paths import PathRules
from bot.git.damage import is_damage
from bot.git.diffs import changed_paths
from bot.git.lineage import Lineage, lineages
from bot.git.objects import Commit, read_commits
from bot.git.patches import ABSENT, FileChange
from bot.git.run import MissingObjects
from bot.git.workbench import Workbench
from bot.project.config.policy import Policy
from bot.project.conventions import convention_of
from bot.project.upstream.history import HistoryEntry, LaterCommit
from bot.project.upstream.source import Upstream

T = TypeVar("T")
_MOST_CITED_FILES = 20
_MOST_TITLES = 10
_MOST_SUCCESSORS = 3
# One line may well be there in an older form.
_LEAST_REPLACED = 3


class Locator:
    """The bench sees the fork and upstream, which is open."""

    def __init__(self, bench: Workbench, upstream: Upstream, policy: Policy) -> None:
        self.bench = bench
        self.upstream = upstream
        self.policy = policy
        self.convention = convention_of(policy)
        self.rules = PathRules.of(policy)
        self.comparer = Comparer(bench.git, upstream, self.rules, bench, bench.git)
        # It proves picks too, which takes longer. It contacts no proxy.
        prover = Prover(bench, self.rules, Precedents(bench, upstream.tips.all, None))
        self.proving_comparer = Comparer(bench.git, upstream, self.rules, bench, bench.git, prover)
        self.trial = partial(bench.pick, despite_missing_blobs=True)
        self._files = Files(bench.git, self.rules)
        self._proof = PresenceProof(self._files, self.trial)
        self._compare = cache(self._hold)
        self._paths_of = cache(self._source_paths)
        self._verdicts: dict[tuple[Change, str], ProofResult] = {}
        self._commits: dict[str, Commit] = {}
        self._lineages: dict[str, Lineage] = {}
        self._queries: dict[Change, Query] = {}
        self._found: dict[tuple[Change, str, bool], Presence] = {}
        # What `prove` has found: the answer, or else the work that is left to give one.
        self._proved: dict[tuple[Change, str], Presence | Callable[[], Presence]] = {}

    def locate(
        self, changes: Sequence[Change], tips: Collection[str], *, explain: bool = True
    ) -> list[dict[str, Presence]]:
        """For each change, how it stands at each tip. To ask about many at once is much quicker.

        Without `explain`, no history is read just to say which commits brought a change that is present.
        """
        if pairs := [
            (change, tip) for change, tip in product(changes, tips) if (change, tip, explain) not in self._found
        ]:
            with progress("Looking through the branches", len(pairs), after_seconds=1) as advance:
                begun = {pair: self._proved[pair] for pair in pairs if pair in self._proved and not explain}
                others = self._search([pair for pair in pairs if pair not in begun], explain)
                for (change, tip), answer in chain(begun.items(), others):
                    self._found[change, tip, explain] = self._or_unknown(answer) if callable(answer) else answer
                    advance(1)
        return [{tip: self._found[change, tip, explain] for tip in tips} for change in changes]

    def prove(self, changes: Sequence[Change], tips: Collection[str]) -> None:
        """Prepare for `is_present` and `has_as_much`. It is quicker than `locate`, as it does not say what happened."""
        self._proved |= self._search([pair for pair in product(changes, tips) if pair not in self._proved], False)

    def is_present(self, change: Change, tip: str) -> bool:
        self.prove([change], [tip])
        answer = self._proved[change, tip]
        found = self._verdicts[change, tip].presence if callable(answer) else answer
        return bool(found and found.state == "present")

    def at(self, change: Change, tip: str) -> Presence:
        """`locate` for one change and one tip."""
        return self.locate([change], [tip], explain=False)[0][tip]

    def has_all_of(self, change: Change, tip: str) -> bool:
        """Whether the change is present, with its tests and notes, and git's cherry-pick would change nothing."""
        return self.bench.changes_nothing(change.span, tip) and self.is_present(change, tip)

    def is_alike(self, change: Change, tip: str, other: str) -> bool:
        """Whether the tip has the change, or else reads just as `other` does wherever it lacks it."""
        if self.is_present(change, tip):
            return True
        verdict = self._verdicts.get((change, tip))
        return bool(verdict and self._or_unknown(partial(self._proof.is_alike, verdict, other)) is True)

    def has_as_much(self, change: Change, tip: str, other: str) -> bool:
        """Whether the tip has every part of the change that `other` has."""
        self.prove([change], [tip, other])
        ours = self._verdicts.get((change, tip))
        theirs = self._verdicts.get((change, other))
        return bool(ours and theirs and self._proof.has_as_much(ours, theirs))

    def only_sets_version(self, change: Change, version: str) -> bool:
        [query] = self.read([change])
        return only_sets_version(query, version)

    def has_versions(self, change: Change, tree: str, *, with_vendor: bool = True) -> bool:
        """Whether the change sets versions, and the tree has each that it uses at that version or a later one."""
        [query] = self.read([change])
        read = partial(self._proof.read_versions, query, tree, with_vendor=with_vendor)
        return bool(query.versions) and self._or_unknown(lambda: read().are_met) is True

    def lacks_what_it_edits(self, query: Query, tip: str) -> bool:
        """Whether the tip has none of the files that the change edits, or none of the lines that it replaces there."""
        files = self._files

        def lacks(file: FileChange) -> bool:
            removed = set(texts_of("-", net_significant_lines([file])))
            there = (files.text(files.entry(tip, path)).squeezed for path in files.homes_of(file, tip))
            return all(len(removed) >= _LEAST_REPLACED and removed.isdisjoint(lines) for lines in there)

        edited = [file for file in query.code if file.old_mode != ABSENT]
        return bool(edited) and self._or_unknown(lambda: all(map(lacks, edited))) is True

    def has_file(self, tip: str, path: str) -> bool:
        """Whether the tip has the file at that path, or under that name in another folder."""
        return bool(self._files.homes(tip, path))

    def lines_at(self, tip: str, path: str) -> list[str]:
        """The file's lines without the blank ones. None if the file is not there, or cannot be read."""
        found = self._or_unknown(lambda: self._files.text(self._files.entry(tip, path)).lines)
        return found if isinstance(found, list) else []

    def read(self, changes: Sequence[Change]) -> list[Query]:
        wanted = [change for change in dict.fromkeys(changes) if change not in self._queries]
        self._queries |= {q.change: q for q in read_queries(self.bench.git, self._files, self.rules, wanted)}
        return [self._queries[change] for change in changes]

    def lineages(self, tips: Collection[str]) -> dict[str, Lineage]:
        # To find that one of upstream's commits has none of the fork's, git would walk much of the history.
        self._lineages |= {tip: Lineage.empty(tip) for tip in tips if self.upstream.history.get(tip)}
        if wanted := set(tips) - self._lineages.keys():
            self._lineages |= lineages(self.bench.git, wanted, self.upstream.tips.all)
        return {tip: self._lineages[tip] for tip in tips}

    def namesakes(self, change: Change) -> set[str]:
        """Upstream's commits with the title of the change, or of one of its commits. They are only leads."""
        history = self.upstream.history
        titles = {
            change.title,
            *(entry.title for sha in change.landed for entry in history.members(sha)[:_MOST_TITLES]),
        }
        return {entry.sha for title in titles for entry in history.titled(title, _MOST_TITLES)}

    def commits(self, shas: Collection[str]) -> list[Commit]:
        self._commits |= read_commits(self.bench.git, set(shas) - self._commits.keys())
        return [self._commits[sha] for sha in shas]

    def commit(self, sha: str) -> Commit:
        return self.commits([sha])[0]

    def _search(
        self, asked: Sequence[tuple[Change, str]], explain: bool
    ) -> Iterator[tuple[tuple[Change, str], Presence | Callable[[], Presence]]]:
        """For each pair, the answer, or else what explains the proof's verdict."""
        if not asked:
            return
        files = self._files
        pairs = list(zip(self.read([change for change, _ in asked]), (tip for _, tip in asked), strict=True))
        own = self.lineages({tip for _, tip in pairs})
        # Newest first, git finds the commit that precedes them all in one pass.
        changes = sorted({query.change for query, _ in pairs}, key=lambda change: -change.commit.committed_at)
        ancestry = Ancestry(self.bench.git, own, dict.fromkeys(change.span[0] for change in changes))
        cites = self._citations({commit for lineage in own.values() for commit in lineage.commits})
        homes = ((tip, path) for q, tip in pairs for file in (*q.code, *q.aside) for path in files.homes_of(file, tip))
        files.read(files.entry(*at) for at in {*homes, *((tip, path) for q, tip in pairs for path in q.versions)})
        read: list[tuple[Contents, list[str]]] = []
        for query, tip in pairs:
            citing = sorted((sha for sha in cites(query.change) if ancestry.has(tip, sha)), key=ancestry.age)[::-1]
            found = self._or_unknown(partial(self._read_at, query, tip, citing, ancestry))
            if isinstance(found, Presence):
                yield (query.change, tip), found
            else:
                read.append((found, citing))
        history = FileHistory(self.bench.git, ancestry, self.rules)
        history.expect(path for contents, _ in read for path in paths_to_follow(contents, files))
        tracer = Tracer(ancestry, history, files, self._proof.places, self._named, explain=explain)
        for contents, citing in read:
            pair = contents.query.change, contents.tip
            verdict = self._or_unknown(partial(self._proof.decide, contents, history))
            if isinstance(verdict, Presence):
                yield pair, verdict
            else:
                self._verdicts[pair] = verdict
                yield pair, partial(self._answer, verdict, citing, tracer, ancestry, explain)

    def _read_at(self, query: Query, tip: str, citing: list[str], ancestry: Ancestry) -> Presence | Contents:
        is_merged = ancestry.has(tip, query.change.commit.sha)
        if query.failure:
            raise query.failure
        if query.too_large or not query.files:
            return self._proof.without_reading(query, tip, is_merged=is_merged)
        leads = [path for sha in citing for path in self._paths_of(sha) if path not in query.paths]
        return self._proof.read(query, tip, leads, is_merged=is_merged)

    def _answer(
        self, verdict: ProofResult, citing: list[str], tracer: Tracer, ancestry: Ancestry, explain: bool
    ) -> Presence:
        contents = verdict.contents
        change = contents.query.change
        tip = contents.tip
        if verdict.presence and not explain and not contents.is_merged:
            return verdict.presence
        came, how = self._introduction(contents, citing, tracer)
        if verdict.presence:
            found = tracer.with_origin(verdict.presence, contents, came, how)
        else:
            found = tracer.shortfall(verdict, came, how)
            leads = self._successors(found, came, change, tip, ancestry)
            proofs = (self._proof.with_successor(found, verdict, *lead, ancestry, self.is_present) for lead in leads)
            found = next(filter(None, proofs), found)
        if contents.is_merged:
            return replace(found, commits=(LaterCommit(change.commit.sha, change.title, change.number),))
        is_left = found.state == "missing" and ancestry.left_behind(tip, change.commit.sha)
        return replace(found, remark="a rebase left it behind") if is_left else found

    def _introduction(self, contents: Contents, citing: list[str], tracer: Tracer) -> tuple[Introduction, How | None]:
        change = contents.query.change
        if contents.is_merged:
            return Introduction([change.commit.sha]), "merge"
        compared = dict(zip(citing, self._compare(change, *citing) if citing else (), strict=True))
        came = tracer.introductions.find(contents, compared, self.namesakes(change))
        if not came.shas:
            return came, None
        return came, "inside" if came.inside else "twin" if all(map(self.upstream.history.get, came.shas)) else "pick"

    def _successors(
        self, found: Presence, came: Introduction, change: Change, tip: str, ancestry: Ancestry
    ) -> Iterator[tuple[str, Change]]:
        """Leads for the proof: a commit of upstream's that may have had the change, and a later one."""
        history = self.upstream.history
        if not came.shas or not (found.state == "rewritten" or found.how == "merge"):
            return
        starts = [sha for sha in dict.fromkeys([came.shas[-1], change.commit.sha]) if history.get(sha)]
        bases = [sha for sha in self._lineages[tip].bases if ancestry.has(tip, sha) and history.get(sha)]
        cited = (entry.sha for later in found.rewritten_by for entry in self._cited_by(later.sha))
        laters = [*sorted(bases, key=ancestry.age)[:_MOST_SUCCESSORS], *list(cited)[:_MOST_SUCCESSORS]]
        for start, commit in product(starts, self.commits(laters)):
            yield start, Change(commit, commit.subject)

    def _cited_by(self, sha: str) -> list[HistoryEntry]:
        history = self.upstream.history
        reading = self.convention.read(self.commit(sha).message)
        number = reading.claim.number if reading.claim and not reading.claim.repository else None
        names = [*reading.commits, *reading.hints, *([f"#{number}"] if number else [])]
        return list(filter(None, map(history.hinted, names)))

    def _or_unknown(self, look: Callable[[], T]) -> T | Presence:
        try:
            return look()
        except MissingObjects as error:
            if is_damage(error):
                raise
            return Presence("unknown", remark=f"a partial clone lacks some of the files. {error.remedy}")

    def _citations(self, own: Iterable[Commit]) -> Callable[[Change], set[str]]:
        """For a change, the fork's commits that say they are it. They are leads, even if they share no file with it."""
        citing: dict[int | str, set[str]] = defaultdict(set)
        for commit in own:
            reading = self.convention.read(commit.message)
            if (claim := reading.claim) and not (claim.revert or claim.repository or commit.is_merge):
                for key in filter(None, (claim.number, *(sha[:SHORTEST_ID] for sha in reading.commits))):
                    citing[key].add(commit.sha)
        by_id = any(isinstance(key, str) for key in citing)

        def cites(change: Change) -> set[str]:
            members = (entry.sha for sha in change.landed if by_id for entry in self.upstream.history.members(sha))
            keys = [change.number if change.landing else 0, *(sha[:SHORTEST_ID] for sha in (*change.landed, *members))]
            return set().union(*(citing.get(key or 0, ()) for key in keys))

        return cache(cites)

    def _hold(self, change: Change, *citing: str) -> list[Comparison]:
        return self.comparer.compare([Case(self.commits(citing), change.span, change.landing)])[0]

    def _source_paths(self, sha: str) -> list[str]:
        paths = changed_paths(self.bench.git, *self.commit(sha).span)
        return [path for path in paths if not self.rules.is_generated(path)][:_MOST_CITED_FILES]

    def _named(self, shas: Iterable[str]) -> tuple[LaterCommit, ...]:
        history = self.upstream.history
        commits = self.commits(dict.fromkeys(shas))
        entries = ((commit, history.get(commit.sha)) for commit in commits)
        return tuple(LaterCommit(c.sha, c.subject, history.number_of(entry) if entry else None) for c, entry in entries)
