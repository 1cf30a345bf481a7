"""What the commits of some branches did to some files."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from bot.changes.ancestry import Ancestry
from bot.changes.differences import inverted
from bot.changes.order import significant
from bot.changes.paths import PathRules
from bot.git.objects import existing
from bot.git.patches import NO_BLOB, FileChange, Hunk, Patch, Span, blobs_of, iter_changed_files, read_patches
from bot.git.run import Git
from bot.git.trees import MOST_PATHSPECS

_BATCH = 300
# Changed lines with their signs, and without whitespace, punctuation or imports.
Signed = frozenset[str]


def hunk_lines(hunk: Hunk) -> list[str]:
    texts = (line.decode(errors="surrogateescape") for line in hunk.lines)
    return [text[0] + line for text in texts for line in significant([text[1:]])]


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
    def all_lines(self) -> Signed:
        """Also those that it only moves."""
        return self.lines.union(*map(hunk_lines, self.file.hunks))


class FileHistory:
    def __init__(self, git: Git, ancestry: Ancestry, rules: PathRules) -> None:
        self._git, self._ancestry, self._rules = git, ancestry, rules
        self._versions: dict[str, list[FileVersion]] = {}
        self.whole_patch = cache(self._read_whole)

    def versions(self, tip: str, path: str) -> list[FileVersion]:
        """Newest first. A rename touches both of its paths."""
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
        present = existing(self._git, (blob for files in listed.values() for file in files for blob in blobs_of(file)))
        found: dict[str, list[FileVersion]] = defaultdict(list)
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
                        found[path].append(FileVersion(span, file))
        self._versions |= {path: found[path] for path in wanted}

    def _pathspec(self, paths: set[str]) -> list[str]:
        if len(paths) <= MOST_PATHSPECS:
            return [f":(top,literal){path}" for path in paths]
        generated = [path for path in paths if self._rules.is_generated(path)]
        return [] if generated else [*self._rules.not_vendored, ":(top,glob,exclude)**/go.sum"]

    def _read_whole(self, span: Span) -> Patch:
        return read_patches(self._git, [span], self._rules.is_generated, self._rules.not_vendored)[span]
