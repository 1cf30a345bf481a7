"""Pairing a pick's files with upstream's, from patches alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bot.changes.moved import shared_tail
from bot.changes.overlap import marks
from bot.git.patches import ABSENT, FileChange, Hunk, Patch


@dataclass(frozen=True)
class Layout:
    """Which paths one side changes and the other side's tree lacks: the signs of a moved file."""

    only_ours: frozenset[str] = frozenset()
    only_theirs: frozenset[str] = frozenset()
    # Upstream's name, by which a copy of it under `vendor/` is known.
    upstream: str | None = None


@dataclass
class Alignment:
    ours: Patch
    theirs: Patch
    # Upstream's counterpart for each of our paths that has one.
    pairs: dict[str, FileChange] = field(default_factory=dict)
    # Our paths that hold nothing but whole hunks of their counterpart, in order, but perhaps in other places.
    exact: set[str] = field(default_factory=set)
    # Our paths that are upstream's for certain: by their blobs, or by git's own cherry-pick.
    proved: set[str] = field(default_factory=set)
    # Upstream's paths of which nothing is left out.
    whole: set[str] = field(default_factory=set)

    @property
    def all_exact(self) -> bool:
        return all(file.path in self.exact for file in self.ours.files)

    @property
    def all_whole(self) -> bool:
        return all(file.path in self.whole for file in self.theirs.files)

    @property
    def unpaired(self) -> tuple[list[FileChange], list[FileChange]]:
        taken = {file.path for file in self.pairs.values()}
        return (
            [file for file in self.ours.files if file.path not in self.pairs],
            [file for file in self.theirs.files if file.path not in taken],
        )

    def pair(self, mine: FileChange, theirs: FileChange) -> None:
        self.pairs[mine.path] = theirs
        # The same result from another start could have wiped out the fork's own lines.
        same_start = (mine.old_mode, mine.old_blob) == (theirs.old_mode, theirs.old_blob)
        same_move = (mine.old_path == mine.path) == (theirs.old_path == theirs.path)
        if same_start and same_move and (mine.new_mode, mine.new_blob) == (theirs.new_mode, theirs.new_blob):
            self.proved.add(mine.path)
        if _is_part_of(mine, theirs):
            self.exact.add(mine.path)
        if _is_part_of(theirs, mine):
            self.whole.add(theirs.path)

    def accept_replay(self, differing: set[str]) -> None:
        """git's own cherry-pick gave our result everywhere but at these paths."""
        replayed = {file.path for file in self.ours.files if not file.paths & differing}
        self.exact |= replayed
        self.proved |= replayed
        counterparts = {theirs.path: path for path, theirs in self.pairs.items()}
        for file in self.theirs.files:
            if not differing or (file.path in counterparts and not {*file.paths, counterparts[file.path]} & differing):
                self.whole.add(file.path)


def align(ours: Patch, theirs: Patch, layout: Layout | None = None) -> Alignment:
    alignment = Alignment(ours, theirs)
    for side in ("path", "old_path"):
        mine, others = alignment.unpaired
        by_path = {getattr(file, side): file for file in others}
        for file in mine:
            if counterpart := by_path.pop(getattr(file, side), None):
                alignment.pair(file, counterpart)
    if layout:
        _pair_moved(alignment, layout)
    return alignment


def _pair_moved(alignment: Alignment, layout: Layout) -> None:
    mine, others = alignment.unpaired
    alike: dict[str | Hunk, list[FileChange]] = defaultdict(list)
    for file in others:
        for key in _likenesses(file):
            alike[key].append(file)
    taken: set[str] = set()
    for file in mine:
        if file.path not in layout.only_ours:
            continue
        candidates = [
            other
            for key in _likenesses(file)
            for other in alike[key][:50]
            if other.path not in taken and (other.path in layout.only_theirs or _is_vendored_copy(file, other, layout))
        ]
        if candidates:
            best = max(candidates, key=lambda other: (_is_part_of(file, other), shared_tail(file.path, other.path)))
            taken.add(best.path)
            alignment.pair(file, best)


def _likenesses(file: FileChange) -> list[str | Hunk]:
    """A new file has no past under another name, so only its name can tie it to upstream's."""
    return [_name(file.path), *([] if file.old_mode == ABSENT else file.hunks[:20])]


def _is_vendored_copy(mine: FileChange, theirs: FileChange, layout: Layout) -> bool:
    """Where the fork has that file too, a vendored one of its name is a copy only in a folder named for upstream."""
    if not mine.generated or not mine.path.endswith(f"/{theirs.path}"):
        return False
    folders = mine.path.removesuffix(theirs.path).lower().split("/")
    return (layout.upstream or "").partition("/")[2] in filter(None, folders)


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _is_part_of(part: FileChange, file: FileChange) -> bool:
    def nature(change: FileChange) -> tuple[str, str]:
        return change.old_mode[:3], change.new_mode[:3]

    if (part.old_blob, part.new_blob) == (file.old_blob, file.new_blob) and (part.unreadable or file.unreadable):
        return part.new_mode == file.new_mode
    return nature(part) == nature(file) and marks(part) <= marks(file) and _in_order(part.hunks, file.hunks)


def _in_order(some: Iterable[Hunk], hunks: Sequence[Hunk]) -> bool:
    remaining = iter(hunks)
    return all(hunk in remaining for hunk in some)
