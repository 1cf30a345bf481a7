"""What a rebase does to the fork's manifests and vendored code."""

from dataclasses import replace
from functools import cached_property

from bot.base.diff import Line, remark
from bot.changes import Departure, Difference, PathRules, as_lines, shown
from bot.git.diffs import changed_entries, changed_paths
from bot.git.objects import existing
from bot.git.patches import Span
from bot.git.run import Git
from bot.git.trees import NO_ENTRY
from bot.project.deps.bumps import ModuleChange, Versions, is_lowered
from bot.project.deps.manifests import LISTING, has_comment, kind_of
from bot.project.deps.model import Manifest
from bot.project.deps.vendoring import holds_versions, is_vendored, read_manifests, vendor_folder


class RebasedDependencies:
    def __init__(self, git: Git, rules: PathRules, old: Span, new: Span) -> None:
        """`old` runs from upstream's old base to the fork's branch, and `new` from the target to the result."""
        self._git = git
        self._rules = rules
        self._old_tip = old[1]
        self._result = new[1]
        self._from_old = changed_entries(git, old[1], new[1])
        self._from_target = changed_entries(git, *new)
        self.forks_paths = set(changed_paths(git, *old))
        paths = {*self.forks_paths, *self._from_old, *self._from_target}
        self._forks, self._since_old, self._since_target = (
            read_manifests(git, paths, span) for span in (old, (old[1], new[1]), new)
        )

    @property
    def rows(self) -> list[ModuleChange]:
        """Those that go backwards, then those that it sets otherwise than the target does."""
        targets = {path: old.pins for path, (old, _) in self._since_target.versions.items()}
        rows = [replace(c, upstreams=targets.get(c.manifest, {}).get(c.name)) for c in self._since_old.changes]
        listed = (row for row in rows if kind_of(row.manifest) == "manifest" or is_lowered(row))
        return sorted((row for row in listed if is_lowered(row) or row.after != row.upstreams), key=_rises)

    def regenerated(self, paths: set[str]) -> set[str]:
        """The paths that follow from the versions, and so need not be read."""
        vendored = [path for path in paths if is_vendored(path) and self._rules.is_generated(path)]
        packages = {f"{self._old_tip}:{path.rpartition('/')[0]}" for path in vendored}
        there = existing(self._git, {*packages, *(f"{self._result}:{vendor_folder(p)}/modules.txt" for p in vendored)})

        def follows(path: str) -> bool:
            old, now = self._from_old.get(path) or (None, None)
            targets, result = self._from_target.get(path) or (NO_ENTRY, now)
            if NO_ENTRY in (now, result):  # a package that is no longer used
                return f"{self._result}:{vendor_folder(path)}/modules.txt" in there
            if not self._since_old.owner(path):
                return False
            is_as_it_was = not old or (old == NO_ENTRY and f"{self._old_tip}:{path.rpartition('/')[0]}" not in there)
            if self._since_old.is_in_changed_module(path):
                return targets == NO_ENTRY or self._since_target.is_in_changed_module(path)
            return is_as_it_was

        locks = (path for path in paths if kind_of(path) == "lock" and self._is_tabled(path))
        return {*filter(follows, vendored), *(path for path in locks if not self.shortfall(path))}

    def shortfall(self, path: str) -> dict[str, str]:
        """What the result lacks of the fork's changes to a manifest, each with a word that its line would have."""
        return self._shortfalls.get(path, {})

    @cached_property
    def _shortfalls(self) -> dict[str, dict[str, str]]:
        found = {}
        for path, (before, after) in self._forks.versions.items():
            versions = Versions()
            (_, result) = self._since_old.versions.get(path, (None, Manifest()))
            versions.hold(before, after, result)
            pins = {name: after.pins.get(name) or before.pins[name] for name in versions.short}
            # In a lock file, a version has a line of its own.
            found[path] = {
                f"{name} {after.pins.get(name, 'removed')}": pin.version if kind_of(path) == "lock" else name.split()[0]
                for name, pin in pins.items()
            }
            found[path] |= {str(line): line.text.split()[-1].strip("\"'[]") for line in versions.settings}
        return {path: each for path, each in found.items() if not path.endswith(LISTING)}

    def without_met_versions(self, path: str, found: list[Departure]) -> list[Departure]:
        """A version line of the fork's is no loss where the result has that version or a later one."""
        if not holds_versions(path) or path not in self._forks.versions or path not in self._since_old.versions:
            return found
        shortfall = self.shortfall(path)

        def counts(line: Line) -> bool:
            return line.is_remark or has_comment(line.text) or any(word in line.text for word in shortfall.values())

        found = [replace(each, lacking=tuple(filter(counts, each.lacking))) for each in found]
        lines = [line.text for each in found for line in each.lacking]
        untold = tuple(shown(remark(each)) for each, word in shortfall.items() if not any(word in x for x in lines))
        return [*found, Departure((Difference(path, 0, as_lines("-", untold)),), (), untold)] if untold else found

    def marked(self, difference: Difference) -> Difference:
        is_tabled = self._is_tabled(difference.path) and difference.line and not difference.cut
        return (
            replace(difference, kind="modules")
            if is_tabled and not any(has_comment(line.text) for line in difference.changes)
            else difference
        )

    def _is_tabled(self, path: str) -> bool:
        """Whether the result has no setting, and lacks none, but as the fork or the target does."""
        if path not in self._since_old.versions or path not in self._since_target.versions:
            return False
        if path.endswith(LISTING):
            return True
        forks = self._forks.settings_changed(path)
        return all(
            x in forks or (x.is_added and x not in self._since_old.settings_changed(path))
            for x in self._since_target.settings_changed(path)
        )


def _rises(row: ModuleChange) -> bool:
    return not is_lowered(row)
