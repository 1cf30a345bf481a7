"""Tracing what a rebase loses to the old commits that wrote it, and giving each commit its fate. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from bot.base.linediff import is_meaningful
from bot.git.objects import Commit
from bot.git.patches import FileChange
from bot.picks.compare.differences import Difference
from bot.picks.compare.findings import Finding, inverted
from bot.picks.compare.overlap import exact_lines
from bot.picks.rebase_review import Fate

# A changed line with its sign, or a remark on the file.
Line = tuple[str, str]  # path, line


def lines_of(files: Iterable[FileChange]) -> list[Line]:
    found = ((file.path, line.decode(errors="replace")) for file in files for line in exact_lines(file))
    return [
        (path, line.replace("!", "! ", 1) if line[0] == "!" else line) for path, line in found if is_meaningful(line)
    ]


@dataclass
class OldCommit:
    commit: Commit
    # Its changes to source, and to vendored code that it patches by hand.
    lines: list[Line]
    paths: Collection[str]
    # It was meant to go at this rebase.
    is_drop: bool = False
    # Upstream has taken it in. These of its lines are not upstream's, and would go with it.
    is_upstream: bool = False
    own_lines: Collection[Line] = ()

    def excuses(self, line: Line) -> bool:
        return self.is_drop or (self.is_upstream and line not in self.own_lines)


@dataclass(frozen=True)
class Part:
    """One difference, with its lines told apart."""

    difference: Difference
    new: list[str]
    lost: list[str]
    # The old commit that wrote each of the lost lines, where one did.
    writers: Mapping[str, OldCommit]

    def without_excused(self, is_outgrown: Callable[[str, str], bool]) -> Self:
        """Braces, and lines that a merge wrote, go with the lines around them."""
        path = self.difference.path

        def is_excused(line: str) -> bool:
            writer = self.writers.get(line)
            return is_outgrown(path, line) or (writer is not None and writer.excuses((path, line)))

        excused = {line for line in self.lost if is_excused(line)}
        others = (line for line in self.lost if line not in excused)
        if excused and not any(line in self.writers or (line[0] == "+" and is_meaningful(line)) for line in others):
            return replace(self, lost=[])
        return replace(self, lost=[line for line in self.lost if line not in excused and line[1:].strip()])


def trace(
    findings: Mapping[str, Finding], old: Sequence[OldCommit], before: Container[Line], renamed: Container[Line]
) -> list[Part]:
    """`before` are the fork's old changes, and `renamed` the lines that it had under another name than upstream's."""
    by_place: dict[Line, list[int]] = defaultdict(list)
    by_text: dict[str, list[int]] = defaultdict(list)
    last_to_touch = {path: [index] for index, commit in enumerate(old) for path in commit.paths}
    for index, commit in enumerate(old):
        for line in set(commit.lines):
            by_place[line].append(index)
            by_text[line[1]].append(index)

    def candidates(path: str, line: str) -> list[int]:
        """Upstream may have moved the file."""
        if line[0] == "!":
            return last_to_touch.get(path, [])
        if (path, line) in renamed and (path, line) not in by_place:
            return [index for index, commit in enumerate(old) if path in commit.paths][:1]
        return by_place.get((path, line)) or ([] if path in last_to_touch else by_text.get(line, []))

    parts = []
    for path, finding in sorted(findings.items()):
        for difference in finding.differences:
            new, lost = finding.sides(difference)
            # Upstream has come to have a line of the fork's, and the result takes it out.
            gone = (line for line in new if line[0] == "-" and inverted(line) not in new)
            undone = {line for line in gone if any((path, inverted(line)) in had for had in (before, renamed))}
            new, lost = (
                [line for line in new if line not in undone],
                [*lost, *(inverted(x) for x in new if x in undone)],
            )
            each = {line: found for line in lost if (found := candidates(path, line))}
            votes = Counter(index for found in each.values() for index in found)
            writers = {line: old[max(found, key=lambda i: (votes[i], i))] for line, found in each.items()}
            parts.append(Part(difference, [line for line in new if line[1:].strip()], lost, writers))
    return parts


class Fates:
    def __init__(
        self, old: Sequence[OldCommit], parts: Sequence[Part], before: Collection[Line], after: Collection[Line]
    ) -> None:
        """`before` and `after` are the fork's changes in all, and `parts` hold only what is not excused."""
        self._before, self._after = before, {text for _, text in after}
        self._last_writer = {line: commit.commit.sha for commit in old for line in commit.lines}
        self._lost: dict[str, set[str]] = defaultdict(set)
        self._rewritten: set[str] = set()
        # A file that is back, or that lacks its binary content, has lost all that was done to it.
        self._undone = {
            p.difference.path for p in parts if any(x.startswith(("! deleted", "! content")) for x in p.lost)
        }
        for part in parts:
            for line in part.lost:
                if writer := part.writers.get(line):
                    self._lost[writer.commit.sha].add(line)
                    if part.new:
                        self._rewritten.add(writer.commit.sha)

    def of(self, old: OldCommit) -> Fate:
        sha = old.commit.sha
        standing = {line for line in old.lines if line in self._before and self._last_writer[line] == sha}
        # What it took out may well stay out after its own lines have been replaced.
        if any(text[0] == "+" for _, text in old.lines):
            standing = {(path, text) for path, text in standing if text[0] == "+"}
        is_carried = any(text in self._after for _, text in standing)
        if lost := self._lost.get(sha):
            is_all = all(text in lost or path in self._undone for path, text in standing)
            return "lost" if is_all and sha not in self._rewritten else "changed"
        if old.is_drop:
            return "kept" if standing and all(text in self._after for _, text in standing) else "dropped"
        if old.is_upstream or (standing and not is_carried):
            return "upstream"
        if standing:
            return "kept"
        is_overwritten = any(self._is_overwritten(line, sha) for line in old.lines)
        return "superseded" if is_overwritten else "upstream"

    def _is_overwritten(self, line: Line, sha: str) -> bool:
        path, text = line
        return self._last_writer[line] != sha or (path, inverted(text)) in self._last_writer
