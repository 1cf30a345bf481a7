"""The files at the tips of branches. Branches share most, so each version is read once."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache

from bot.base.linediff import split_lines
from bot.git.objects import iter_blobs
from bot.git.patches import NO_BLOB, SOURCE_LIMIT
from bot.git.run import Git
from bot.git.trees import list_files
from bot.picks.compare.dependencies import Pin, read_manifest, read_modules_txt
from bot.picks.compare.manifests import LISTING
from bot.picks.compare.order import telling

_MOST_HOMES = 3
_REMEMBERED_FILES = 4000


class Unreadable(Exception):
    """A partial clone lacks a file."""


class Files:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._data: dict[str, bytes | None] = {NO_BLOB: b""}
        self._tree, self._by_name = cache(lambda tip: list_files(git, tip, "")), cache(self._read_names)
        self.counts, self.pins = lru_cache(_REMEMBERED_FILES)(self._count), cache(self._read_pins)

    def read_trees(self, tips: Iterable[str]) -> None:
        """Several at a time, ahead of their use."""
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(self._tree, tips))

    def blob(self, tip: str, path: str) -> str:
        return self._tree(tip).get(path) or NO_BLOB

    def homes(self, tip: str, path: str) -> list[str]:
        """The path itself; or if the branch lacks it, the files of that name whose folders are most alike."""
        if path in self._tree(tip):
            return [path]
        namesakes = {other: _shared_tail(path, other) for other in self._by_name(tip).get(path.rpartition("/")[2], ())}
        likest = [other for other, shared in namesakes.items() if shared == max(namesakes.values())]
        return likest if len(likest) <= _MOST_HOMES else []

    def read(self, blobs: Iterable[str]) -> None:
        """Many in one process, ahead of their use."""
        wanted = dict.fromkeys(blob for blob in blobs if blob not in self._data)
        self._data |= wanted | {blob: data[:SOURCE_LIMIT] for blob, data in iter_blobs(self._git, wanted)}

    def lines(self, blob: str) -> list[str]:
        self.read([blob])
        if (data := self._data[blob]) is None:
            raise Unreadable
        return split_lines(data)

    def _count(self, blob: str) -> Counter[str]:
        return Counter(telling(self.lines(blob)))

    def _read_pins(self, path: str, blob: str) -> dict[str, Pin]:
        return read_modules_txt(self.lines(blob)) if path.endswith(LISTING) else read_manifest(path, self.lines(blob))

    def _read_names(self, tip: str) -> dict[str, list[str]]:
        names = defaultdict(list)
        for path in self._tree(tip):
            names[path.rpartition("/")[2]].append(path)
        return names


def _shared_tail(one: str, other: str) -> int:
    tails = list(zip(reversed(one.split("/")), reversed(other.split("/")), strict=False))
    return next((count for count, (a, b) in enumerate(tails) if a != b), len(tails))
