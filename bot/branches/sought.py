"""A change, read for a search on branches."""

from dataclasses import dataclass
from functools import cached_property

from bot.branches.files import Files
from bot.branches.lines import Signed, holding, net
from bot.branches.model import Change
from bot.branches.versions import Raised, outgrown
from bot.git.patches import ABSENT, SUBMODULE, SYMLINK, FileChange, Patch
from bot.picks.compare.dependencies import manifest_kind


@dataclass(eq=False)
class Sought:
    change: Change
    patch: Patch
    raised: Raised

    @cached_property
    def files(self) -> list[FileChange]:
        """Its source. Generated files count only where it has nothing else."""
        if self.patch.too_large:
            return []
        source = [file for file in self.patch.files if not file.generated]
        if self.raised.modules:
            return [file for file in source if not manifest_kind(file.path) or net([file])]
        return source or self.patch.files

    @cached_property
    def lines(self) -> dict[str, Signed]:
        """None for a link or a submodule, which a trial follows."""
        links = {file.path for file in self.files if {file.old_mode, file.new_mode} & {SYMLINK, SUBMODULE}}
        return {file.path: frozenset() if file.path in links else net([file]) for file in self.files}

    @cached_property
    def all_lines(self) -> Signed:
        return frozenset().union(*self.lines.values())

    def paths_on(self, tip: str, files: Files) -> set[str]:
        """Where a commit of that branch would have made the change."""
        return {home for file in self.files for path in file.paths for home in (path, *files.homes(tip, path))}

    def belongs_on(self, tip: str, file: FileChange, files: Files) -> bool:
        """False for an edit of a file that the branch does not have."""
        return file.old_mode == ABSENT or any(files.homes(tip, path) for path in file.paths)

    def unmet(self, tip: str, file: FileChange, files: Files) -> Signed:
        """Its lines in that file of which the branch shows no sign, wherever in the file it may have them."""
        if not (lines := self.lines[file.path]):
            return lines
        homes = [file.path] if file.new_mode == ABSENT else files.homes(tip, file.path)
        versions = [files.counts(files.blob(tip, home)) for home in homes or [file.path]]
        before = files.counts(file.old_blob)
        return min((lines - holding(lines, before, now) - outgrown(lines, now) for now in versions), key=len)

    def lacking_on(self, tip: str, files: Files) -> tuple[str, ...]:
        return tuple(f.path for f in self.files if self.belongs_on(tip, f, files) and self.unmet(tip, f, files))

    def is_outgrown(self, tip: str, files: Files) -> bool:
        """Whether it does nothing but raise versions, outside manifests, that the branch has reached."""

        def is_reached(file: FileChange) -> bool:
            lines = self.lines[file.path]
            added = {line for line in lines if line[0] == "+"}
            return bool(added) and added <= outgrown(lines, files.counts(files.blob(tip, file.path)))

        return bool(self.files) and all(map(is_reached, self.files))
