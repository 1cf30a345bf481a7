"""What git's cherry-pick makes of a change, without a work tree."""

from collections.abc import Mapping
from dataclasses import dataclass

from bot.git.objects import existing
from bot.git.patches import ABSENT, SUBMODULE, Span
from bot.git.run import MissingObjects
from bot.git.trees import NO_ENTRY, Entry, changed_entries
from bot.git.workbench import Workbench

Stages = Mapping[int, Entry]
# The entry of each path that something changes, before and after.
Made = Mapping[str, tuple[Entry, Entry]]


@dataclass(frozen=True)
class Trial:
    onto: str
    tree: str
    clean: bool
    conflicts: Mapping[str, Stages]
    changed: Made
    # The two commits that were merged.
    sides: tuple[str, str]
    # Renames were not looked for in full.
    is_rough: bool = False

    @property
    def paths(self) -> set[str]:
        return {*self.changed, *self.conflicts}

    @property
    def is_no_op(self) -> bool:
        """Without a search for renames, a file that has moved could pass for one that is gone."""
        return self.gives({}) and not self.is_rough

    def gives(self, made: Made) -> bool:
        """Whether it is clean, and makes these changes to the tree and no others."""
        return self.clean and self.changed == made

    def differing(self, made: Made) -> set[str]:
        """The paths at which it conflicts, or makes something else."""
        paths = {*self.changed, *made}
        return {path for path in paths if self.changed.get(path) != made.get(path)} | {*self.conflicts}


def cherry_pick(bench: Workbench, change: Span, onto: str) -> Trial:
    """A file that must be merged, and that a partial clone lacks, counts as a conflict."""
    start, end = change
    ours, lacking = bench.commit(onto, start), dict[str, Stages]()
    try:
        merged = bench.merge(ours, end)
    except MissingObjects:
        if not (lacking := _unmergeable(bench, change, onto)):
            raise
        end = bench.commit(bench.with_entries(end, {p: s.get(1, NO_ENTRY) for p, s in lacking.items()}), start)
        merged = bench.merge(ours, end)
    changed, conflicts = changed_entries(bench.git, onto, merged.tree), {**merged.stages, **lacking}
    return Trial(onto, merged.tree, merged.clean and not lacking, conflicts, changed, (ours, end), merged.is_rough)


def changes_nothing(bench: Workbench, change: Span, onto: str) -> bool:
    """Whether git's cherry-pick of the change leaves the commit or the tree as it is."""
    try:
        return cherry_pick(bench, change, onto).is_no_op
    except MissingObjects:
        return False


def _unmergeable(bench: Workbench, change: Span, onto: str) -> dict[str, Stages]:
    ours, theirs = (changed_entries(bench.git, change[0], side) for side in (onto, change[1]))
    both = {path: (*ours[path], theirs[path][1]) for path in ours.keys() & theirs.keys() if ours[path] != theirs[path]}
    blobs = {path: {blob for mode, blob in sides if mode not in (ABSENT, SUBMODULE)} for path, sides in both.items()}
    present = existing(bench.git, set().union(*blobs.values()))
    return {
        path: {stage: entry for stage, entry in enumerate(sides, 1) if entry != NO_ENTRY}
        for path, sides in both.items()
        if not present >= blobs[path]
    }
