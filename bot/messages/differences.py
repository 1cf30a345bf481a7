"""Differences and changed modules as lines of text, and as JSON."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from bot.picks.compare.bumps import ModuleChange
from bot.picks.compare.differences import Difference
from bot.picks.compare.model import Comparison, Excerpt

LEGEND = "From what upstream's change would give (-) to what this commit gives (+)"
MODULE_HEADINGS = ("Module", "Before", "After", "Upstream's")


def difference_lines(found: Sequence[Difference], most: int | None = None) -> list[str]:
    lines: list[str] = []
    previous = ""
    for difference in found:
        header = f"@@ {difference.path}:{difference.line} @@ {difference.function}".rstrip()
        lines += difference.lines if header == previous else [header, *difference.lines]
        previous = header
        if difference.cut:
            lines.append("@@ cut: too long to show whole @@")
    if most is not None and len(lines) > most + 1:
        return [*lines[:most], f"@@ cut: {len(lines) - most} more lines @@"]
    return lines


def module_cells(row: ModuleChange) -> tuple[str, str, str, str]:
    """A version is empty where there is no such module, or upstream's change leaves it alone."""
    return row.name, str(row.before or ""), str(row.after or ""), str(row.upstreams or "")


def by_manifest(rows: Iterable[ModuleChange]) -> dict[str, list[ModuleChange]]:
    tables: dict[str, list[ModuleChange]] = defaultdict(list)
    for row in rows:
        tables[row.manifest].append(row)
    return tables


def shown_parts(comparison: Comparison) -> tuple[list[Difference], list[ModuleChange], list[Difference]]:
    """Source, modules and generated files, in the order in which they are shown."""
    if comparison.content not in ("adapted", "partial"):
        return [], [], []
    source, generated = ([d for d in comparison.differences if d.kind == kind] for kind in ("source", "generated"))
    return source, list(comparison.bump.rows), generated


def excerpts_data(excerpts: tuple[Excerpt, ...]) -> list[dict[str, Any]]:
    return [{"path": excerpt.path, "lines": list(excerpt.lines)} for excerpt in excerpts]


def difference_data(difference: Difference) -> dict[str, Any]:
    return asdict(difference) | {"lines": list(difference.lines)}


def module_data(row: ModuleChange) -> dict[str, Any]:
    cells = zip(("module", "before", "after", "upstream"), module_cells(row), strict=True)
    return {"manifest": row.manifest, **{key: text or None for key, text in cells}}
