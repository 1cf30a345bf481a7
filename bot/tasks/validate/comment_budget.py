"""Which picks' differences one comment has room for. What a reviewer is not shown is not validated. No I/O."""

from collections import Counter
from collections.abc import Sequence

from bot.changes import Comparison, Difference
from bot.project.deps.bumps import ModuleChange
from bot.project.deps.vendoring import vendor_folder

# In characters, for all valid picks together. The rest of a comment is for everything else that it says.
ROOM = 40_000
# No less than the comment spends around a commit, a difference, a line and a row of the table.
_PER_COMMIT = 320
_PER_DIFFERENCE = 40
_PER_LINE = 3
_PER_ROW = 32


def must_be_shown(comparison: Comparison) -> tuple[list[Difference], list[ModuleChange]]:
    if comparison.content != "adapted" and not (comparison.content == "partial" and not comparison.whole_commits):
        return [], []
    source = [difference for difference in comparison.differences if difference.kind == "source"]
    return source, [row for row in comparison.bump.rows if not row.is_upstreams]


def must_be_named(comparison: Comparison) -> dict[str, list[str]]:
    """What differs and is not shown, by heading."""
    names = {
        "Commits left out": list(comparison.missing_commits),
        "Files with changes left out": folded(comparison.missing_files),
        "Generated or vendored files that differ": folded(comparison.generated),
    }
    return {heading: each for heading, each in names.items() if each and comparison.related}


def folded(paths: Sequence[str]) -> list[str]:
    """Many vendored files stand last, as their folder, so that they crowd out no other name."""
    vendored = Counter(filter(None, map(vendor_folder, paths)))
    if vendored.total() <= 3:
        return list(paths)
    others = [path for path in paths if not vendor_folder(path)]
    return [*others, *(f"{folder}/ ({count} file{'s' if count > 1 else ''})" for folder, count in vendored.items())]


def crowded_out(comparisons: Sequence[Comparison]) -> set[int]:
    """The places of those that do not fit. The smallest get room first."""
    room = ROOM
    left = set()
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
    size = sum(_length(str(line)) for difference in source for line in difference.lines)
    size += sum(len(difference.path) + len(difference.function) + _PER_DIFFERENCE for difference in source)
    size += sum(len(f"{row.name}{row.before}{row.after}{row.upstreams}") + _PER_ROW for row in rows)
    size += sum(len(manifest) + 2 * _PER_DIFFERENCE for manifest in {row.manifest for row in rows})
    size += sum(len(name) + _PER_ROW // 4 for names in must_be_named(comparison).values() for name in names)
    return size + _PER_COMMIT if size else 0


def _length(line: str) -> int:
    """An invisible character may be spelt out, as in `<U+200B>`."""
    hidden = 0 if line.isascii() and line.isprintable() else sum(c != "\t" and not c.isprintable() for c in line)
    return len(line) + 2 * line.count("`") + 8 * hidden + _PER_LINE
