"""What the commits of some branches did to some files."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from bot.branches.ancestry import Ancestry
from bot.branches.lines import Signed, net
from bot.git.objects import existing
from bot.git.patches import FileChange, Patch, Span, blobs_of, iter_changed_files, read_patches
from bot.git.run import Git
from bot.picks.compare.paths import PathRules

# git tries every pathspec on every path, so with more it is quicker to sort the paths out here.
_MOST_PATHSPECS = 60
_BATCH = 300


@dataclass(frozen=True, eq=False)
class Touch:
    span: Span
    file: FileChange

    @property
    def sha(self) -> str:
        return self.span[1]

    @cached_property
    def lines(self) -> Signed:
        return net([self.file])


class Trail:
    def __init__(self, git: Git, ancestry: Ancestry, rules: PathRules) -> None:
        self._git, self._ancestry, self._rules = git, ancestry, rules
        self._touches: dict[str, list[Touch]] = {}
        self.whole_patch = cache(self._read_whole)

    def touches(self, tip: str, path: str) -> list[Touch]:
        """Newest first. A rename touches both of its paths."""
        self.read([path])
        return [touch for touch in self._touches[path] if self._ancestry.has(tip, touch.sha)]

    def read(self, paths: Iterable[str]) -> None:
        """Each reading goes through all the commits, so ask for all paths at once."""
        if not (wanted := set(paths) - self._touches.keys()):
            return
        listed = {
            span: kept
            for span, files in iter_changed_files(self._git, self._ancestry.spans, self._pathspec(wanted))
            if (kept := [file for file in files if file.path in wanted])
        }
        present = existing(self._git, (blob for files in listed.values() for file in files for blob in blobs_of(file)))
        found: dict[str, list[Touch]] = defaultdict(list)
        spans = list(listed)
        for start in range(0, len(spans), _BATCH):
            batch = spans[start : start + _BATCH]
            readable = [span for span in batch if all(present.issuperset(blobs_of(file)) for file in listed[span])]
            pathspec = self._pathspec({file.path for span in readable for file in listed[span]})
            patches = read_patches(self._git, readable, lambda _: False, pathspec)
            for span in batch:
                for file in patches[span].files if span in patches else listed[span]:
                    file.unreadable = file.unreadable or span not in patches
                    for path in file.paths & wanted:
                        found[path].append(Touch(span, file))
        self._touches |= {path: found[path] for path in wanted}

    def _pathspec(self, paths: set[str]) -> list[str]:
        if len(paths) <= _MOST_PATHSPECS:
            return [f":(top,literal){path}" for path in paths]
        generated = [path for path in paths if self._rules.is_generated(path)]
        return [] if generated else [*self._rules.not_vendored, ":(top,glob,exclude)**/go.sum"]

    def _read_whole(self, span: Span) -> Patch:
        return read_patches(self._git, [span], self._rules.is_generated, self._rules.not_vendored)[span]
