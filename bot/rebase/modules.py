"""What a rebase does to the fork's manifests, by module."""

from dataclasses import replace

from bot.base.linediff import split_lines
from bot.git.objects import iter_blobs
from bot.git.patches import Patch, Span, iter_changed_files
from bot.git.run import Git
from bot.picks.compare.bumps import ModuleChange, is_lowered, module_changes
from bot.picks.compare.dependencies import MANIFEST_NAMES, manifest_kind, parse_dependency, read_manifest
from bot.picks.compare.differences import Difference
from bot.picks.compare.manifests import is_vendored


class Modules:
    def __init__(self, git: Git, before: Patch, after: Patch, base: str, new: Span) -> None:
        """`before` and `after` are the fork's changes. `new` runs from the target to the result."""
        [(_, moved)] = iter_changed_files(git, [(base, new[1])], [f":(top,glob)**/{name}" for name in MANIFEST_NAMES])
        files = (*before.files, *after.files, *moved)
        paths = sorted({file.path for file in files if manifest_kind(file.path) and not is_vendored(file.path)})
        blobs = dict(iter_blobs(git, (f"{commit}:{path}" for commit in (base, *new) for path in paths)))
        self._old, self._target, self._result = (
            {path: read_manifest(path, split_lines(blobs.get(f"{commit}:{path}", b""))) for path in paths}
            for commit in (base, *new)
        )

    @property
    def rows(self) -> list[ModuleChange]:
        """Those that go backwards, then those that it sets otherwise than the target does."""
        rows = [
            replace(change, upstreams=self._target[path].get(change.name))
            for path in self._result
            for change in module_changes(path, self._old[path], self._result[path])
        ]
        worth = [row for row in rows if is_lowered(row) or row.after != row.upstreams or _loses_source(row)]
        return sorted(worth, key=lambda row: not is_lowered(row))

    def is_outgrown(self, path: str, line: str) -> bool:
        """Whether the result has the line's module at no older version from the same source, or not at all."""
        dependency = parse_dependency(path, line.encode())
        if not dependency or path not in self._result:
            return False
        row = ModuleChange(
            path, dependency.name, self._old[path].get(dependency.name), self._result[path].get(dependency.name)
        )
        return not is_lowered(row) and not _loses_source(row)

    def marked(self, difference: Difference) -> Difference:
        changes = [line for line in difference.changes if line[1:].strip()]
        is_tabled = all(parse_dependency(difference.path, line.encode()) for line in changes)
        return replace(difference, kind="modules") if is_tabled else difference


def _loses_source(row: ModuleChange) -> bool:
    old, new = (pin.replacement[0] if pin and pin.replacement else row.name for pin in (row.before, row.after))
    return row.after is not None and old != row.name and new != old
