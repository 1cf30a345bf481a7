"""The result of holding one commit against the change that it cites."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bot.base.diff import Line, remark
from bot.changes.compare.differences import Difference
from bot.changes.compare.proving.model import Proof
from bot.git.patches import Patch
from bot.project.deps.bumps import Bump
from bot.project.deps.vendoring import Mismatch, VendoredModule

Content = Literal["identical", "partial", "adapted", "unrelated"]


@dataclass(frozen=True)
class Excerpt:
    path: str
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Comparison:
    # None when the comparison could not be made; `too_large` or `unreadable` says why.
    content: Content | None
    share: float = 0.0
    # Of all the commits that cite the change, together. None unless a proof was asked for.
    proof: Proof | None = None
    too_large: bool = False
    unreadable: tuple[str, ...] = ()
    same_bump: bool = False
    # What it shares with the change is so small a part of that, that two people may well have written it apart.
    may_be_chance: bool = False
    # Every path at which the pick is not exactly upstream's.
    departing: tuple[str, ...] = ()
    # The changed lines of `differences`: those that are not upstream's, and upstream's that the same files lack.
    foreign: tuple[Excerpt, ...] = ()
    omitted: tuple[Excerpt, ...] = ()
    # Generated files that differ, and are excused.
    generated: tuple[str, ...] = ()
    # Departures that need approval under any policy, as (what it is, its name).
    guarded: tuple[tuple[str, str], ...] = ()
    # Modules taken from a source that is not upstream's, as (manifest, module, source).
    redirected: tuple[tuple[str, str, str], ...] = ()
    missing_files: tuple[str, ...] = ()
    missing_commits: tuple[str, ...] = ()
    # From what upstream's change would give to what the commit gives. Source comes first.
    differences: tuple[Difference, ...] = ()
    # Files that have upstream's lines in another place, or once too often.
    misplaced: tuple[str, ...] = ()
    # Files in which it does something of its own that a sibling undoes.
    transient: tuple[str, ...] = ()
    # It is whole commits of the pull request, so its differences are only what the others would add.
    whole_commits: bool = False
    # Files to which it adds conflict markers.
    unresolved: tuple[str, ...] = ()
    bump: Bump = field(default_factory=Bump)
    mismatches: tuple[Mismatch, ...] = ()
    vendored: tuple[VendoredModule, ...] = ()
    # Paths that differ from git's result, and are neither shown, named as left out, nor excused. A fault of ours.
    unaccounted: tuple[str, ...] = ()

    @property
    def is_proved(self) -> bool:
        return self.proof is not None and self.proof.holds

    @property
    def to_review(self) -> Sequence[str]:
        """The files that a person must read."""
        return self.proof.paths if self.proof else self.departing

    @property
    def exact(self) -> bool:
        return self.content in ("identical", "partial")

    @property
    def related(self) -> bool:
        return self.exact or self.content == "adapted"


@dataclass(frozen=True)
class OriginalCommit:
    """One commit of upstream's pull request."""

    subject: str
    patch: Patch


def excerpts(parts: Iterable[tuple[str, Sequence[Line]]], most_lines: int) -> tuple[Excerpt, ...]:
    """An excerpt for each path that has lines. Past the limit, a remark says how many lines are cut."""
    by_path: dict[str, list[Line]] = defaultdict(list)
    for path, lines in parts:
        by_path[path] += lines
    found = []
    for path, lines in by_path.items():
        kept = lines[:most_lines]
        cut = len(lines[most_lines:])
        most_lines -= len(kept)
        found.append(Excerpt(path, (*kept, remark(f"cut: {cut} more lines")) if cut else tuple(kept)))
    return tuple(excerpt for excerpt in found if excerpt.lines)
