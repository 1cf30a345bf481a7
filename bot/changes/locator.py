"""Does this tree have that change, and how do we know? The files answer, and then their history explains."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import TypeVar

from bot.base.names import SHORTEST_ID
from bot.base.progress import progress
from bot.changes import proof
from bot.changes.ancestry import Ancestry
from bot.changes.comparer import Case, Comparer
from bot.changes.contents import Contents, homes_of, lacks_what_it_edits, read_contents, read_versions
from bot.changes.file_history import FileHistory
from bot.changes.files import Files
from bot.changes.introductions import Introduction, paths_to_follow
from bot.changes.model import Comparison
from bot.changes.paths import PathRules
from bot.changes.presence import Change, How, Presence
from bot.changes.query import Query, read_queries
from bot.changes.tracing import Tracer, as_proved
from bot.config.policy import Policy
from bot.conventions import convention_of
from bot.git.lineage import Lineage, lineages
from bot.git.mirror import is_damage
from bot.git.objects import Commit, changed_paths, read_commits
from bot.git.run import MissingObjects
from bot.git.trial import cherry_pick
from bot.git.workbench import Workbench
from bot.upstream.history import LaterCommit
from bot.upstream.source import Upstream

T = TypeVar("T")
_MOST_CITED_FILES, _MOST_TITLES = 20, 10


class Locator:
    """The bench sees the fork and upstream, which is open."""

    def __init__(self, bench: Workbench, upstream: Upstream, policy: Policy) -> None:
        self.bench, self.upstream, self.policy = bench, upstream, policy
        self.convention = convention_of(policy)
        self.rules = PathRules.of(policy)
        self.comparer = Comparer(bench.git, upstream, self.rules, bench, bench.git)
        self.trial = cache(partial(cherry_pick, bench))
        self._files, self._compare, self._paths_of = (
            Files(bench.git, self.rules),
            cache(self._hold),
            cache(self._source_paths),
        )
        self._commits: dict[str, Commit] = {}
        self._lineages: dict[str, Lineage] = {}
        self._queries: dict[Change, Query] = {}
        self._found: dict[tuple[Change, str, bool], Presence] = {}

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
                self.read([change for change, _ in pairs])
                for query, tip, presence in self._search([(self._queries[c], tip) for c, tip in pairs], explain):
                    self._found[query.change, tip, explain] = presence
                    advance(1)
        return [{tip: self._found[change, tip, explain] for tip in tips} for change in changes]

    def has_versions(self, change: Change, tree: str, *, with_vendor: bool = True) -> bool:
        """Whether the change sets versions, and the tree has each that it uses at that version or a later one."""
        [query] = self.read([change])
        read = partial(read_versions, query, tree, self._files, with_vendor=with_vendor)
        return bool(query.versions) and self._or_unknown(lambda: read().are_met) is True

    def lacks_what_it_edits(self, query: Query, tip: str) -> bool:
        """Whether the tip has none of the files that the change edits, or none of the lines that it replaces there."""
        return self._or_unknown(lambda: lacks_what_it_edits(query, tip, self._files)) is True

    def has_file(self, tip: str, path: str) -> bool:
        """At that path, or under that name in another folder."""
        return bool(self._files.homes(tip, path))

    def lines_at(self, tip: str, path: str) -> list[str]:
        """Without blank ones. None if the file is not there, or cannot be read."""
        found = self._or_unknown(lambda: self._files.text(self._files.entry(tip, path)).lines)
        return found if isinstance(found, list) else []

    def read(self, changes: Sequence[Change]) -> list[Query]:
        wanted = [change for change in dict.fromkeys(changes) if change not in self._queries]
        self._queries |= {q.change: q for q in read_queries(self.bench.git, self._files, self.rules, wanted)}
        return [self._queries[change] for change in changes]

    def reading_trees(self, tips: Collection[str]) -> AbstractContextManager[None]:
        """List the files of these tips while the `with` block does other work."""
        return self._files.reading_trees(tips)

    def lineages(self, tips: Collection[str]) -> dict[str, Lineage]:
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

    def _search(self, pairs: list[tuple[Query, str]], explain: bool) -> Iterable[tuple[Query, str, Presence]]:
        files, own = self._files, self.lineages({tip for _, tip in pairs})
        # Newest first, git finds the commit that precedes them all in one pass.
        changes = sorted({query.change for query, _ in pairs}, key=lambda change: -change.commit.committed_at)
        with files.reading_trees(own):
            ancestry = Ancestry(self.bench.git, own, dict.fromkeys(change.span[0] for change in changes))
            cites = self._citations({commit for lineage in own.values() for commit in lineage.commits})
        homes = ((tip, path) for q, tip in pairs for file in (*q.code, *q.aside) for path in homes_of(file, tip, files))
        files.read(files.entry(*at) for at in {*homes, *((tip, path) for q, tip in pairs for path in q.versions)})
        to_trace = []
        for query, tip in pairs:
            is_merged = ancestry.has(tip, query.change.commit.sha)
            citing = sorted((sha for sha in cites(query.change) if ancestry.has(tip, sha)), key=ancestry.age)[::-1]
            found = self._or_unknown(partial(self._look, query, tip, citing, is_merged, explain))
            if isinstance(found, Presence):
                yield query, tip, found
            else:
                to_trace.append((query, tip, found, citing))
        history = FileHistory(self.bench.git, ancestry, self.rules)
        followed = (path for query, tip, found, _ in to_trace for path in paths_to_follow(query, tip, found, files))
        self._or_unknown(partial(history.read, followed))
        tracer = Tracer(ancestry, history, files, self._named, self.trial, explain=explain)
        for query, tip, contents, citing in to_trace:
            yield query, tip, self._or_unknown(partial(self._trace, tracer, ancestry, query, tip, contents, citing))

    def _look(self, query: Query, tip: str, citing: list[str], is_merged: bool, explain: bool) -> Presence | Contents:
        """The answer, if the files alone give all of it."""
        change, trial = query.change, partial(self.trial, query.change.span, tip)
        if query.failure:
            raise query.failure
        if query.too_large:
            is_there = proof.is_no_op(trial())
            return (
                Presence("present", "content") if is_there else Presence("unknown", remark="it is too large to trace")
            )
        if not query.files:
            return Presence("present" if is_merged else "unknown", "merge" if is_merged else None, remark="it is empty")
        leads = [path for sha in citing for path in self._paths_of(sha) if path not in query.paths]
        contents = read_contents(query, tip, self._files, leads, None) if is_merged else None
        if not contents or not all(state.is_proved for state in contents.code):
            contents = read_contents(query, tip, self._files, leads, trial)
        if not (contents.versions.are_met and all(state.is_proved for state in contents.code)):
            return contents
        if is_merged:
            merged = LaterCommit(change.commit.sha, change.title, change.number)
            return replace(as_proved(query, contents), how="merge", commits=(merged,))
        return contents if explain else as_proved(query, contents)

    def _trace(
        self, tracer: Tracer, ancestry: Ancestry, query: Query, tip: str, contents: Contents, citing: list[str]
    ) -> Presence:
        change, sha = query.change, query.change.commit.sha
        if ancestry.has(tip, sha):
            found = tracer.presence(query, tip, contents, Introduction([sha]), "merge")
            return replace(found, commits=(LaterCommit(sha, change.title, change.number),))
        compared = dict(zip(citing, self._compare(change, *citing) if citing else (), strict=True))
        came = tracer.introductions.find(query, tip, contents, compared, self.namesakes(change))
        is_upstreams = all(map(self.upstream.history.get, came.shas))
        how: How = "inside" if came.inside else "twin" if is_upstreams else "pick"
        found = tracer.presence(query, tip, contents, came, how if came.shas else None)
        is_left = found.state == "missing" and ancestry.left_behind(tip, sha)
        return replace(found, remark="a rebase left it behind") if is_left else found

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
        history, commits = self.upstream.history, self.commits(dict.fromkeys(shas))
        entries = ((commit, history.get(commit.sha)) for commit in commits)
        return tuple(LaterCommit(c.sha, c.subject, history.number_of(entry) if entry else None) for c, entry in entries)
