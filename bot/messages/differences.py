"""Differences and changed modules as lines of text, and as JSON."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from bot.base.diff import Line
from bot.changes import LONGEST_LINE, Difference, Excerpt
from bot.messages.as_written import diff_as_written
from bot.messages.remarks import remarks_in_words
from bot.project.deps.bumps import ModuleChange
from bot.tasks.validate.model import Judgement

LEGEND = "Differences from a clean cherry-pick (- expected, + this commit)"
NEED_NOT_BE_READ = "Differences that need no review"
MODULE_HEADINGS = ("Module", "Before", "After", "Upstream's")


def difference_lines(found: Sequence[Difference], most: int | None = None, *, is_rebase: bool = False) -> list[str]:
    lines: list[str] = []
    previous = ""
    for difference in found:
        place = f"{difference.path}:{difference.line}" if difference.line else difference.path
        header = f"@@ {place} @@ {difference.function}".rstrip()
        lines += [*([] if header == previous else [header]), *map(str, lines_to_show(difference, is_rebase=is_rebase))]
        previous = header
        if difference.cut:
            lines.append("@@ cut: the rest of this file's differences are not shown whole @@")
    if most is not None and len(lines) > most + 1:
        return [*lines[:most], f"@@ cut: {len(lines) - most} more lines @@"]
    return lines


def lines_to_show(difference: Difference, *, is_rebase: bool) -> list[Line]:
    lines = difference.lines if difference.line else remarks_in_words(difference.lines, is_rebase=is_rebase)
    return diff_as_written(lines, 2 * LONGEST_LINE)


def module_cells(row: ModuleChange) -> tuple[str, str, str, str]:
    """A version is empty where there is no such module, or upstream's change leaves it alone."""
    return row.name, str(row.before or ""), str(row.after or ""), str(row.upstreams or "")


def by_manifest(rows: Iterable[ModuleChange]) -> dict[str, list[ModuleChange]]:
    tables: dict[str, list[ModuleChange]] = defaultdict(list)
    for row in rows:
        tables[row.manifest].append(row)
    return tables


def shown_parts(judgement: Judgement) -> tuple[list[Difference], list[ModuleChange], list[Difference]]:
    """What must be read, the modules, and what need not be read, in the order in which they are shown."""
    comparison = judgement.comparison
    own_rows = list(judgement.evidence.own_bump.rows)
    if not comparison or comparison.content not in ("adapted", "partial"):
        return [], own_rows, []
    lines = [difference for difference in comparison.differences if difference.kind != "modules"]
    to_read = [difference for difference in lines if difference.kind == "source" and not difference.proved]
    others = [difference for difference in lines if difference.kind != "source" or difference.proved]
    return to_read, list(comparison.bump.rows) or own_rows, others


def excerpts_data(excerpts: tuple[Excerpt, ...]) -> list[dict[str, Any]]:
    return [{"path": excerpt.path, "lines": list(map(str, excerpt.lines))} for excerpt in excerpts]


def difference_data(difference: Difference) -> dict[str, Any]:
    return asdict(difference) | {"lines": list(map(str, difference.lines))}


def module_data(row: ModuleChange) -> dict[str, Any]:
    cells = zip(("module", "before", "after", "upstream"), module_cells(row), strict=True)
    return {"manifest": row.manifest, **{key: text or None for key, text in cells}}
