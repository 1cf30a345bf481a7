"""How much of a commit is upstream's, wherever its lines stand. No I/O.

This only tells `adapted` from `unrelated`, and ranks leads. Every difference of an adapted pick is shown in any case.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from bot.base.diff import Line
from bot.changes.compare.overlap import LinePool, all_loose_lines, loose_lines
from bot.changes.diff import exact_lines
from bot.changes.paths import PathRules
from bot.git.patches import FileChange, Patch
from bot.project.deps.vendoring import holds_versions, is_vendored

# The least share of a pick's lines that must be upstream's for it to be adapted.
LEAST_SHARE = 0.5
# Fewer shared lines than this are chance, unless they are in a file that upstream changed too.
LEAST_LINES_ELSEWHERE = 5
# A redone bump may need this many lines of its own, to follow a changed API.
MOST_LINES_BESIDE_BUMP = 20


class Similarity:
    def __init__(self, ours: Patch, theirs: Patch, pairs: Mapping[str, FileChange], rules: PathRules) -> None:
        """`ours` is the net change of all the commits, and `pairs` has upstream's file for each of its paths."""
        self._ours = ours
        self._theirs = theirs
        self._pairs = pairs
        self.pool = LinePool(theirs)
        self._rules = rules

    def share(self, patch: Patch, at_home: bool) -> float:
        """`at_home`: it changes a file in which some of upstream's change belongs."""
        lines, unknown = self._lines(patch)
        added = {line for line in lines if line.is_added}
        if added and all(lines[line] <= unknown[line] for line in added):
            return 0.0  # it replaces the lines that upstream replaced, with something else
        if not lines:  # only whitespace or punctuation, or only what its siblings take out again
            return self._net_share if at_home else 0.0
        shared = (lines - unknown).total()
        return shared / lines.total() if at_home or shared >= LEAST_LINES_ELSEWHERE else 0.0

    def code(self, patch: Patch) -> tuple[int, int]:
        """How many lines of source it changes outside manifests, and how many of them are not upstream's."""
        files = (f for f in patch.files if not (f.generated or holds_versions(f.path) or self._rules.is_note(f.path)))
        code = all_loose_lines(files) & self._net_source
        return code.total(), (code & self._unknown_source).total()

    def is_more_than_chance(self, patch: Patch) -> bool:
        """Whether it shares several lines with upstream's change outside manifests, or most of that change's code."""
        files = [file for file in self._theirs.files if not holds_versions(file.path)]
        code = [file for file in files if not (file.generated or self._rules.looks_unlike_code(file.path))]
        ours = all_loose_lines(file for file in patch.files if not holds_versions(file.path))
        theirs = all_loose_lines(code or files)
        has_most = (ours & theirs).total() > theirs.total() * LEAST_SHARE
        return has_most or (ours & self.pool.source).total() >= LEAST_LINES_ELSEWHERE

    def _lines(self, patch: Patch) -> tuple[Counter[Line], Counter[Line]]:
        """The lines to go by, and those that upstream lacks."""
        # Each branch words its own changelog, so notes count only in a commit that has nothing else.
        code = [file for file in patch.files if not self._rules.is_note(file.path)] or patch.files
        if source := all_loose_lines(file for file in code if not file.generated):
            return source & self._net_source, self._unknown_source
        # A vendored file that stands for none of upstream's is at most a namesake.
        strangers = [file for file in patch.files if is_vendored(file.path) and file.path not in self._pairs]
        lines = all_loose_lines(code)
        return lines, (lines - self.pool.everything) | all_loose_lines(strangers)

    @cached_property
    def _net_source(self) -> Counter[Line]:
        return all_loose_lines(file for file in self._ours.files if not file.generated)

    @cached_property
    def _unknown_source(self) -> Counter[Line]:
        unknown = self._net_source - self.pool.source
        # A fork may keep as source what upstream vendors.
        for file in self._ours.files:
            if not file.generated and (other := self._pairs.get(file.path)) and other.generated:
                unknown -= loose_lines(other)
        return unknown

    @cached_property
    def _net_share(self) -> float:
        if total := self._net_source.total():
            return 1 - self._unknown_source.total() / total
        ours, theirs = (
            Counter(line.squeezed for file in patch.files for line in exact_lines(file) if not line.is_blank)
            for patch in (self._ours, self._theirs)
        )
        return (ours & theirs).total() / max(ours.total(), 1)
