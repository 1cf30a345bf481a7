"""The files at the tips of branches. Branches share most, so each version is read once."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache, lru_cache

from bot.base.diff import texts_of
from bot.base.linediff import Text, split_lines
from bot.changes.code import not_code
from bot.changes.diff import net_significant_lines
from bot.changes.paths import PathRules, shared_tail
from bot.git.diffs import Entry
from bot.git.objects import iter_blobs
from bot.git.patches import ABSENT, NO_BLOB, SOURCE_LIMIT, SUBMODULE, FileChange, read_patches
from bot.git.run import Git
from bot.git.trees import NO_ENTRY, list_entries
from bot.project.deps.manifests import read_manifest
from bot.project.deps.model import Manifest
from bot.project.deps.vendoring import packages_of

_MOST_NAMESAKES = 3


class Files:
    def __init__(self, git: Git, rules: PathRules) -> None:
        self.git = git
        self.rules = rules
        self._data: dict[str, bytes | None] = {NO_BLOB: b""}
        self._tree = cache(lambda tip: dict(list_entries(git, tip)))
        self._by_name = cache(self._read_names)
        self.text = lru_cache(256)(self._split)
        self.manifest = lru_cache(256)(self._parse)
        self._packages = cache(lambda tip: packages_of(self._tree(tip)))
        self.lines_removed = lru_cache(16)(self._read_removals)

    def entry(self, tip: str, path: str) -> Entry:
        return self._tree(tip).get(path, NO_ENTRY)

    def homes(self, tip: str, path: str) -> list[str]:
        """The path itself; or if the branch lacks it, the files of that name whose folders are most alike."""
        if path in self._tree(tip):
            return [path]
        namesakes = {other: shared_tail(path, other) for other in self._by_name(tip).get(path.rpartition("/")[2], ())}
        most = max(namesakes.values(), default=0)
        likest = [other for other, shared in namesakes.items() if shared == most]
        return likest if len(likest) <= _MOST_NAMESAKES else []

    def homes_of(self, file: FileChange, tip: str) -> list[str]:
        """The paths at which the tip may have a file of a change."""
        own = [path for path in (file.path, file.old_path) if self.entry(tip, path) != NO_ENTRY]
        return own[:1] or ([] if file.new_mode == ABSENT else self.homes(tip, file.path))

    def has_package(self, tip: str, folder: str) -> bool:
        """Whether the folder has Go files of its own."""
        return folder in self._packages(tip)

    def manifest_at(self, tip: str, path: str) -> Manifest | None:
        return self.manifest(path, self.entry(tip, path))

    def not_code(self, tip: str, paths: Collection[str]) -> set[str]:
        return not_code(self.git, tip, paths, self.rules)

    def _read_removals(self, old: str, new: str) -> list[tuple[FileChange, set[str]]]:
        """For each file that is not generated, the significant lines that it loses from the one commit to the other."""
        patch = read_patches(self.git, [(old, new)], self.rules.is_generated, self.rules.not_vendored)[old, new]
        files = (file for file in patch.files if not file.generated and not file.unreadable)
        return [(file, set(texts_of("-", net_significant_lines([file])))) for file in files]

    def read(self, entries: Iterable[Entry]) -> None:
        """Many in one process, ahead of their use."""
        wanted = dict.fromkeys(blob for mode, blob in entries if blob not in self._data and mode != SUBMODULE)
        self._data |= wanted | dict(iter_blobs(self.git, wanted))

    def require(self, changes: Iterable[FileChange]) -> None:
        """An answer that depends on these changes needs their text."""
        if path := next((change.path for change in changes if change.unreadable), None):
            raise self.git.failure(f"{path} cannot be read")

    def _content(self, entry: Entry) -> bytes:
        self.read([entry])
        if (data := self._data.get(entry[1], b"\0")) is None:
            raise self.git.failure(f"the blob {entry[1]} cannot be read")
        return data

    def _split(self, entry: Entry) -> Text:
        """What is no text counts as one line, its id."""
        data = self._content(entry)
        return Text([entry[1]] if b"\0" in data[:8000] or len(data) > SOURCE_LIMIT else split_lines(data))

    def _parse(self, path: str, entry: Entry) -> Manifest | None:
        return read_manifest(path, self._content(entry))

    def _read_names(self, tip: str) -> dict[str, list[str]]:
        names = defaultdict(list)
        for path in self._tree(tip):
            names[path.rpartition("/")[2]].append(path)
        return names
