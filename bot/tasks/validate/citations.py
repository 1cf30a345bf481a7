"""Holding commits against the upstream commits that they cite."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bot.base.errors import Unavailable
from bot.base.names import SHORTEST_ID
from bot.changes import Case, Comparer, Comparison, PathRules, Prover
from bot.git.objects import Commit, read_commits
from bot.git.patches import Span
from bot.git.replay import Replay
from bot.git.run import lines
from bot.git.workbench import Workbench
from bot.project.upstream.history import HistoryEntry
from bot.project.upstream.model import Landing, UpstreamPull
from bot.project.upstream.source import Upstream
from bot.tasks.validate.model import Evidence, Unvouched


class Citations:
    """A citation in a fixed form goes by upstream's history alone, so its verdict never waits for GitHub's API."""

    def __init__(
        self,
        upstream: Upstream,
        comparer: Comparer,
        bench: Workbench,
        rules: PathRules,
        prover: Prover | None,
        head: str,
    ) -> None:
        """`head` is the last commit of the range."""
        self._prover = prover
        self._head = head
        self._upstream = upstream
        self._comparer = comparer
        self._bench = bench
        self._rules = rules

    def resolve(self, evidence: Evidence) -> None:
        """Note which of its citations are on a trusted upstream branch."""
        history = self._upstream.history
        written = evidence.reading.commits or evidence.reading.mentioned
        known = list(dict.fromkeys(filter(None, map(history.named, written))))
        # What the branch had all along is no backport: to bring it again undoes whatever replaced it.
        new = [entry for entry in known if not self._comparer.descends_from(evidence.commit, entry.sha)]
        evidence.cited = tuple(new or known)
        evidence.inherited = bool(known and not new)
        if not known and evidence.reading.commits:
            evidence.unvouched = self._unvouched(written)

    def resolve_hints(self, evidence: Evidence) -> None:
        """Of what its message may mean, take what the content bears out best."""
        history = self._upstream.history
        hints = evidence.reading.hints
        known = {hint: history.hinted(hint) for hint in hints}
        self._take_best(evidence, {hint: (entry,) for hint, entry in known.items() if entry})
        if evidence.cited:
            return
        # A rebase merge leaves no number in the history.
        pulls = self._upstream.pulls(int(hint[1:]) for hint, entry in known.items() if hint[0] == "#" and not entry)
        if problem := next((pull.problem for pull in pulls.values() if pull.state == "unknown"), None):
            raise Unavailable(problem)
        landed = {f"#{n}": each.commits for n, each in self._upstream.landings(pulls.values()).items()}
        self._take_best(evidence, {hint: tuple(filter(None, map(history.get, shas))) for hint, shas in landed.items()})

    def _take_best(self, evidence: Evidence, meanings: dict[str, tuple[HistoryEntry, ...]]) -> None:
        fitting = []
        for entries, hint in {entries: hint for hint, entries in reversed(meanings.items())}.items():
            if not self._comparer.descends_from(evidence.commit, entries[-1].sha):
                [comparison] = self.compare([trial := replace(evidence, cited=entries)])
                fitting += [(_fit(trial.cited, [comparison]), hint, trial.cited)] if comparison.related else []
        if fitting:
            _, evidence.hint, evidence.cited = max(fitting, key=lambda each: each[0])

    def compare(self, group: Sequence[Evidence]) -> list[Comparison]:
        """The group cites the same commits. Each is tried alone, then their sum, and what fits best counts."""
        commits = [evidence.commit for evidence in group]
        cited = group[0].cited
        alone = self._comparer.compare([Case(commits, entry.span, _landing(entry)) for entry in cited])
        tried: list[tuple[tuple[HistoryEntry, ...], list[Comparison]]] = [
            ((entry,), found) for entry, found in zip(cited, alone, strict=True)
        ]
        if len(cited) > 1 and not any(all(one.content == "identical" for one in found) for found in alone):
            parts, span = self._sum(cited, commits[0])
            if len(parts) > 1:
                # The sum of several commits exists only on the bench.
                comparer = Comparer(
                    self._bench.git, self._upstream, self._rules, self._bench, self._bench.git, self._prover
                )
                tried.append((parts, comparer.compare([Case(commits, span)])[0]))
        counted, comparisons = max(tried, key=lambda trial: _fit(*trial))
        titles = {entry.title for entry in counted}
        lacking = self._lacking(cited, counted) if self._prover else ()
        for evidence in group:
            evidence.cited = counted
            evidence.cited_and_lacking = lacking
            evidence.cited_in_vain = tuple(entry for entry in cited if entry.title not in titles)
        return comparisons

    def _lacking(self, cited: Sequence[HistoryEntry], counted: Sequence[HistoryEntry]) -> tuple[HistoryEntry, ...]:
        """A backport of a backport cites both. Two of upstream's commits are one change if either cites the other."""
        if not (others := [entry for entry in cited if entry not in counted]):
            return ()
        written = read_commits(self._upstream.git, [entry.sha for entry in cited])

        def cites(one: HistoryEntry, other: HistoryEntry) -> bool:
            return other.sha[:SHORTEST_ID] in written[one.sha].message

        return tuple(
            entry
            for entry in others
            if not any(cites(entry, each) or cites(each, entry) for each in counted)
            and not self._bench.changes_nothing(entry.span, self._head)
        )

    def _sum(self, cited: Sequence[HistoryEntry], ours: Commit) -> tuple[tuple[HistoryEntry, ...], Span]:
        """As many of them as apply one on top of another, without anything that upstream did in between."""
        ordered = self._in_upstreams_order(cited)
        sums = []
        for start in (ordered[0].span[0], ours.parent):
            base = self._bench.commit(start)
            replay = Replay(self._bench, base)
            parts = tuple(entry for entry in ordered if replay.apply([entry.span]))
            sums.append((parts, (base, self._bench.commit(replay.tree, base))))
            if len(parts) == len(ordered):
                break
        return max(sums, key=lambda found: len(found[0]))

    def _in_upstreams_order(self, cited: Sequence[HistoryEntry]) -> list[HistoryEntry]:
        """The commits of one push share their time, so only ancestry can tell."""
        git = self._upstream.git
        shas = [entry.sha for entry in cited]
        bases = read_commits(git, git.text("merge-base", "--octopus", *shas, ok=(0, 1)).split())
        older = [f"^{parent}" for base in bases.values() for parent in base.parents]
        order = git.text("rev-list", "--topo-order", "--reverse", "--stdin", stdin=lines([*shas, *older])).split()
        return sorted(cited, key=lambda entry: order.index(entry.sha))

    def _unvouched(self, written: Sequence[str]) -> Unvouched:
        upstream = self._upstream
        for cited in written:
            if len(cited) < SHORTEST_ID or upstream.history.get(cited):
                return Unvouched(cited, upstream.tips.default, is_ambiguous=True)
        for cited in written:
            if branches := upstream.branches_with(cited):
                return Unvouched(cited, upstream.tips.default, branches=tuple(branches))
        return Unvouched(written[-1], upstream.tips.default)


def citing_the_same(picks: Sequence[Evidence]) -> list[list[Evidence]]:
    """These are judged by their sum, so that no line of upstream's counts twice."""
    groups: dict[frozenset[HistoryEntry], list[Evidence]] = defaultdict(list)
    for evidence in picks:
        if evidence.cited:
            groups[frozenset(evidence.cited)].append(evidence)
    return list(groups.values())


def _landing(entry: HistoryEntry) -> Landing | None:
    """A merge stands for what it landed, and its separate commits may explain a difference."""
    if not entry.is_merge:
        return None
    pull = UpstreamPull(entry.number or 0, "merged", merge_commit=entry.sha)
    return Landing(pull, entry.span[0], (entry.sha,), True, entry.on_default)


def _fit(cited: Sequence[HistoryEntry], comparisons: Sequence[Comparison]) -> tuple[float, ...]:
    return (
        sum(one.exact for one in comparisons),
        sum(one.related for one in comparisons),
        sum(one.content == "identical" for one in comparisons),
        sum(one.share for one in comparisons),
        all(entry.on_default for entry in cited),
    )
