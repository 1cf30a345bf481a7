"""The changes of one branch that another may lack. Descent rules most out, unless the fork has edited their lines."""

from collections.abc import Iterable, Sequence

from bot.changes import Echoes, Locator
from bot.git.diffs import changed_paths
from bot.git.lineage import Lineage
from bot.git.objects import Commit, ancestors_among, is_ancestor
from bot.git.run import lines
from bot.project.upstream.mentions import REVERTED_COMMIT
from bot.tasks.pick.own import own_changes
from bot.tasks.pick.steps import PRIVATE_FIX
from bot.tasks.pick.wanted import Wanted, change_of, wanted_commits
from bot.tasks.rebase.old_base import old_base
from bot.tasks.rebase.reverts import find_undone_rebases

_MOST_INHERITED = 500


class Candidates:
    def __init__(self, locator: Locator, branch: str, source: str, earlier: Sequence[str]) -> None:
        """`earlier` are commits to leave out, with all before them."""
        self._earlier = earlier
        self._locator = locator
        self._branch = branch
        self._source = source
        self._git = locator.bench.git
        self._history = locator.upstream.history
        self._lineages = locator.lineages([branch, source])

    def own_commits(self) -> list[Commit]:
        """The fork's own commits, even those that the branch descends from: a rebase or a revert may lose them."""
        lineage = self._lineages[self._source]
        earlier = self._earlier
        later = set(self._listed([self._source], [*earlier, *lineage.bases])) if earlier else None
        undoing = self._undone_rebases(lineage)
        wanted = [c for c in lineage.commits if c.sha not in undoing and (later is None or c.sha in later)]
        return own_changes(self._locator, wanted)

    def upstreams_changes(self) -> list[Wanted]:
        """One for each pull request under the source that is not under the branch, or that the branch has undone."""
        ours = self._lineages[self._branch]
        theirs = self._lineages[self._source].bases
        earlier = self._earlier
        floor = [*ours.bases, *earlier]
        undone = [sha for m in self._undone_rebases(ours).values() for sha in self._listed([m.sha], [m.parent])]
        doubted = {*undone, *self._named_by_reverts(ours)}
        listed = self._listed(theirs, earlier if doubted else floor)
        if doubted:
            beyond = set(self._listed(theirs, floor))
            listed = [sha for sha in listed if sha in beyond or sha in doubted]
        entries = [entry for sha in listed if (entry := self._history.get(sha))]
        within = set(listed)
        landed = {e.landing if e.landing in within else e.sha for e in entries if len(e.parents) < 2}
        # These have no number, so the index does not know that their commits belong together.
        for entry in entries:
            if entry.subject.startswith(PRIVATE_FIX) and entry.sha not in landed:
                landed = landed - set(self._listed([entry.sha], entry.parents[:1])) | {entry.sha}
        return wanted_commits(self._locator.upstream, self._locator.commits([sha for sha in listed if sha in landed]))

    def inherited_changes(self) -> list[Wanted] | None:
        """Those under both branches of which the branch's own commits lose a part. None if there are too many."""
        locator = self._locator
        lineage = self._lineages[self._branch]
        base = old_base(locator, self._branch, lineage, self._undone_rebases(lineage).values())
        if (
            not lineage.commits
            or not self._history.get(base)
            or any(is_ancestor(self._git, base, x) for x in self._earlier)
        ):
            return []
        differing = changed_paths(self._git, self._source, self._branch)
        shas = Echoes(self._git, locator.upstream, locator.rules).overridden((base, self._branch), set(differing))
        if shas is None:
            return None
        entries = filter(None, map(self._history.get, shas))
        landed = ancestors_among(self._git, {entry.landing for entry in entries if entry.parents}, self._source)
        landed = landed.difference(*(ancestors_among(self._git, landed, sha) for sha in self._earlier))
        commits = sorted(locator.commits(landed), key=lambda commit: (commit.committed_at, commit.sha))
        if len(commits) > _MOST_INHERITED:
            return None
        # History is read back to the oldest change that is asked about, so these are asked about by themselves.
        wanted = {change_of(locator, each): each for each in wanted_commits(locator.upstream, commits)}
        locator.locate(list(wanted), {self._branch, self._source, base}, explain=False)
        return [each for change, each in wanted.items() if not locator.has_as_much(change, self._branch, base)]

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
