"""Everything that can make an answer green. It goes by git's merges and by equality, and has no threshold.

Is a commit that change?   `has_same_blobs` and `gives`. Otherwise `differing` lists what must be accounted for.
Does a tree have it?       `is_no_op` and `is_contained`. Where git conflicts, `places` looks at each hunk.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from bot.base.linediff import CommonLines, Edit, edits, is_meaningful
from bot.git.patches import Patch, Span
from bot.git.run import GitError
from bot.git.trees import NO_ENTRY, Entry, changed_entries
from bot.git.trial import Trial, cherry_pick
from bot.git.workbench import Workbench

# The lines of a file times its hunks. Past this, no hunk is looked for, and so none is found.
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
    except GitError:
        return False  # a partial clone lacks a file, so nothing is proved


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


def places(before: Sequence[str], after: Sequence[str], file: Sequence[str]) -> dict[Hunk, Place]:
    """Where a file has each hunk of the change from `before` to `after`. Blank lines and line ends do not count.

    A file has a hunk if the hunk is a step towards that file: taking the hunk out of `after` leaves it as much
    further from the file as the hunk is long. A hunk that stands elsewhere, or whose removed lines are still there,
    fails that. So does one whose lines the file has only because it had such lines anyway.
    """
    before, after, file = ([line.rstrip() for line in text if line.strip()] for text in (before, after, file))
    changes, there = edits(before, after), set(file)
    hunks = [Hunk(e.start, *map(_words, (before[e.start : e.end], after[e.new_start : e.new_end]))) for e in changes]
    found = dict.fromkeys(hunks, Place.NOWHERE)
    hopeful = [(edit, hunk) for edit, hunk in zip(changes, hunks, strict=True) if there.issuperset(hunk.added)]
    if not hopeful or len(hopeful) * len(after) > _MOST_STEPS:
        return found
    common, is_word = CommonLines(_words(file)), list(map(is_meaningful, after))
    words, texts = _words(after), (_joined([*_EDGE, *after, *_EDGE]), _joined([*_EDGE, *file, *_EDGE]))
    with_it = common(words)
    for edit, hunk in hopeful:
        start = sum(is_word[: edit.new_start])
        without_it = common([*words[:start], *hunk.removed, *words[start + len(hunk.added) :]])
        if with_it - without_it == len(hunk.added) - CommonLines(hunk.added)(hunk.removed):
            above, below, both = (texts[1].count(x) >= texts[0].count(x) for x in _with_neighbours(after, edit))
            if both or (hunk.added and edit.start == edit.end and (above or below)):
                found[hunk] = Place.IN_PLACE
            elif hunk.added or hunk.removed:
                found[hunk] = Place.IN_ORDER
    return found


# Stands for the start and the end of a file.
_EDGE = ["\0edge"]


def _with_neighbours(after: Sequence[str], edit: Edit) -> list[str]:
    """The hunk's lines with those above, below, and both: each way up to the first that is more than punctuation."""
    lines, start, end = [*_EDGE, *after, *_EDGE], edit.new_start + 1, edit.new_end + 1
    top = next(place for place in reversed(range(start)) if is_meaningful(lines[place]))
    bottom = next(place for place in range(end, len(lines)) if is_meaningful(lines[place])) + 1
    return [_joined(lines[top:end]), _joined(lines[start:bottom]), _joined(lines[top:bottom])]


def _joined(lines: Iterable[str]) -> str:
    return "".join(f"\n{line}\n" for line in lines)


def _words(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(is_meaningful, lines))


def _entries(patch: Patch) -> dict[str, tuple[Entry, Entry]]:
    """A rename is a removal and an addition."""
    old = {file.old_path: file.entries[0] for file in patch.files}
    new = {file.path: file.entries[1] for file in patch.files}
    return {path: (old.get(path, NO_ENTRY), new.get(path, NO_ENTRY)) for path in {*old, *new}}
