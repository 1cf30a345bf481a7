"""What the commits of some branches did to some files."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from bot.base.diff import Line, net
from bot.changes.diff import significant_hunks
from bot.changes.locate.ancestry import Ancestry
from bot.changes.locate.model import Contents, FileState
from bot.changes.paths import NOT_VENDORED, PathRules
from bot.git.patches import FileChange, Span, iter_changed_files, read_patches
from bot.git.run import Git
from bot.git.trees import pathspec_if_few
from bot.project.deps.vendoring import vendor_folder

_BATCH = 300


@dataclass(frozen=True, eq=False)
class FileVersion:
    """What one commit did to one file."""

    span: Span
    file: FileChange

    @property
    def sha(self) -> str:
        return self.span[1]

    @cached_property
    def lines(self) -> frozenset[Line]:
        return frozenset(net(line for lines in self.hunks for line in lines))

    @cached_property
    def hunks(self) -> list[list[Line]]:
        return significant_hunks(self.file)

    @cached_property
    def all_lines(self) -> frozenset[Line]:
        """The lines that it adds or removes, including those that it only moves."""
        return frozenset().union(*self.hunks)


class FileHistory:
    def __init__(self, git: Git, ancestry: Ancestry, rules: PathRules) -> None:
        self._git = git
        self._ancestry = ancestry
        self._rules = rules
        self._versions: dict[str, list[FileVersion]] = {}
        self._expected: set[str] = set()
        self.of_commit = cache(self._read_whole)

    def versions(self, tip: str, path: str) -> list[FileVersion]:
        """The file's versions, newest first. A rename counts as a removal and an addition."""
        if path not in self._versions:
            self._read(path)
        return [each for each in self._versions[path] if self._ancestry.has(tip, each.sha)]

    def of_file(self, tip: str, state: FileState) -> list[FileVersion]:
        """The changes to a file under any of its names, newest first."""
        found = (each for path in {state.path, *state.file.paths} for each in self.versions(tip, path))
        return sorted(found, key=lambda each: self._ancestry.age(each.sha))

    def may_move_lines(self, contents: Contents) -> bool:
        """False for a commit of upstream's that descends from the change: all that it has is upstream's doing."""
        return not contents.is_merged or self._ancestry.has_own_commits(contents.tip)

    def expect(self, paths: Iterable[str]) -> None:
        """Each reading goes through all the commits, so the first one reads these paths too."""
        self._expected.update(paths)

    def _read(self, path: str) -> None:
        """Vendored trees are large, so their paths are read apart from the rest."""
        alike = {each for each in self._expected if bool(vendor_folder(each)) == bool(vendor_folder(path))}
        wanted = {path, *alike} - self._versions.keys()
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
        if any(map(vendor_folder, paths)):
            return [f":(top,literal){path}" for path in paths]
        without_sums = [] if any(path.endswith("go.sum") for path in paths) else [":(top,glob,exclude)**/go.sum"]
        return pathspec_if_few(paths) or [*NOT_VENDORED, *without_sums]

    def _read_whole(self, span: Span) -> list[FileVersion]:
        patch = read_patches(self._git, [span], self._rules.is_generated, self._rules.not_vendored)[span]
        return [FileVersion(span, file) for file in patch.files]
