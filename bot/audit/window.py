"""Upstream as the search for twins should see it: only the changes that the rebase brings in."""

from collections.abc import Callable, Collection, Iterable

from bot.upstream.history import Entry, History, Touch
from bot.upstream.model import Landing, UpstreamPull
from bot.upstream.source import Upstream


class Window(Upstream):
    """The search reads every version of a file, and follows few leads. This spends both where a twin can be."""

    def __init__(self, upstream: Upstream, commits: Collection[str], is_generated: Callable[[str], bool]) -> None:
        self.name, self.git, self._upstream = upstream.name, upstream.git, upstream
        self._history = _NarrowHistory(upstream.history, commits, is_generated)

    @property
    def history(self) -> History:
        return self._history

    def refs(self) -> dict[str, str]:
        return self._upstream.refs()

    def pulls(self, numbers: Iterable[int]) -> dict[int, UpstreamPull]:
        return self._upstream.pulls(numbers)

    def numbers_of(self, entries: Iterable[Entry]) -> dict[str, int]:
        return self._upstream.numbers_of(entries)

    def landings(self, pulls: Iterable[UpstreamPull]) -> dict[int, Landing]:
        return self._upstream.landings(pulls)

    def _heads(self, pulls: Collection[UpstreamPull]) -> dict[int, str]:
        return self._upstream._heads(pulls)


class _NarrowHistory(History):
    def __init__(self, history: History, commits: Collection[str], is_generated: Callable[[str], bool]) -> None:
        super().__init__(history._index)
        self._commits, self._is_generated = commits, is_generated

    def touches(self, path: str, most: int) -> list[Touch]:
        # Lock files are long, change all the time, and say nothing that their manifest does not.
        found = [] if self._is_generated(path) else super().touches(path, most)
        return [touch for touch in found if touch.sha in self._commits]
