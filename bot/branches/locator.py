"""The way in: how changes stand on branches."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product

from bot.base.progress import progress
from bot.branches.files import Unreadable
from bot.branches.ground import Ground
from bot.branches.model import Change, Presence
from bot.branches.search import Search
from bot.branches.sought import Sought
from bot.branches.versions import Raised, raised_by
from bot.config.policy import Policy
from bot.git.lineage import Lineage, lineages
from bot.git.patches import Patch, Span, blobs_of, iter_changed_files, read_patches
from bot.git.run import EMPTY_TREE
from bot.git.workbench import Workbench
from bot.picks.compare.reading import MOST_FILES
from bot.picks.picker import Wanted
from bot.picks.steps import title_of
from bot.upstream.source import Upstream

_BATCH = 100


class Locator(Ground):
    def __init__(self, bench: Workbench, upstream: Upstream, policy: Policy) -> None:
        super().__init__(bench, upstream, policy)
        self._lineages: dict[str, Lineage] = {}
        self._sought: dict[Change, Sought] = {}
        self._found: dict[tuple[Change, str], Presence] = {}

    def lineages(self, tips: Collection[str]) -> dict[str, Lineage]:
        if wanted := set(tips) - self._lineages.keys():
            self._lineages |= lineages(self.bench.git, wanted, self.upstream.tips.all)
        return {tip: self._lineages[tip] for tip in tips}

    def locate(self, changes: Sequence[Change], tips: Collection[str]) -> list[dict[str, Presence]]:
        """For each change, how it stands at each tip. To ask about many at once is much quicker."""
        if pairs := [pair for pair in product(changes, tips) if pair not in self._found]:
            with progress("Looking through the branches", len(pairs), after_seconds=1) as advance:
                everything = self.read(list(dict.fromkeys(change for change, _ in pairs)))
                search = Search(self, everything, self.lineages({tip for _, tip in pairs}))
                for change, tip in pairs:
                    self._found[change, tip] = search.presence(self._sought[change], tip)
                    advance(1)
        return [{tip: self._found[change, tip] for tip in tips} for change in changes]

    def read(self, changes: Sequence[Change]) -> list[Sought]:
        wanted = [change for change in dict.fromkeys(changes) if change not in self._sought]
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            patches = self._patches([change.span for change in batch])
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

    def _patches(self, spans: list[Span]) -> dict[Span, Patch]:
        """Vendored files are many, so they are read only where there is no source, and they are few."""
        git, is_generated = self.bench.git, self.rules.is_generated
        patches = read_patches(git, spans, is_generated, self.rules.not_vendored)
        others = [span for span in spans if all(file.generated for file in patches[span].files)]
        for span, files in iter_changed_files(git, others) if others else ():
            patches[span] = Patch([replace(file, generated=True) for file in files], too_large=True)
        return patches | read_patches(git, [s for s in others if len(patches[s].files) <= MOST_FILES], is_generated)

    def _raised(self, change: Change, patch: Patch) -> Raised:
        try:
            return raised_by(patch, change.title, self.files)
        except Unreadable:
            return Raised()
