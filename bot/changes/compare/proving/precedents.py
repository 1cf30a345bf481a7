"""What upstream's trusted branches have had in their manifests and lock files, and what a Go proxy says."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import TypeVar

from bot.git.objects import iter_blobs
from bot.git.patches import MEGABYTE
from bot.git.run import Git, lines
from bot.git.workbench import Workbench
from bot.project.deps.go import TOOLCHAIN
from bot.project.deps.manifests import read_manifest
from bot.project.deps.model import Manifest
from bot.project.deps.module_source import ModuleStore, NotOffered

# For one search of one file. What is not found within these is not proved.
_MOST_VERSIONS = 2000
_MOST_BYTES = 100 * MEGABYTE
_MOST_MODULE_FILES = 300
K = TypeVar("K", bound=Hashable)
# A module's name, where it comes from, and its version.
ModuleRelease = tuple[str, str, str]


class Precedents:
    def __init__(self, bench: Workbench, tips: Collection[str], proxy: ModuleStore | None) -> None:
        self._bench = bench
        self._tips = tips
        self.proxy = proxy
        self._commits = cache(self._read_commits)

    @property
    def git(self) -> Git:
        """A repository that sees the fork and upstream."""
        return self._bench.git

    def versions(self, path: str, first: str | None) -> Iterator[tuple[str, Manifest]]:
        """The file at the commit `first`, and then at each commit that changed it, newest first."""
        room = _MOST_BYTES
        for commits in (lambda: filter(None, [first]), lambda: self._commits(path)):
            for name, data in iter_blobs(self.git, (f"{commit}:{path}" for commit in commits())):
                if (room := room - len(data)) < 0:
                    return
                if manifest := read_manifest(path, data):
                    yield name.partition(":")[0], manifest

    def lacks(
        self, wanted: Iterable[K], path: str, first: str | None, offers: Callable[[Manifest], Iterable[K]]
    ) -> set[K]:
        """The entries that no trusted version of the file has."""
        lacking = set(wanted)
        for _, manifest in self.versions(path, first) if lacking else ():
            lacking.difference_update(offers(manifest))
            if not lacking:
                break
        return lacking

    def not_required(self, wanted: Iterable[ModuleRelease], by: Iterable[ModuleRelease]) -> set[ModuleRelease]:
        """Those that the proxy's `go.mod` files do not require, starting from the files of these modules."""
        lacking = set(wanted)
        queue = list(dict.fromkeys(by))
        for place, (name, source, version) in enumerate(queue):
            if not lacking or place >= _MOST_MODULE_FILES:
                break
            if name not in TOOLCHAIN and (manifest := self.module_file(source, version)):
                # Go does not heed the `replace` lines of a dependency.
                required = [(other, other, pin.required) for other, pin in manifest.pins.items()]
                # What is proved may require more. Older modules list only what they import themselves.
                found = [release for release in required if release in lacking]
                lacking.difference_update(found)
                queue[place + 1 : place + 1] = found
                queue += [release for release in required if release not in queue]
        return lacking

    def module_file(self, source: str, version: str) -> Manifest | None:
        with suppress(NotOffered):
            if self.proxy:
                return read_manifest("go.mod", self.proxy.module_file(source, version).text.encode())
        return None

    def _read_commits(self, path: str) -> list[str]:
        """Only what landed counts. A pull request's own commits may hold drafts that it took back."""
        options = ("--first-parent", f"--max-count={_MOST_VERSIONS}", "--stdin")
        return self.git.text("rev-list", *options, "--", f":(top,literal){path}", stdin=lines(self._tips)).split()


def releases_of(manifest: Manifest) -> Iterator[ModuleRelease]:
    for name, pin in manifest.pins.items():
        yield name, pin.source(name), pin.version
        yield name, name, pin.required
