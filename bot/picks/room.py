"""Which picks' differences one comment has room for. What a reviewer is not shown is not validated. No I/O."""

from collections.abc import Sequence

from bot.picks.compare.bumps import ModuleChange
from bot.picks.compare.differences import Difference
from bot.picks.compare.model import Comparison

# In characters, for all valid picks together. The rest of a comment is for everything else that it says.
ROOM = 40_000
# No less than the comment spends around a commit, a difference, a line and a row of the table.
_PER_COMMIT, _PER_DIFFERENCE, _PER_LINE, _PER_ROW = 320, 40, 3, 32


def must_be_shown(comparison: Comparison) -> tuple[list[Difference], list[ModuleChange]]:
    if comparison.content != "adapted" and not (comparison.content == "partial" and not comparison.whole_commits):
        return [], []
    source = [difference for difference in comparison.differences if difference.kind == "source"]
    return source, [row for row in comparison.bump.rows if not row.is_upstreams]


def crowded_out(comparisons: Sequence[Comparison]) -> set[int]:
    """The places of those that do not fit. The smallest get room first."""
    room, left = ROOM, set()
    for size, place in sorted((_size(comparison), place) for place, comparison in enumerate(comparisons)):
        if size > room:
            left.add(place)
        else:
            room -= size
    return left


def _size(comparison: Comparison) -> int:
    source, rows = must_be_shown(comparison)
    if any(difference.cut for difference in source):
        return ROOM + 1
    # A fence must be longer than any run of backticks inside it.
    size = sum(len(line) + 2 * line.count("`") + _PER_LINE for difference in source for line in difference.lines)
    size += sum(len(difference.path) + len(difference.function) + _PER_DIFFERENCE for difference in source)
    size += sum(len(f"{row.name}{row.before}{row.after}{row.upstreams}") + _PER_ROW for row in rows)
    size += sum(len(manifest) + 2 * _PER_DIFFERENCE for manifest in {row.manifest for row in rows})
    return size + _PER_COMMIT if size else 0
