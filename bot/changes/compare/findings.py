"""Reading the files at which a result differs from git's cherry-pick, and finding how. Picks and rebases share it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.base.diff import remark
from bot.base.linediff import edits
from bot.changes.compare.conflicts import Conflict, Expected, read_conflicts
from bot.changes.compare.departures import Departure, covers, departures
from bot.changes.compare.differences import Difference, as_lines, shown
from bot.changes.compare.order import Moves
from bot.changes.texts import Texts, read_texts
from bot.git.diffs import Entry
from bot.git.objects import object_ids
from bot.git.patches import ABSENT, NO_BLOB, SUBMODULE
from bot.git.trees import NO_ENTRY
from bot.git.trial import Trial
from bot.git.workbench import Workbench


@dataclass
class FileFinding:
    """What a comparison found in one file."""

    departures: list[Departure] = field(default_factory=list)
    # It differs only by whole hunks, or blank lines, that are left out.
    only_omits: bool = False
    # Its content differs, and not as lines of text.
    is_opaque: bool = False
    # A clone lacks one of its versions.
    is_unreadable: bool = False
    # The lines shown were counted, and are all that differs.
    is_whole: bool = True
    moves: Moves = field(default_factory=Moves)

    @property
    def differences(self) -> list[Difference]:
        return [difference for departure in self.departures for difference in departure.differences]

    def remark(
        self, path: str, own: Sequence[str] = (), lacking: Sequence[str] = (), *, conflict: bool = False
    ) -> None:
        """Something that is no matter of lines, such as a mode."""
        own_remarks, lacking_remarks = (tuple(shown(remark(text)) for text in side) for side in (own, lacking))
        lines = (*as_lines("-", lacking_remarks), *as_lines("+", own_remarks))
        if lines or conflict:
            lines = lines or as_lines("+", [remark("git's cherry-pick conflicts in this file")])
            difference = Difference(path, 0, lines, conflict=conflict)
            self.departures.insert(0, Departure((difference,), own_remarks, lacking_remarks))
            self.only_omits = False


def unread(path: str, *, is_unreadable: bool = False) -> FileFinding:
    return FileFinding([Departure((Difference(path, 0, (), cut=True),))], is_unreadable=is_unreadable)


@dataclass(frozen=True)
class _FileVersions:
    ours: Entry
    expected: Entry
    result: Entry
    # Only in a conflict: the change's file, before and after.
    change: tuple[Entry, Entry] | None

    @property
    def blobs(self) -> list[str]:
        entries = (self.ours, self.expected, self.result, *(self.change or ()))
        return [blob for mode, blob in entries if mode != SUBMODULE]


def find(
    bench: Workbench, trial: Trial, made: Mapping[str, tuple[Entry, Entry]], paths: Sequence[str]
) -> dict[str, FileFinding]:
    """`made` is what the result changes in the tree that the trial started from."""
    files = {path: _versions(trial, made, path) for path in paths}
    if merged := [path for path, file in files.items() if file.change and file.expected not in (file.ours, NO_ENTRY)]:
        tree = bench.merge(*trial.sides, to_read=True).tree
        blobs = object_ids(
            bench.git, (f"{tree}:{path}" for path in merged if files[path].expected[0].startswith("100"))
        )
        for path in merged:
            mode, blob = files[path].expected
            files[path] = replace(files[path], expected=(mode, blobs.get(f"{tree}:{path}", blob)))
    texts = read_texts(bench.git, (blob for file in files.values() for blob in file.blobs))
    return {path: _finding(path, file, texts, trial) for path, file in files.items()}


def _versions(trial: Trial, made: Mapping[str, tuple[Entry, Entry]], path: str) -> _FileVersions:
    stages = trial.conflicts.get(path)
    ours, _ = trial.changed.get(path) or made.get(path) or ((stages or {}).get(2, NO_ENTRY),) * 2
    expected, result = (side.get(path, (ours, ours))[1] for side in (trial.changed, made))
    return _FileVersions(ours, expected, result, (stages.get(1, NO_ENTRY), stages.get(3, NO_ENTRY)) if stages else None)


def _finding(path: str, file: _FileVersions, texts: Texts, trial: Trial) -> FileFinding:
    if not all(blob in texts for blob in file.blobs):
        return unread(path, is_unreadable=True)
    # Where the change removes a file that the tree has edited, git keeps it and reports a conflict.
    wanted = NO_ENTRY if file.change and file.change[1] == NO_ENTRY != file.change[0] else file.expected
    entries = (file.ours, file.expected, file.result, *(file.change or ()))
    finding = FileFinding()
    own = list[str]()
    lacking = list[str]()
    if any(mode == SUBMODULE or texts[blob] is None for mode, blob in entries):
        wanted = file.change[1] if file.change else wanted
        finding.is_opaque = file.result not in (file.ours, NO_ENTRY) and (bool(file.change) or file.result != wanted)
        for side, entry, other in ((own, file.result, wanted), (lacking, wanted, file.result)):
            side += [f"content {entry[1]}"] if entry[1] not in (other[1], file.ours[1], NO_BLOB) else []
    elif wanted != NO_ENTRY or file.result != file.ours:
        ours, merged, result, *change = (texts[blob] or () for _, blob in entries)
        if wanted == NO_ENTRY and file.ours != NO_ENTRY:
            # To read the whole file would tell nothing. What matters is what goes with it, or what is done instead.
            gone = [line for e in edits(change[0], ours) for line in ours[e.new_start : e.new_end]] if change else ours
            ours = merged = gone if file.result == NO_ENTRY else ours
        _hold_against(finding, path, ours, _expected(file, ours, merged, change), result)
    if file.result[0] != wanted[0]:
        own += _about_mode(file.ours[0], file.result[0])
        lacking += _about_mode(file.ours[0], wanted[0])
    finding.remark(path, own, lacking, conflict=bool(file.change) and not any(d.conflict for d in finding.differences))
    if file.result == NO_ENTRY:
        holder = trial.onto if file.ours != NO_ENTRY else trial.sides[1]
        finding.departures = [
            Departure(tuple(replace(d, found_in=holder) for d in each.differences), each.own, each.lacking)
            for each in finding.departures
        ]
    return finding


def _expected(file: _FileVersions, ours: Sequence[str], merged: Sequence[str], change: list[Sequence[str]]) -> Expected:
    expected = read_conflicts(merged) if change else Expected(list(merged))
    if file.change and file.ours == NO_ENTRY and NO_ENTRY not in file.change and not expected.conflicts:
        # The change edits a file that the tree lacks, so all of the file is one conflict.
        expected = Expected()
        expected.add(Conflict(ours, *change))
    return expected


def _hold_against(
    finding: FileFinding, path: str, ours: Sequence[str], expected: Expected, result: Sequence[str]
) -> None:
    finding.departures = departures(path, ours, expected, result)
    finding.is_whole = covers(finding.departures, expected.lines, result)
    unconflicted = [expected.lines[place] for place in expected.as_ours]
    wanted, made = (
        {(edit.start, edit.end, *text[edit.new_start : edit.new_end]) for edit in edits(ours, text)}
        for text in (unconflicted, result)
    )
    only_blanks = not any(each.own or not all(line.is_blank for line in each.lacking) for each in finding.departures)
    finding.only_omits = made <= wanted or (only_blanks and not expected.conflicts)
    if not expected.conflicts:
        finding.moves.note(ours, expected.lines, result)


def _about_mode(old: str, new: str) -> list[str]:
    return (
        [] if old == new else ["deleted file" if new == ABSENT else f"{'new file ' if old == ABSENT else ''}mode {new}"]
    )
