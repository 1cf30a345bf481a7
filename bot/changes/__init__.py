"""The one engine behind every answer about content. Other packages import only from here.

`Comparer.compare` asks whether commits are a change, and what differs. `compare_replay` asks that of a whole tree.
`Locator.locate` asks whether a tree has a change. The proofs are in `proof.py` and `proving/`.
"""

from bot.changes.comparer import Case, Comparer
from bot.changes.conflicts import read_conflicts, with_own_entries
from bot.changes.departures import Departure
from bot.changes.differences import LONGEST_LINE, Difference, inverted, shown, within
from bot.changes.file_history import hunk_lines
from bot.changes.findings import Finding
from bot.changes.lines import exact_lines, marks, net_lines
from bot.changes.locator import Locator
from bot.changes.markers import files_with_markers
from bot.changes.model import Comparison, Excerpt, excerpts
from bot.changes.order import significant
from bot.changes.origin import Origin, OriginFinder
from bot.changes.overlap import all_loose_lines
from bot.changes.paths import NOT_VENDORED, PathRules
from bot.changes.presence import Change, Presence, State
from bot.changes.proof import is_contained
from bot.changes.proving.model import Gap, Proof
from bot.changes.proving.pick import Prover
from bot.changes.proving.precedents import Precedents
from bot.changes.query import Query
from bot.changes.replayed import compare_replay
from bot.changes.standing import TakenOut, taken_out
from bot.changes.texts import read_texts

__all__ = [
    "LONGEST_LINE", "NOT_VENDORED", "Case", "Change", "Comparer", "Comparison", "Departure", "Difference", "Excerpt",
    "Finding", "Gap", "Locator", "Origin", "OriginFinder", "PathRules", "Precedents", "Presence", "Proof", "Prover",
    "Query", "State", "TakenOut", "all_loose_lines", "compare_replay", "exact_lines", "excerpts", "files_with_markers",
    "hunk_lines", "inverted", "is_contained", "marks", "net_lines", "read_conflicts", "read_texts", "shown",
    "significant", "taken_out", "with_own_entries", "within",
]  # fmt: skip
