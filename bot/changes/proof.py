"""Everything that can make an answer green. It goes by git's merges and by equality, and has no threshold.

Is a commit that change?   `has_same_blobs` and `gives`. Otherwise `differing` lists what must be accounted for.
Does a tree have it?       `is_no_op` and `is_contained`. Where git conflicts, `Hunks.places` looks at each hunk.
                           A file that is just as git's cherry-pick once left it has the change: `gives_file`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from textwrap import dedent

from bot.base.linediff import CommonLines, Edit, Text, edits, is_meaningful, meaningful
from bot.git.patches import Patch, Span
from bot.git.run import MissingObjects
from bot.git.trees import NO_ENTRY, Entry, changed_entries
from bot.git.trial import Trial, cherry_pick
from bot.git.workbench import Workbench

# The lines of a file times its hunks. Past this, a hunk is only found between neighbours that name its place.
_MOST_STEPS = 3_000_000


def has_same_blobs(ours: Patch, theirs: Patch) -> bool:
    """Whether both take the same files from the same content to the same content, which needs no trial."""
    return bool(theirs.files) and _entries(ours) == _entries(theirs)


def folders_to_confirm(patch: Patch) -> set[str] | None:
    """git sends a new file after its renamed folder, so the proof by blobs holds only if the parent has these.

    None if the change may itself rename a folder.
    """
    entries = _entries(patch)
    added = [path for path, (old, _) in entries.items() if old == NO_ENTRY]
    if added and any(new == NO_ENTRY for _, new in entries.values()):
        return None
    return {path.rpartition("/")[0] for path in added} - {""}


def gives(trial: Trial, made: Mapping[str, tuple[Entry, Entry]]) -> bool:
    """Whether git's cherry-pick is clean, and makes these changes to the tree and no others."""
    return trial.clean and trial.changed == made


def gives_file(trial: Trial, path: str, made: tuple[Entry, Entry]) -> bool:
    """Whether git's cherry-pick is clean in this file, and takes it from the one entry to the other."""
    return path not in trial.conflicts and trial.changed.get(path) == made and not trial.is_rough


def differing(trial: Trial, made: Mapping[str, tuple[Entry, Entry]]) -> set[str]:
    """The paths at which git conflicts, or makes something else."""
    return {path for path in {*trial.changed, *made} if trial.changed.get(path) != made.get(path)} | {*trial.conflicts}


def remainder(bench: Workbench, trial: Trial, result: str, *accounts: Collection[str]) -> list[str]:
    """Asks git afresh where the two trees differ, and returns each path that is not in exactly one account."""
    paths = {*changed_entries(bench.git, trial.tree, result), *trial.conflicts}
    unplaced = sorted(path for path in paths if sum(path in account for account in accounts) != 1)
    # git names no path where it cannot tell which way a folder was renamed.
    return unplaced if trial.clean or trial.conflicts else [*unplaced, "a renamed folder"]


def is_no_op(trial: Trial) -> bool:
    """Without a search for renames, a file that has moved could pass for one that is gone."""
    return gives(trial, {}) and not trial.is_rough


def is_contained(bench: Workbench, change: Span, commit: str) -> bool:
    """Whether applying the change to the commit changes nothing."""
    try:
        return is_no_op(cherry_pick(bench, change, commit))
    except MissingObjects:
        return False


class Place(IntEnum):
    NOWHERE = 0
    # The file has the hunk between the same lines as the change has, but right beside it are other lines. One of
    # those could be what the hunk removes, in another form.
    IN_ORDER = 1
    # Its neighbours are right beside it too: both if it removes anything, or else one.
    IN_PLACE = 2


@dataclass(frozen=True)
class Hunk:
    at: int
    # Its lines that are more than punctuation.
    removed: tuple[str, ...]
    added: tuple[str, ...]

    def replaces_as(self, other: "Hunk") -> bool:
        """Whether both put the same lines in place of others. If they replace the same lines, at any indentation."""
        ours, theirs = ([len(hunk.removed), dedent("\n".join(hunk.removed + hunk.added))] for hunk in (self, other))
        return all((self.removed, other.removed, self.added)) and (self.added == other.added or ours == theirs)


class Hunks:
    """Those of the change from `before` to `after`."""

    def __init__(self, before: Text, after: Text) -> None:
        self._after = after
        self._edits = {
            Hunk(
                e.start, meaningful(before.lines[e.start : e.end]), meaningful(after.lines[e.new_start : e.new_end])
            ): e
            for e in edits(before.lines, after.lines)
        }

    def places(self, file: Text) -> dict[Hunk, Place]:
        """Where the file has each. Blank lines and line ends do not count."""
        after, found = self._after, dict.fromkeys(self._edits, Place.NOWHERE)
        with_all = cache(lambda: file.common(meaningful(after.lines)))

        def is_step_towards_file(hunk: Hunk, edit: Edit) -> bool:
            """Taking the hunk out of `after` leaves it as much further from the file as the hunk is long.

            That fails for a hunk that stands elsewhere, or whose lines the file only has because it had such anyway.
            """
            if len(found) * len(after.lines) > _MOST_STEPS:
                return False
            without = file.common([*after.lines[: edit.new_start], *hunk.removed, *after.lines[edit.new_end :]])
            return with_all() - without == len(hunk.added) - CommonLines(hunk.added)(hunk.removed)

        for hunk, edit in self._edits.items():
            if not all(line in file.counts for line in hunk.added):
                continue
            top, bottom = self._neighbours(edit)
            runs = (after.lines[start:end] for start, end in ((top, edit.new_end), (edit.new_start, bottom + 1)))
            whole = after.lines[top : bottom + 1]
            has_both = file.count(whole) >= after.count(whole)
            # A line that each file has only once names one place.
            is_named = any(after.counts[line] == file.counts[line] == 1 for line in (whole[0], whole[-1]))
            if not (has_both and is_named) and not is_step_towards_file(hunk, edit):
                continue
            only_adds = hunk.added and edit.start == edit.end
            if has_both or (only_adds and any(file.count(run) >= after.count(run) for run in runs)):
                found[hunk] = Place.IN_PLACE
            elif hunk.added or hunk.removed:
                found[hunk] = Place.IN_ORDER
        return found

    def is_in_order(self, hunk: Hunk, file: Text) -> bool:
        """Whether each added line lengthens what the file has in common with `after`, indentation apart."""
        lines, edit = [line.lstrip() for line in self._after.lines], self._edits[hunk]
        common = CommonLines(meaningful(map(str.lstrip, file.lines)))
        return common(lines) - common([*lines[: edit.new_start], *lines[edit.new_end :]]) == len(hunk.added)

    def _neighbours(self, edit: Edit) -> tuple[int, int]:
        """The nearest lines above and below that are more than punctuation."""
        lines = self._after.lines
        above, below = reversed(range(edit.new_start)), range(edit.new_end, len(lines))
        return next(n for n in above if is_meaningful(lines[n])), next(n for n in below if is_meaningful(lines[n]))


def _entries(patch: Patch) -> dict[str, tuple[Entry, Entry]]:
    """A rename is a removal and an addition."""
    old = {file.old_path: file.entries[0] for file in patch.files}
    new = {file.path: file.entries[1] for file in patch.files}
    return {path: (old.get(path, NO_ENTRY), new.get(path, NO_ENTRY)) for path in {*old, *new}}
