"""What became of a change's lines after they reached a branch: they stand, were rewritten, or were undone."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bot.branches.ancestry import Ancestry
from bot.branches.files import Files, Unreadable
from bot.branches.lines import Signed, holding, hunk_lines, net, opposite
from bot.branches.trail import Touch, Trail
from bot.git.patches import ABSENT, NO_BLOB, FileChange

# A few common lines seem to stand by chance, after a revert too.
_MOST_LEFT_BY_A_REVERT = 0.2
# To take out less than this, and not all of a file's lines, is to edit the change.
_LEAST_PART = 1 / 3
_MOST_RENAMES = 5


@dataclass(frozen=True)
class Brought:
    """Lines of the change, as one commit put them into one file."""

    sha: str
    file: FileChange
    lines: Signed


@dataclass
class Fate:
    total: int = 0
    standing: int = 0
    # How many lines each commit undid. A merge that dropped some has no id here.
    undone: Counter[str] = field(default_factory=Counter)
    # A commit did little else than undo some.
    on_purpose: bool = False
    paths: list[str] = field(default_factory=list)

    @property
    def is_reverted(self) -> bool:
        return self.standing <= self.total * _MOST_LEFT_BY_A_REVERT and 0 < self.total <= 2 * self.undone.total()

    @property
    def is_diminished(self) -> bool:
        return self.on_purpose or 2 * self.undone.total() > self.total


class FateFinder:
    def __init__(self, ancestry: Ancestry, trail: Trail, files: Files, is_revert: Callable[[str], bool]) -> None:
        self._ancestry, self._trail, self._files, self._is_revert = ancestry, trail, files, is_revert

    def fallen(self, brought: Brought, tip: str, path: str) -> Signed:
        files = self._files
        now = files.counts(files.blob(tip, path))
        return brought.lines - holding(brought.lines, files.counts(brought.file.old_blob), now)

    def find(self, everything: Sequence[Brought], tip: str) -> Fate:
        fate, spans, emptying = Fate(), {}, set()
        all_undone = frozenset(opposite(line) for brought in everything for line in brought.lines)
        for brought in everything:
            fate.total += len(brought.lines)
            path, later = self._follow(brought, tip)
            fallen = self.fallen(brought, tip, path)
            fate.standing += len(brought.lines - fallen)
            undone = Counter[str]()
            for touch in later:
                taken = {line for line in fallen if opposite(line) in touch.lines}
                fallen -= taken
                if taken and (count := len(self._undone(brought, touch, taken))):
                    undone[touch.sha], spans[touch.sha] = count, touch.span
            emptying |= {sha for sha, count in undone.items() if count == len(brought.lines)}
            if fallen and any(touch.file.unreadable for touch in later):
                raise Unreadable
            # No commit took these out, so a merge did.
            undone += Counter({"": len(fallen)})
            fate.undone += undone
            fate.paths += [path] if undone else []
        for sha, span in spans.items():
            lines = net(file for file in self._trail.whole_patch(span).files if not file.generated)
            is_all_it_does = 2 * len(lines & all_undone) > len(lines)
            is_much = sha in emptying or fate.undone[sha] >= fate.total * _LEAST_PART
            fate.on_purpose |= (self._is_revert(sha) or (is_all_it_does and is_much)) and fate.undone[sha] > 1
        return fate

    def _follow(self, brought: Brought, tip: str) -> tuple[str, list[Touch]]:
        """Where the file is now, and what has been done to it since, newest first."""
        path, since, later = brought.file.path, self._ancestry.age(brought.sha), list[Touch]()
        if not self.fallen(brought, tip, path):
            return path, []
        for _ in range(_MOST_RENAMES):
            touches = [touch for touch in self._trail.touches(tip, path) if self._ancestry.age(touch.sha) < since]
            is_gone = touches and self._files.blob(tip, path) == NO_BLOB
            moved = self._renamed(touches[0], path) if is_gone else None
            later = [*([Touch(touches[0].span, moved), *touches[1:]] if moved else touches), *later]
            if not moved:
                break
            path, since = moved.path, self._ancestry.age(touches[0].sha)
        return path, later

    def _renamed(self, touch: Touch, path: str) -> FileChange | None:
        files = self._trail.whole_patch(touch.span).files
        return next((file for file in files if file.old_path == path != file.path), None)

    def _undone(self, brought: Brought, touch: Touch, taken: set[str]) -> set[str]:
        """Of the lines that the commit takes out, those that it neither rewrites nor moves."""
        inverse = {opposite(line) for line in brought.lines}
        deletes_it = brought.file.old_mode == touch.file.new_mode == ABSENT
        undoing = set[str]()
        for hunk in touch.file.hunks:
            lines = set(hunk_lines(touch.file.path, hunk))
            adds_nothing_new = all(line in inverse for line in lines if line[0] == "+")
            if deletes_it or (adds_nothing_new and 2 * len(lines & inverse) >= len(lines)):
                undoing |= lines
        undone = taken if self._is_revert(touch.sha) else {line for line in taken if opposite(line) in undoing}
        if not undone or brought.file.generated:
            return undone
        overall = net(self._trail.whole_patch(touch.span).files)
        gone = {line for line in undone if opposite(line) in overall}
        return gone if 2 * len(gone) > len(undone) else set()
