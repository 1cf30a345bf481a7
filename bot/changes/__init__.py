"""The one engine behind every answer about content. Other packages import only from here.

`Comparer.compare` asks whether commits are a change, and what differs. `compare_replay` asks that of a whole tree.
`Locator.locate` asks whether a tree has a change. Only `proof.py` can make either answer green.
"""

from bot.changes.comparer import Case, Comparer
from bot.changes.conflicts import read_conflicts, with_own_entries
from bot.changes.departures import Departure
from bot.changes.differences import LONGEST_LINE, Difference, inverted, shown, within
from bot.changes.file_history import hunk_lines
from bot.changes.findings import Finding, read_texts
from bot.changes.locator import Locator
from bot.changes.markers import files_with_markers
from bot.changes.model import Comparison, Excerpt, excerpts
from bot.changes.order import significant
from bot.changes.origin import Origin, OriginFinder
from bot.changes.overlap import all_loose_lines, exact_lines, marks, net_lines
from bot.changes.paths import NOT_VENDORED, PathRules
from bot.changes.presence import Change, Presence, State
from bot.changes.proof import is_contained
from bot.changes.query import Query
from bot.changes.replayed import compare_replay

__all__ = [
    "LONGEST_LINE", "NOT_VENDORED", "Case", "Change", "Comparer", "Comparison", "Departure", "Difference", "Excerpt",
    "Finding", "Locator", "Origin", "OriginFinder", "PathRules", "Presence", "Query", "State", "all_loose_lines",
    "compare_replay", "exact_lines", "excerpts", "files_with_markers", "hunk_lines", "inverted", "is_contained",
    "marks", "net_lines", "read_conflicts", "read_texts", "shown", "significant", "with_own_entries",
    "within",
]  # fmt: skip
