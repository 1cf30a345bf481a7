"""Rows of text for a terminal, for Markdown and for a spreadsheet."""

import re
from collections.abc import Iterable, Sequence

from bot.messages.text import printable

# The start of a formula, a quoted cell, or something that a spreadsheet would turn into a number or a date.
_NOT_PLAIN = re.compile(r"""\s*[=+\-@"'\uff1d\uff0b\uff0d\uff20]|[\d\s.,:/eE%+-]+$""")


def spreadsheet_cell(text: str) -> str:
    line = printable(text, 30_000).replace("\t", " ")
    return f"'{line}" if _NOT_PLAIN.match(line) else line


def tab_separated(rows: Iterable[Sequence[str]]) -> str:
    return "\n".join("\t".join(row) for row in rows)


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already. A bar would end one, even inside code."""
    cells = ([cell.replace("|", "\u2223") for cell in row] for row in (headings, ["---"] * len(headings), *rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)
