"""The one engine behind every answer about content. Other packages import only from here.

`compare/` asks whether commits are a change, and what differs. `locate/` asks whether a branch has a change. Each has
a `proof.py`, which alone can answer yes. `search/` looks through upstream's history for leads.
"""

from bot.changes.compare.comparer import Case, Comparer
from bot.changes.compare.conflicts import read_conflicts, with_edits, with_own_entries
from bot.changes.compare.departures import Departure
from bot.changes.compare.differences import LONGEST_LINE, Difference, as_lines, shown, within
from bot.changes.compare.findings import FileFinding
from bot.changes.compare.markers import files_with_markers
from bot.changes.compare.model import Comparison, Excerpt, excerpts
from bot.changes.compare.overlap import all_loose_lines
from bot.changes.compare.proof import Prover
from bot.changes.compare.proving.model import Proof, ProofGap
from bot.changes.compare.proving.precedents import Precedents
from bot.changes.compare.replayed import compare_replay
from bot.changes.diff import marks, net_lines, significant, significant_lines
from bot.changes.locate.locator import Locator
from bot.changes.locate.presence import Change, Presence, PresenceState
from bot.changes.locate.query import Query
from bot.changes.paths import NOT_VENDORED, PathRules
from bot.changes.search.echoes import Echoes
from bot.changes.search.origin import Origin, OriginFinder
from bot.changes.search.release_commits import looks_like_a_release
from bot.changes.search.standing import TakenOut, taken_out
from bot.changes.texts import read_texts

__all__ = [
    "LONGEST_LINE",
    "NOT_VENDORED",
    "Case",
    "Change",
    "Comparer",
    "Comparison",
    "Departure",
    "Difference",
    "Echoes",
    "Excerpt",
    "FileFinding",
    "Locator",
    "Origin",
    "OriginFinder",
    "PathRules",
    "Precedents",
    "Presence",
    "PresenceState",
    "Proof",
    "ProofGap",
    "Prover",
    "Query",
    "TakenOut",
    "all_loose_lines",
    "as_lines",
    "compare_replay",
    "excerpts",
    "files_with_markers",
    "looks_like_a_release",
    "marks",
    "net_lines",
    "read_conflicts",
    "read_texts",
    "shown",
    "significant",
    "significant_lines",
    "taken_out",
    "with_edits",
    "with_own_entries",
    "within",
]  # fmt: skip
