"""What the commits of some branches did to some files."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from bot.base.linediff import squeezed
from bot.changes.ancestry import Ancestry
from bot.changes.differences import inverted
from bot.changes.order import is_significant
from bot.changes.paths import PathRules
from bot.git.patches import NO_BLOB, FileChange, Hunk, Patch, Span, iter_changed_files, read_patches
from bot.git.run import Git
from bot.git.trees import pathspec_if_few

_BATCH = 300
# Changed lines with their signs, and without whitespace, punctuation or imports.
Signed = frozenset[str]


def hunk_lines(hunk: Hunk) -> list[str]:
    texts = (line.decode(errors="surrogateescape") for line in hunk.lines)
    return [text[0] + squeezed(text[1:]) for text in texts if is_significant(text[1:])]


def net_lines(files: Iterable[FileChange]) -> Signed:
    """A line that only moves cancels out. A binary file has one line, its id."""
    counts = Counter[str]()
    for file in files:
        ids = (sign + blob for sign, blob in (("-", file.old_blob), ("+", file.new_blob)) if blob != NO_BLOB)
        counts.update(ids if file.opaque else (line for hunk in file.hunks for line in hunk_lines(hunk)))
    return frozenset(line for line, count in counts.items() if count > counts[inverted(line)])


@dataclass(frozen=True, eq=False)
class FileVersion:
    """What one commit did to one file."""

    span: Span
    file: FileChange

    @property
    def sha(self) -> str:
        return self.span[1]

    @cached_property
    def lines(self) -> Signed:
        return net_lines([self.file])

    @cached_property
    def hunks(self) -> list[list[str]]:
        return list(map(hunk_lines, self.file.hunks))

    @cached_property
    def all_lines(self) -> Signed:
        """Also those that it only moves."""
        return self.lines.union(*self.hunks)


class FileHistory:
    def __init__(self, git: Git, ancestry: Ancestry, rules: PathRules) -> None:
        self._git, self._ancestry, self._rules = git, ancestry, rules
        self._versions: dict[str, list[FileVersion]] = {}
        self.whole_patch = cache(self._read_whole)

    def versions(self, tip: str, path: str) -> list[FileVersion]:
        """Newest first. A rename is a removal and an addition."""
        self.read([path])
        return [each for each in self._versions[path] if self._ancestry.has(tip, each.sha)]

    def read(self, paths: Iterable[str]) -> None:
        """Each reading goes through all the commits, so ask for all paths at once."""
        if not (wanted := set(paths) - self._versions.keys()):
            return
        listed = {
            span: kept
            for span, files in iter_changed_files(self._git, self._ancestry.spans, self._pathspec(wanted))
            if (kept := [file for file in files if file.path in wanted])
        }
        found: dict[str, list[FileVersion]] = defaultdict(list)
        spans = list(listed)
        for start in range(0, len(spans), _BATCH):
            batch = spans[start : start + _BATCH]
            pathspec = self._pathspec({file.path for span in batch for file in listed[span]})
            for span, patch in read_patches(self._git, batch, lambda _: False, pathspec, ["--no-renames"]).items():
                for file in patch.files:
                    found[file.path].append(FileVersion(span, file))
        self._versions |= {path: sorted(found[path], key=lambda x: self._ancestry.age(x.sha)) for path in wanted}

    def _pathspec(self, paths: set[str]) -> list[str]:
        if few := pathspec_if_few(paths):
            return few
        generated = [path for path in paths if self._rules.is_generated(path)]
        return [] if generated else [*self._rules.not_vendored, ":(top,glob,exclude)**/go.sum"]

    def _read_whole(self, span: Span) -> Patch:
        return read_patches(self._git, [span], self._rules.is_generated, self._rules.not_vendored)[span]
