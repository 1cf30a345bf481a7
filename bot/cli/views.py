"""Differences and modules for a terminal, as lines with their styles."""

from collections.abc import Iterable, Sequence

from bot.changes import Difference
from bot.messages.differences import MODULE_HEADINGS, by_manifest, difference_lines, module_cells
from bot.messages.rebase import (
    LOST_TITLE,
    NEW_TITLE,
    fate_totals,
    headline,
    left_behind_lists,
    named_files,
    new_source,
    review_warnings,
)
from bot.messages.text import Plain
from bot.project.deps.bumps import ModuleChange, is_lowered
from bot.tasks.validate.model import Report

Styled = list[tuple[str, str]]


def diff_view(title: str, found: Sequence[Difference], most: int | None = None, *, is_rebase: bool = False) -> Styled:
    styles = {"+": "green", "-": "red", "@": "cyan", "!": "yellow"}
    lines = [(f"  {line}", styles.get(line[0], "dim")) for line in difference_lines(found, most, is_rebase=is_rebase)]
    return [(title, ""), *lines] if lines else []


def modules_view(rows: Iterable[ModuleChange]) -> Styled:
    lines: Styled = []
    for manifest, changes in by_manifest(rows).items():
        table = [MODULE_HEADINGS, *([text or "-" for text in module_cells(row)] for row in changes)]
        widths = [min(max(len(row[column]) for row in table), 45) for column in range(len(MODULE_HEADINGS))]
        styles = ["dim", *("red" if is_lowered(row) else "bold" if row.is_subject else "" for row in changes)]
        lines.append((f"Modules that it changes in {manifest}:", ""))
        for row, style in zip(table, styles, strict=True):
            lines.append((f"  {'  '.join(map(str.ljust, row, widths))}".rstrip(), style))
    return lines


def rebase_view(report: Report) -> Styled:
    review = report.rebase
    if not review:
        return []
    lines = [("", ""), (headline(report, review, Plain()), "bold"), (fate_totals(review), "bold")]
    lines += [(warning, "yellow") for warning in review_warnings(review, Plain())]
    lines += [(f"  lost     {carry.sha[:10]}  {carry.subject}", "red") for carry in review.having("lost")]
    lines += [(f"  changed  {carry.sha[:10]}  {carry.subject}", "yellow") for carry in review.having("changed")]
    lines += diff_view(f"{LOST_TITLE}:", review.lost, is_rebase=True)
    lines += diff_view(f"{NEW_TITLE}:", new_source(review), is_rebase=True)
    for title, names in (left_behind_lists(report, review, Plain()) | named_files(review)).items():
        lines += [(f"{title}:", ""), *((f"  {name}", "") for name in names)]
    return lines + modules_view(review.modules)
