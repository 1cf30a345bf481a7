"""Holding each file of a pick against what upstream's change would make of that file. No I/O."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from bot.base.linediff import Edit, edits
from bot.git.patches import ABSENT, NO_BLOB, FileChange, Patch
from bot.picks.compare.align import Alignment, marks
from bot.picks.compare.differences import Difference, differences, heading, readable, signed
from bot.picks.compare.order import Moves, added_runs
from bot.picks.compare.overlap import loose_lines
from bot.picks.compare.placement import Placed, Placer, applied

# The lines of each blob that could be read.
Texts = Mapping[str, Sequence[str]]
_MOST_DONORS = 5


@dataclass(frozen=True)
class CherryPick:
    """What git makes of upstream's change on the pick's parent."""

    # The mode and blob of each path that it changes there.
    changed: Mapping[str, tuple[str, str]]
    conflicts: Collection[str]

    def cleanly_changes(self, path: str) -> bool:
        return path in self.changed and path not in self.conflicts

    def differing(self, patch: Patch) -> set[str]:
        """The paths at which the pick is something else."""
        paths = {path for file in patch.files if not self._gives(file) for path in file.paths}
        return paths.union(self.conflicts, self.changed.keys() - patch.paths)

    def _gives(self, file: FileChange) -> bool:
        gone = {file.old_path: (ABSENT, NO_BLOB)}
        entries = gone | {file.path: (file.new_mode, file.new_blob)}
        return all(self.cleanly_changes(path) and self.changed[path] == entry for path, entry in entries.items())


@dataclass
class Finding:
    """About one file. Lines are given as a diff has them, with their signs."""

    differences: list[Difference] = field(default_factory=list)
    # The lines that upstream's change would add or remove here, and those that the commit does.
    upstreams: set[str] = field(default_factory=set)
    own: set[str] = field(default_factory=set)
    # It differs only by whole hunks, or blank lines, that are left out.
    only_omits: bool = False
    omits_code: bool = False
    # Upstream's files whose changes belong here.
    sources: set[str] = field(default_factory=set)
    moves: Moves = field(default_factory=Moves)

    @classmethod
    def unread(cls, path: str) -> Self:
        return cls([Difference(path, 1, (), cut=True)])

    def sides(self, difference: Difference) -> tuple[list[str], list[str]]:
        """Its changed lines: the commit's own, and upstream's that are missing, each signed as in its own change."""
        foreign: list[str] = []
        omitted: list[str] = []
        for line in difference.changes:
            if line not in self.own and inverted(line) in self.upstreams:
                omitted.append(inverted(line))
            elif line in self.own or line[1:2] != "!":
                foreign.append(line)
            else:  # about the file, and not a line of it
                (foreign if line[0] == "+" else omitted).append(line[1:])
        return foreign, omitted

    @property
    def exact(self) -> bool:
        return not self.differences


class Finder:
    def __init__(self, net: Alignment, trial: CherryPick | None) -> None:
        """Without a trial, every file is treated as one that conflicts."""
        self._net, self._trial = net, trial
        source = (file for file in net.theirs.files if not file.generated and not file.opaque)
        self._unsettled = [(file, loose_lines(file)) for file in source if not trial or file.path in trial.conflicts]
        # Upstream's hunks, each by its file and its place there.
        self._placed: set[tuple[str, Edit]] = set()
        self._homeless: list[tuple[Finding, tuple[str, Edit], Difference]] = []

    def blobs_for(self, file: FileChange) -> list[str]:
        clean = self._clean_entry(file)
        others = [] if clean else [*filter(None, [self._net.pairs.get(file.path)]), *self._donors(file)]
        blobs = [blob for change in (file, *others) if not change.opaque for blob in (change.old_blob, change.new_blob)]
        return [*blobs, clean[1]] if clean and not file.opaque else blobs

    def find(self, files: Sequence[FileChange], texts: Texts) -> dict[str, Finding]:
        findings = {file.path: self._find(file, texts) for file in files}
        # Only now is it known which hunks belong in none of the pick's files.
        for finding, hunk, added in self._homeless:
            if hunk not in self._placed and (left_out := set(added.changes) - finding.own):
                finding.only_omits = finding.only_omits or finding.exact
                finding.omits_code = finding.omits_code or any(line[1:].strip() for line in left_out)
                finding.upstreams |= set(added.changes)
                finding.differences.append(replace(added, lines=tuple(map(inverted, added.lines))))
        return findings

    def _find(self, file: FileChange, texts: Texts) -> Finding:
        if not all(blob in texts for blob in self.blobs_for(file)):
            return Finding.unread(file.path)
        finding = Finding()
        if not file.opaque:
            ours, result = texts[file.old_blob], texts[file.new_blob]
            _hold_against(finding, file.path, ours, self._expected(file, texts, finding), result)
        if described := self._other_differences(file):
            finding.differences.insert(0, Difference(file.path, 1, described))
            finding.only_omits = False
        return finding

    def _expected(self, file: FileChange, texts: Texts, finding: Finding) -> Sequence[str]:
        ours, counterpart = texts[file.old_blob], self._net.pairs.get(file.path)
        if clean := self._clean_entry(file):
            finding.moves.certain = added_runs(ours, texts[clean[1]])
            return texts[clean[1]]
        hunks = [hunk for donor in self._donors(file) for hunk in self._place(donor, file, texts, finding)]
        if counterpart and not counterpart.opaque:
            if self._has_all_of(counterpart, file):
                finding.moves.certain = added_runs(texts[counterpart.old_blob], texts[counterpart.new_blob])
            else:
                hunks += self._place(counterpart, file, texts, finding)
        return applied(ours, hunks)

    def _has_all_of(self, counterpart: FileChange, file: FileChange) -> bool:
        """git found nothing of upstream's left to do in this file."""
        same_file = file.paths == {counterpart.path}
        return self._trial is not None and same_file and file.path not in self._trial.conflicts

    def _clean_entry(self, file: FileChange) -> tuple[str, str] | None:
        trial, other = self._trial, self._net.pairs.get(file.path)
        if not trial or not trial.cleanly_changes(file.path) or (other and other.opaque):
            return None
        return trial.changed[file.path] if file.old_path == file.path or trial.cleanly_changes(file.old_path) else None

    def _donors(self, file: FileChange) -> list[FileChange]:
        """Other files of upstream's, whose code the fork may keep in this one."""
        if file.generated or file.old_mode == ABSENT or not self._unsettled:
            return []
        lines, counterpart = loose_lines(file), self._net.pairs.get(file.path)
        shared = [((lines & theirs).total(), other) for other, theirs in self._unsettled if other is not counterpart]
        return [other for count, other in sorted(shared, key=lambda pair: -pair[0])[:_MOST_DONORS] if count]

    def _place(self, other: FileChange, file: FileChange, texts: Texts, finding: Finding) -> list[Placed]:
        """In another file than its own, a hunk needs the same surroundings on both sides."""
        is_counterpart, theirs, result = (
            other is self._net.pairs.get(file.path),
            texts[other.new_blob],
            texts[file.new_blob],
        )
        placer, hunks = Placer(texts[other.old_blob], theirs, texts[file.old_blob], result), []
        for hunk in placer.hunks:
            place = placer.place(hunk)
            if place.at is not None and (is_counterpart or place.firm):
                hunks.append(place)
                self._placed.add((other.path, hunk))
                finding.sources.add(other.path)
            elif is_counterpart and hunk.new_start < hunk.new_end:
                line = min(placer.window(hunk)[0], len(result)) + 1
                added = [f"+{text}" for text in theirs[hunk.new_start : hunk.new_end]]
                self._homeless.append(
                    (finding, (other.path, hunk), signed(file.path, line, added, heading(theirs, hunk.new_start)))
                )
        return hunks

    def _other_differences(self, file: FileChange) -> tuple[str, ...]:
        """What is not a matter of lines: modes, names and binary content."""
        other = self._net.pairs.get(file.path)
        ours, theirs = marks(file), marks(other) if other else set()
        lacking = {mark for mark in theirs - ours if mark.startswith(("mode", "content", "deleted"))}
        if other and other.new_mode == file.new_mode:
            lacking.discard(f"mode {file.new_mode}")
        if file.opaque and other and other.old_blob != file.old_blob and not ours - theirs:
            ours.add("replaces other content than upstream's did")
        return tuple(
            readable(line)
            for line in (*(f"-! {m}" for m in sorted(lacking)), *(f"+! {m}" for m in sorted(ours - theirs)))
        )


def _hold_against(
    finding: Finding, path: str, ours: Sequence[str], expected: Sequence[str], result: Sequence[str]
) -> None:
    finding.differences = differences(path, expected, result)
    wanted, made = _hunks(ours, expected), _hunks(ours, result)
    finding.upstreams, finding.own = (
        {readable(line) for _, lines in hunks for line in lines} for hunks in (wanted, made)
    )
    if not finding.differences:
        return
    changes = [line for difference in finding.differences for line in difference.changes]
    only_blanks = not any(line[1:].strip() for line in changes)
    finding.only_omits = made <= wanted or (
        only_blanks and all(inverted(line) in finding.upstreams for line in changes)
    )
    finding.omits_code = not only_blanks
    finding.moves.note(ours, expected, result)


def _hunks(old: Sequence[str], new: Sequence[str]) -> set[tuple[int, tuple[str, ...]]]:
    def lines(edit: Edit) -> Iterator[str]:
        yield from (f"-{line}".removesuffix("\n") for line in old[edit.start : edit.end])
        yield from (f"+{line}".removesuffix("\n") for line in new[edit.new_start : edit.new_end])

    return {(edit.start, tuple(lines(edit))) for edit in edits(old, new)}


def inverted(line: str) -> str:
    return {"+": "-", "-": "+"}.get(line[0], " ") + line[1:]


def is_set_aside(path: str) -> bool:
    """git's trial keeps a file that conflicts with a folder under a name of its own making."""
    return bool(re.search(r"~[0-9a-f]{40}$", path))
