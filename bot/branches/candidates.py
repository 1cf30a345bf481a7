"""The changes of one branch that another may lack. Descent rules most out, but not after a revert."""

from collections.abc import Iterable, Sequence

from bot.backport.own import worth_keeping
from bot.backport.steps import PRIVATE_FIX
from bot.backport.wanted import Wanted, wanted_commits
from bot.changes import Locator
from bot.git.lineage import Lineage
from bot.git.objects import Commit
from bot.git.run import lines
from bot.rebase.reverts import find_undone_rebases
from bot.upstream.mentions import REVERTED_COMMIT


class Candidates:
    def __init__(self, locator: Locator, branch: str, source: str) -> None:
        self._locator, self._branch, self._source = locator, branch, source
        self._git, self._history = locator.bench.git, locator.upstream.history
        self._lineages = locator.lineages([branch, source])
        # How many of the source's own commits are marked to be dropped, and are not the branch's too.
        self.dropped = 0

    def own_commits(self, earlier: Sequence[str]) -> list[Commit]:
        """Even those that the branch descends from: a rebase or a revert may have lost them."""
        lineage = self._lineages[self._source]
        later = set(self._listed([self._source], [*earlier, *lineage.bases])) if earlier else None
        undoing = self._undone_rebases(lineage)
        wanted = [c for c in lineage.commits if c.sha not in undoing and (later is None or c.sha in later)]
        kept = worth_keeping(self._locator, wanted)
        self.dropped = len({c for c in wanted if not c.is_merge} - {*kept, *self._lineages[self._branch].commits})
        return kept

    def upstreams_changes(self, earlier: Sequence[str]) -> list[Wanted]:
        """One for each pull request under the source that is not under the branch, or that the branch has undone."""
        ours, theirs = self._lineages[self._branch], self._lineages[self._source].bases
        floor = [*ours.bases, *earlier]
        undone = [sha for m in self._undone_rebases(ours).values() for sha in self._listed([m.sha], [m.parent])]
        doubted = {*undone, *self._named_by_reverts(ours)}
        listed = self._listed(theirs, earlier if doubted else floor)
        if doubted:
            beyond = set(self._listed(theirs, floor))
            listed = [sha for sha in listed if sha in beyond or sha in doubted]
        entries, within = [entry for sha in listed if (entry := self._history.get(sha))], set(listed)
        landed = {e.landing if e.landing in within else e.sha for e in entries if len(e.parents) < 2}
        # These have no number, so the index does not know that their commits belong together.
        for entry in entries:
            if entry.subject.startswith(PRIVATE_FIX) and entry.sha not in landed:
                landed = landed - set(self._listed([entry.sha], entry.parents[:1])) | {entry.sha}
        return wanted_commits(self._locator.upstream, self._locator.commits([sha for sha in listed if sha in landed]))

    def _undone_rebases(self, lineage: Lineage) -> dict[str, Commit]:
        return find_undone_rebases(self._git, lineage.commits, lambda sha: bool(self._history.get(sha)))

    def _named_by_reverts(self, lineage: Lineage) -> Iterable[str]:
        """Upstream's commits that one of the branch's own says it reverts."""
        for commit in lineage.commits:
            claim = self._locator.convention.read(commit.message).claim
            entries = [self._history.get(sha.lower()) for sha in REVERTED_COMMIT.findall(commit.message)]
            if claim and claim.revert and claim.number:
                entries.append(self._history.landing_of(claim.number))
            for entry in filter(None, entries):
                yield from (member.sha for member in self._history.members(entry.landing))

    def _listed(self, tips: Iterable[str], excluded: Iterable[str]) -> list[str]:
        revisions = lines([*tips, *(f"^{sha}" for sha in excluded)])
        return self._git.text("rev-list", "--topo-order", "--reverse", "--stdin", stdin=revisions).split()
