"""Tracing what a rebase's result lacks to the old commits that wrote it, and giving each commit its fate. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.base.diff import Line, remark
from bot.base.linediff import is_meaningful
from bot.changes import Departure, marks, shown
from bot.git.objects import Commit
from bot.git.patches import SUBMODULE, FileChange
from bot.tasks.validate.rebase_review import Fate


class FileLine(NamedTuple):
    """A changed line, or a remark on the file."""

    path: str
    line: Line


def lines_of(files: Iterable[FileChange]) -> Counter[FileLine]:
    found = Counter[FileLine]()
    for file in files:
        remarks = {*marks(file), *([f"content {file.new_blob}"] if file.new_mode == SUBMODULE else [])}
        lines = () if file.new_mode == SUBMODULE else map(shown, file.lines)
        found.update(FileLine(file.path, line) for line in (*map(remark, remarks), *lines))
    return found


@dataclass(eq=False)
class OldCommit:
    commit: Commit
    # Without the vendored files that nobody need read.
    files: list[FileChange]
    paths: Collection[str]
    # It was meant to go at this rebase.
    is_drop: bool = False
    # The target is proved to have taken it in. These of its lines are not upstream's, and would go with it.
    is_upstream: bool = False
    own_lines: Collection[FileLine] = ()
    # The vendored files that it patches by hand.
    patched: Collection[str] = ()
    lines: Counter[FileLine] = field(default_factory=Counter)

    def excuses(self, line: FileLine) -> bool:
        return self.is_drop or (self.is_upstream and line not in self.own_lines and line.path not in self.patched)


@dataclass(frozen=True)
class Traced:
    """One departure, without the lines that went for a reason."""

    departure: Departure
    new: list[Line]
    # With the old commit that wrote each line, where one did.
    lost: list[tuple[Line, OldCommit | None]]

    @property
    def is_excused(self) -> bool:
        """It lacks lines, and all of them went with commits that are named as dropped or as upstream's."""
        return not self.lost and not all(line.is_blank for line in self.departure.lacking)


class Attribution:
    def __init__(self, old: Sequence[OldCommit], before: Collection[FileLine]) -> None:
        """`before` are the fork's old changes in all."""
        self._before = before
        self._paths = {path for commit in old for path in commit.paths}
        self._by_place: dict[FileLine, list[OldCommit]] = defaultdict(list)
        self._by_text: dict[Line, list[FileLine]] = defaultdict(list)
        for commit in old:
            for line in commit.lines:
                self._by_place[line].append(commit)
        for place in self._by_place:
            self._by_text[place.line].append(place)

    def trace(self, departure: Departure) -> Traced:
        path = departure.path
        own = departure.own
        # Upstream has come to have a line of the fork's, and the result takes it out.
        undone = [x for x in own if x.is_removed and (path, x.inverted) in self._before and x.inverted not in own]
        gone = [*departure.lacking, *(line.inverted for line in undone)]
        lacking = Counter(line for line in gone if not line.is_blank)
        excusers = {line: self._writers(path, line, excused=True) for line in lacking}
        owners = {line: self._owner(path, line, own) for line in lacking}
        words = [line for line in lacking if is_meaningful(line.text)]
        # If a carry and a dropped commit both wrote a line, excuse it only beside lines that the latter alone wrote.
        here = {commit for line in words if not owners[line] for commit in excusers[line]}

        def is_excused(line: Line) -> bool:
            if not owners[line]:
                return bool(excusers[line])
            return (
                sum(commit.lines[FileLine(path, line)] for commit in here.intersection(excusers[line])) >= lacking[line]
            )

        lost = {line for line in words if not is_excused(line)}
        # Braces go with the lines around them.
        lost |= {line for line in lacking if line not in words and (lost or (not words and not is_excused(line)))}
        lines = (line for line in gone if line in lost)
        new = [line for line in own if not line.is_blank and line not in undone]
        return Traced(
            departure, new, [(x, owners[x] or next(iter(self._writers(path, x, excused=False)), None)) for x in lines]
        )

    def _places(self, path: str, line: Line) -> list[FileLine]:
        """Upstream may have moved the file."""
        return [FileLine(path, line)] if path in self._paths else self._by_text.get(line, [])

    def _writers(self, path: str, line: Line, *, excused: bool) -> list[OldCommit]:
        """The commits that wrote the line, newest first."""
        places = self._places(path, line)
        return [c for place in places for c in reversed(self._by_place.get(place, ())) if c.excuses(place) == excused]

    def _carrier(self, path: str, line: Line) -> OldCommit | None:
        """The last commit to write the line, if those that must be carried have not taken it out again."""
        made, unmade = (
            sum(c.lines[at] for at in self._places(path, x) for c in self._by_place.get(at, ()) if not c.excuses(at))
            for x in (line, line.inverted)
        )
        return self._writers(path, line, excused=False)[0] if made > unmade else None

    def _owner(self, path: str, line: Line, instead: Collection[Line]) -> OldCommit | None:
        """A commit that edits a carry's line does not take that line with it when it goes."""
        hunks = (
            list(map(shown, hunk.lines))
            for commit in (self._writers(path, line, excused=True) if line.is_added else ())
            for file in commit.files
            if file.path == path
            for hunk in file.hunks
        )
        edited = (x.inverted for hunk in hunks if line in hunk for x in hunk if x.is_removed and is_meaningful(x.text))
        carriers = (self._carrier(path, x) for x in (line, *edited) if x == line or x not in instead)
        return next(filter(None, carriers), None)


class Fates:
    def __init__(self, old: Sequence[OldCommit], before: Collection[FileLine], after: Collection[FileLine]) -> None:
        """`before` and `after` are the fork's changes in all."""
        self._before = before
        self._after = {text for _, text in after}
        self._last_writer = {line: commit for commit in old for line in commit.lines}

    def standing(self, old: OldCommit) -> set[FileLine]:
        """The commit's lines that the old branch still had. A line that it removed counts while it stays out."""
        lines = {x for x in old.lines if is_meaningful(x.line.text) and not _is_about_a_new_file(x.line)}
        lines = {x for x in lines if not x.line.is_removed} or lines or set(old.lines)
        return {line for line in lines if line in self._before and self._last_writer[line] is old}

    def is_carried(self, old: OldCommit) -> bool:
        standing = self.standing(old)
        return bool(standing) and all(text in self._after for _, text in standing)

    def of(self, old: OldCommit, traced: Sequence[Traced], has_files: bool) -> Fate:
        """`traced` are those with a lost line of its own. `has_files`: the old branch still differed in its files."""
        if traced:
            lost = {line for place in traced for line, _ in place.lost}
            is_all = all(text in lost for _, text in self.standing(old))
            return "lost" if is_all and not any(place.new for place in traced) else "changed"
        if old.is_drop:
            return "kept" if self.is_carried(old) else "dropped"
        if old.is_upstream:
            return "upstream"
        return "kept" if self.standing(old) or (has_files and not old.lines) else "superseded"


def _is_about_a_new_file(line: Line) -> bool:
    return line.is_remark and line.text.startswith("new file")
