"""What the files at a tip show of a change, whatever their history."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from bot.changes.file_history import net_lines
from bot.changes.files import Files
from bot.changes.proof import Hunk, Place
from bot.changes.query import Query
from bot.deps.bumps import Versions
from bot.deps.manifests import LISTING, kind_of
from bot.deps.model import Manifest
from bot.git.patches import ABSENT, FileChange
from bot.git.trees import NO_ENTRY, Entry
from bot.git.trial import Trial

_LEAST_REPLACED = 3


@dataclass(frozen=True, eq=False)
class FileState:
    """One file of the change, in the tip's file that stands for it."""

    file: FileChange
    path: str
    entry: Entry
    places: Mapping[Hunk, Place]
    # The tip lacks its mode, its new name or its removal.
    lacks_more: bool = False
    # Lines of which the change leaves none in the file, and which the tip has.
    strays: frozenset[str] = frozenset()
    # git has nothing left to do here, or the blobs are the same.
    is_settled: bool = False
    # git would apply it here, or in another file. Only a commit that made these very hunks outweighs that.
    is_disputed: bool = False

    @property
    def unproved(self) -> list[Hunk]:
        doubted = (hunk for hunk, place in self.places.items() if place < Place.IN_PLACE or self.is_disputed)
        return [] if self.is_settled else list(doubted)

    @property
    def is_proved(self) -> bool:
        return not (self.unproved or self.lacks_more or self.strays)

    @property
    def seems_there(self) -> bool:
        return not self.lacks_more and all(self.places.values())


@dataclass(frozen=True)
class Contents:
    code: list[FileState]
    versions: Versions
    # Tests, notes and generated files that the tip lacks.
    aside: tuple[str, ...]


def read_contents(
    query: Query, tip: str, files: Files, leads: list[str], trial: Callable[[], Trial] | None
) -> Contents:
    """`leads` are further paths that may stand for a file which the tip lacks. `trial` is git's cherry-pick."""
    code = [_best_state(file, tip, files, leads) for file in query.code]
    is_same = all(state.is_settled and state.entry != NO_ENTRY for state in code)
    if trial and not is_same and all(_could_be_no_op(state, files) for state in code):
        tried = trial()
        # git may have followed a file to another name.
        elsewhere = [path for path in tried.paths - query.paths if not files.rules.is_aside(path) and not kind_of(path)]
        code = [_after_trial(state, tried, elsewhere, tip, files) for state in code]
    aside = (
        file.path for file in query.aside if file.unreadable or not _best_state(file, tip, files, leads).seems_there
    )
    return Contents(code, read_versions(query, tip, files), tuple(aside))


def homes_of(file: FileChange, tip: str, files: Files) -> list[str]:
    own = [path for path in (file.path, file.old_path) if files.entry(tip, path) != NO_ENTRY]
    return own[:1] or ([] if file.new_mode == ABSENT else files.homes(tip, file.path))


def lacks_what_it_edits(query: Query, tip: str, files: Files) -> bool:
    def lacks(file: FileChange) -> bool:
        removed = {line[1:] for line in net_lines([file]) if line[0] == "-"}
        there = (files.text(files.entry(tip, path)).squeezed for path in homes_of(file, tip, files))
        # One line may well be there in an older form.
        return all(len(removed) >= _LEAST_REPLACED and removed.isdisjoint(lines) for lines in there)

    edited = [file for file in query.code if file.old_mode != ABSENT]
    return bool(edited) and all(map(lacks, edited))


def _best_state(file: FileChange, tip: str, files: Files, leads: list[str]) -> FileState:
    homes = homes_of(file, tip, files)
    if file.paths.isdisjoint(homes) and file.new_mode != ABSENT:
        homes += [path for path in leads if files.entry(tip, path) != NO_ENTRY]
    states = [_state(file, tip, path, files) for path in homes or [file.path]]
    return max(states, key=lambda state: sum(state.places.values()))


def _state(file: FileChange, tip: str, path: str, files: Files) -> FileState:
    entry, (old, new) = files.entry(tip, path), file.entries
    is_unrenamed = len(file.paths) > 1 and (path != file.path or files.entry(tip, file.old_path) != NO_ENTRY)
    lacks_more = is_unrenamed or (old[0] != new[0] != entry[0]) or (entry == NO_ENTRY != new)
    if new == NO_ENTRY or (entry[1] == new[1] and path == file.path):
        return FileState(file, path, entry, {}, lacks_more, is_settled=True)
    places = files.places(old, new, entry)
    # A change to line ends or blank lines alone has no hunks to look for.
    lacks_more = lacks_more or (not places and old[1] != new[1])
    left, there = (files.text(each).counts for each in (new, entry))
    strays = frozenset(line for hunk in places for line in hunk.removed if line in there and line not in left)
    return FileState(file, path, entry, places, lacks_more, strays, is_disputed=path not in file.paths)


def _could_be_no_op(state: FileState, files: Files) -> bool:
    """A trial takes three processes, and git cannot find a line that the file lacks."""
    if state.entry == NO_ENTRY:
        return state.file.old_mode != ABSENT
    return all(line in files.text(state.entry).counts for hunk in state.unproved for line in hunk.added)


def _after_trial(state: FileState, trial: Trial, elsewhere: list[str], tip: str, files: Files) -> FileState:
    file, is_at_home = state.file, state.path in state.file.paths and state.entry != NO_ENTRY
    if not is_at_home and elsewhere:
        if file.new_mode == ABSENT:
            return replace(state, lacks_more=True)
        return max((_state(file, tip, path, files) for path in elsewhere), key=lambda x: sum(x.places.values()))
    if file.paths.isdisjoint(trial.paths) and not trial.is_rough:
        return replace(state, is_settled=True, lacks_more=False)
    applies = any(path in trial.changed and path not in trial.conflicts for path in file.paths)
    return replace(state, is_disputed=True, lacks_more=state.lacks_more or not is_at_home) if applies else state


def read_versions(query: Query, tip: str, files: Files, *, with_vendor: bool = True) -> Versions:
    found = Versions()

    def manifest(path: str) -> Manifest | None:
        return files.manifest(path, files.entry(tip, path))

    for path, (old, new) in query.versions.items():
        if path.endswith(LISTING) and not with_vendor:
            continue
        homes = files.homes(tip, path)
        for home in homes if kind_of(path) == "lock" else homes or [path]:
            if have := manifest(home):
                vendored = manifest(home[:-6] + LISTING) if with_vendor and home.endswith("go.mod") else None
                found.hold(old, new, have, vendored)
            else:
                found.settings.append(f"+{home}, which cannot be parsed")
    found.met = {name: version for name, version in found.met.items() if name not in found.short}
    return found
