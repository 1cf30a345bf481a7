"""Proving that files have exactly upstream's edits, and keep all of the branch's other lines."""

import posixpath
from collections.abc import Collection, Mapping, Sequence

from bot.base.linediff import split_lines
from bot.changes.compare.proving.model import ProofGap, Sides
from bot.changes.compare.proving.placement import FileEdits, FileLines, Placement, gives
from bot.changes.texts import read_texts
from bot.git.objects import existing, read_file
from bot.git.run import Git
from bot.git.trees import NO_ENTRY

# Past these, a file is not proved.
_MOST_FILES = 300
_MOST_EDITS = 300


def has_same_edits(base: Sequence[str], theirs: Sequence[str], ours: Sequence[str], result: Sequence[str]) -> bool:
    file = FileEdits(base, theirs, ours)
    choices = list(map(file.places, file.edits[:_MOST_EDITS]))
    return len(choices) == len(file.edits) and all(choices) and gives(file.ours, choices, result)


class SourceProof:
    """`files` differ from git's cherry-pick. The `optional` ones are tests and documents, and may lack edits."""

    def __init__(self, git: Git, base: str, parent: str, files: Mapping[str, Sides], optional: Collection[str]) -> None:
        """`base` is the commit that upstream's change starts from, and `parent` the one that the pick starts from."""
        self._git = git
        self._base = base
        self._parent = parent
        self._optional = optional
        untouched = {path for path, sides in files.items() if sides.result == sides.ours}
        # Without a conflict, git has shown that an untouched file lacks the change, and that the code has not moved.
        self._lacking = {path for path in untouched if files[path].is_clean and files[path].ours != NO_ENTRY}
        self._files = dict(files)
        readable = [path for path in files if path not in self._lacking and _are_ordinary(files[path])][:_MOST_FILES]
        texts = read_texts(git, (blob for path in readable for _, blob in files[path].entries))
        self._edits: dict[str, FileEdits] = {}
        self._results: dict[str, Sequence[str]] = {}
        for path in readable:
            base_text, theirs, ours, result = (texts.get(blob) for _, blob in files[path].entries)
            if base_text is not None and theirs is not None and ours is not None and result is not None:
                self._edits[path] = FileEdits(base_text, theirs, ours)
                self._results[path] = result
        self._edits = {path: file for path, file in self._edits.items() if len(file.edits) <= _MOST_EDITS}
        # What each file may have become, and where moved code shows that each of upstream's folders is now.
        self._choices: dict[str, list[set[Placement]]] = {path: [] for path in self._edits}
        self._folders: dict[str, str] = {}

    def gaps(self) -> list[ProofGap]:
        for path in self._edits:
            self._place_edits(path)
        moved = self._new_files_in_moved_folders()
        return [
            ProofGap("left-out" if self._only_omits(path) else "edits", path)
            for path in self._files
            if path not in moved and not self._is_proved(path)
        ]

    def _place_edits(self, path: str) -> None:
        file = self._edits[path]
        sides = self._files[path]
        for edit in file.edits:
            is_homeless = sides.ours == NO_ENTRY != sides.base and sides.theirs != NO_ENTRY
            places = set() if is_homeless else file.places(edit)
            if sides.base == NO_ENTRY:
                # Two files of one name are not joined.
                places = {place for place in places if place.end - place.start == len(file.ours.lines) - 2}
            if places:
                self._choices[path].append(places)
            elif moved := self._moved(path, file.change(edit)):
                self._choices[moved[0]].append({moved[1]})
                self._folders[posixpath.dirname(path)] = posixpath.dirname(moved[0])
            else:
                self._lacking.add(path)

    def _moved(self, path: str, edit: Placement) -> tuple[str, Placement] | None:
        """The one file of the pick that has the code to which the edit belongs."""
        found = []
        for other, target in self._edits.items():
            is_touched = self._files[other].result != self._files[other].ours
            is_of_a_kind = (other in self._optional) == (path in self._optional)
            place = is_touched and is_of_a_kind and self._edits[path].moved_place(edit, target.ours)
            if place and (other == path or not self._upstream_has(other, place[1])):
                found.append((other, place[0]))
        return found[0] if len(found) == 1 else None

    def _upstream_has(self, path: str, run: Sequence[str]) -> bool:
        """Such lines are like the code that upstream edits, and upstream has left them alone."""
        data = read_file(self._git, self._base, path)
        return data is not None and bool(FileLines(split_lines(data)).places_of(run))

    def _new_files_in_moved_folders(self) -> set[str]:
        """Upstream's path and the pick's, of each new file that has gone where the rest of its folder is."""
        there = existing(self._git, (f"{self._parent}:{folder}" for folder in self._folders))
        found = set()
        for path, sides in self._files.items():
            folder, name = posixpath.split(path)
            if folder in self._folders and f"{self._parent}:{folder}" not in there:
                twin = posixpath.join(self._folders[folder], name)
                is_left_out = sides == Sides(NO_ENTRY, sides.theirs, NO_ENTRY, NO_ENTRY, True)
                if is_left_out and self._files.get(twin) == Sides(NO_ENTRY, NO_ENTRY, NO_ENTRY, sides.theirs, True):
                    found |= {path, twin}
        return found

    def _is_proved(self, path: str) -> bool:
        sides = self._files[path]
        if path in self._optional:
            return self._only_omits(path)
        if path in self._lacking or path not in self._edits or sides.result[0] != expected_mode(sides):
            return False
        return gives(self._edits[path].ours, self._choices[path], self._results[path])

    def _only_omits(self, path: str) -> bool:
        sides = self._files[path]
        if sides.result == sides.ours:
            return True
        if path not in self._edits or sides.result[0] not in (sides.ours[0], expected_mode(sides)):
            return False
        return gives(self._edits[path].ours, self._choices[path], self._results[path], in_part=True)


def expected_mode(sides: Sides) -> str:
    return sides.ours[0] if sides.base[0] == sides.theirs[0] else sides.theirs[0]


def _are_ordinary(sides: Sides) -> bool:
    return all(entry == NO_ENTRY or entry[0].startswith("100") for entry in sides.entries)
