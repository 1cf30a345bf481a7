"""Whether upstream still stands by what a range picks or merges, whatever its later messages say."""

from collections.abc import Sequence

from bot.changes import PathRules, TakenOut, taken_out
from bot.git.patches import Span
from bot.git.workbench import Workbench
from bot.project.upstream.history import HistoryEntry, LaterCommit
from bot.project.upstream.source import Upstream
from bot.tasks.validate.model import Evidence


def look_at_tips(upstream: Upstream, rules: PathRules, changes: Sequence[Span]) -> dict[Span, list[TakenOut]]:
    """What upstream has taken out of each change, on the branch where that landed."""
    entries = ((span, upstream.history.get(span[1])) for span in changes)
    return taken_out(upstream.git, rules, {span: upstream.tip_with(entry) for span, entry in entries if entry})


class StandingChecker:
    def __init__(self, upstream: Upstream, bench: Workbench, rules: PathRules, head: str) -> None:
        """`head` is the last commit of the range."""
        self._upstream = upstream
        self._bench = bench
        self._rules = rules
        self._head = head

    def note_targets(self, everything: Sequence[Evidence]) -> list[Evidence]:
        """The newest of upstream's commits that the range brings in. Upstream must have kept each as it is."""
        history = self._upstream.history
        brought = [evidence for evidence in everything if evidence.in_upstream]
        older = {parent for evidence in brought for parent in evidence.commit.parents}
        targets = [evidence for evidence in brought if evidence.commit.sha not in older]
        for evidence in targets:
            entry = evidence.target = history.get(evidence.commit.sha)
            assert entry
            evidence.reverts = tuple(history.reverts_of(entry))
            evidence.all_fixes = tuple(history.fixes_of(entry))
            evidence.changes = (entry.span,)
            if merge := self._merge_that_differs(entry):
                evidence.withdrawn_by = (self._named(merge.sha),)
        return targets

    def note_taken_out(self, vouched: Sequence[Evidence]) -> None:
        """A later change that the range has as well does not count, since it leaves the branch as upstream is."""
        history = self._upstream.history
        found = look_at_tips(self._upstream, self._rules, [span for evidence in vouched for span in evidence.changes])
        cited = (history.get(sha) for evidence in vouched for sha in evidence.landed_as)
        picked = {entry.landing for entry in cited if entry}
        for evidence in vouched:
            evidence.all_taken_out = {span: tuple(found.get(span, ())) for span in evidence.changes}
            gone = [each for some in evidence.all_taken_out.values() for each in some if each.by not in picked]
            commits = {sha: self._named(sha) for sha in {each.by for each in gone} if not self._is_in_range(sha)}
            evidence.taken_out = tuple((each.path, commits[each.by]) for each in gone if each.by in commits)

    def _merge_that_differs(self, target: HistoryEntry) -> HistoryEntry | None:
        """If the commit is one of a pull request's own, and that landed otherwise: the merge that landed it."""
        git = self._bench.git
        history = self._upstream.history
        if target.sha in self._upstream.tips.all:
            return None
        # The commits of the branch's first-parent line that descend from it, oldest last.
        tip = self._upstream.tip_with(target)
        descendants = set(git.text("rev-list", "--ancestry-path", tip, f"^{target.sha}").split())
        line = [
            sha for sha in git.text("rev-list", "--first-parent", tip, f"^{target.sha}").split() if sha in descendants
        ]
        merge = history.get(line[-1]) if line else None
        if not merge or merge.parents[0] == target.sha:
            return None
        start = git.text("merge-base", merge.parents[0], target.sha, ok=(0, 1))
        return None if start and self._bench.changes_nothing((start, target.sha), merge.sha) else merge

    def _is_in_range(self, sha: str) -> bool:
        entry = self._upstream.history.get(sha)
        return bool(entry and self._bench.changes_nothing(entry.span, self._head))

    def _named(self, sha: str) -> LaterCommit:
        entry = self._upstream.history.get(sha)
        assert entry
        return LaterCommit(sha, entry.subject, self._upstream.history.number_of(entry))
