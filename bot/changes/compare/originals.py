"""Whether a pick is some of a pull request's separate commits. No I/O."""

from collections.abc import Mapping, Sequence

from bot.changes.compare.model import OriginalCommit
from bot.changes.compare.overlap import all_loose_lines
from bot.changes.compare.similarity import LEAST_SHARE
from bot.changes.diff import marks, net_lines
from bot.git.patches import FileChange, Patch


def originals_taken(ours: Patch, originals: Sequence[OriginalCommit]) -> list[int]:
    """The places of those whose lines the pick mostly has."""
    pool = all_loose_lines(ours.files)
    each = (all_loose_lines(original.patch.files) for original in originals)
    return [index for index, lines in enumerate(each) if lines and (lines & pool).total() > lines.total() * LEAST_SHARE]


def stand_to_the_end(ours: Patch, originals: Sequence[OriginalCommit], taken: Sequence[int]) -> bool:
    """False if a commit that is left out takes any of the pick's lines out again, or puts any back."""
    later = [original for index, original in enumerate(originals) if index > taken[0] and index not in taken]
    undone = {line.inverted for original in later for line in all_loose_lines(original.patch.files)}
    return undone.isdisjoint(all_loose_lines(ours.files))


def have_landed(ours: Patch, pairs: Mapping[str, FileChange]) -> bool:
    """Whether all that the pick does is in the whole change. A merge can have dropped part of a commit."""
    for file in ours.files:
        other = pairs.get(file.path)
        if other and (other.old_path, other.entries) == (file.old_path, file.entries):
            continue
        if not other or not marks(file) <= marks(other) or any(hunk.text is None for hunk in file.hunks):
            return False
        if net_lines([file]) - net_lines([other]):
            return False
    return True
