"""What git's merge or cherry-pick would make, found without a work tree."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from bot.git.diffs import Entry, changed_entries
from bot.git.run import Git

# A conflicting file's entry on each side that has one: 1 is the base, 2 is ours and 3 is theirs.
Stages = Mapping[int, Entry]
# The entry of each path that something changes, before and after.
Made = Mapping[str, tuple[Entry, Entry]]


def is_absent(stages: Stages) -> bool:
    """Whether a conflict is about a file that the change edits, and that the branch does not have."""
    return stages.keys() == {1, 3}


@dataclass(frozen=True)
class Trial:
    git: Git = field(repr=False, compare=False)
    # The commit or tree that it started from, and the two commits that were merged.
    onto: str
    sides: tuple[str, str]
    tree: str
    # git can fail without naming a conflict, as where it cannot tell which way a folder was renamed.
    clean: bool
    conflicts: Mapping[str, Stages]
    # It was made without a full search for renames, because a clone lacks a file.
    is_rough: bool = False

    @cached_property
    def changed(self) -> Made:
        return {} if self.tree == self.onto else changed_entries(self.git, self.onto, self.tree)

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
