"""Guessing which file of a pick stands for which of upstream's, where git follows no rename.

A guess only lets git merge upstream's change into the likelier file, so that less is left to read. The pick is
then `adapted` at best, and the report names both files.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from bot.changes.paths import shared_tail
from bot.git.objects import existing
from bot.git.patches import ABSENT, FileChange, Hunk, Patch, Span
from bot.git.trees import NO_ENTRY
from bot.git.trial import Trial
from bot.git.workbench import Workbench

_MOST_CANDIDATES = 50


def counterparts(ours: Patch, theirs: Patch) -> dict[str, FileChange]:
    """Upstream's file for each of our paths that has one, by name alone."""
    by_path = {path: file for file in theirs.files for path in (file.old_path, file.path)}
    found = ((file.path, by_path.get(file.path) or by_path.get(file.old_path)) for file in ours.files)
    return {path: other for path, other in found if other}


def moved_files(
    bench: Workbench, ours: Patch, theirs: Patch, change: Span, trial: Trial, upstream: str | None
) -> dict[str, FileChange]:
    tried = trial.paths
    made = ours.paths
    taken = tried | theirs.paths
    mine = [file for file in ours.files if file.path not in taken and len(file.paths) == 1]
    others = [file for file in theirs.files if file.path in tried and file.path not in made and len(file.paths) == 1]
    if not mine or not others:
        return {}
    # Any new file is absent from the fork. It has moved only if a folder that upstream had for it is gone.
    folders = {file.path: set(map(str, PurePosixPath(file.path).parents[:-1])) for file in others}
    names = (f"{commit}:{folder}" for commit in (change[0], trial.onto) for each in folders.values() for folder in each)
    there = existing(bench.git, names)

    def is_homeless(file: FileChange) -> bool:
        gone = (f"{change[0]}:{x}" in there and f"{trial.onto}:{x}" not in there for x in folders[file.path])
        return any(gone) if file.old_mode == ABSENT else file.path in trial.conflicts

    alike: dict[object, list[FileChange]] = defaultdict(list)
    for other in others:
        for key in _likenesses(other):
            alike[key].append(other)
    found: dict[str, FileChange] = {}
    taken = set()
    for file in mine:
        candidates = [
            other
            for key in _likenesses(file)
            for other in alike[key][:_MOST_CANDIDATES]
            # Other modules' files have the same names, and yet never stand for each other.
            if other.path not in taken
            and not (file.generated and other.generated)
            and (is_homeless(other) or _is_vendored_copy(file, other, upstream))
        ]
        if candidates:
            found[file.path] = max(candidates, key=lambda x: (x.hunks == file.hunks, shared_tail(file.path, x.path)))
            taken.add(found[file.path].path)
    return found


def relocated(bench: Workbench, change: Span, moved: Mapping[str, FileChange]) -> Span:
    """The change, as if upstream had kept those files where the fork does."""
    gone = {other.path: NO_ENTRY for other in moved.values()}
    before, after = (
        bench.with_entries(tree, gone | {path: other.entries[side] for path, other in moved.items()})
        for side, tree in enumerate(change)
    )
    return bench.change_between(before, after)


def _likenesses(file: FileChange) -> Collection[tuple[bool, str] | Hunk]:
    """A new file has no past under another name, so only its name can tie it to upstream's."""
    is_new = file.old_mode == ABSENT
    return [(is_new, file.path.rpartition("/")[2]), *([] if is_new else file.hunks[:20])]


def _is_vendored_copy(mine: FileChange, theirs: FileChange, upstream: str | None) -> bool:
    """Where the fork has that file too, a vendored one of its name is a copy only in a folder named for upstream."""
    folders = filter(None, mine.path.removesuffix(theirs.path).lower().split("/"))
    return mine.generated and mine.path.endswith(f"/{theirs.path}") and (upstream or "").partition("/")[2] in folders
