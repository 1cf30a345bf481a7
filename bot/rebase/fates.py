"""Tracing what a rebase's result lacks to the old commits that wrote it, and giving each commit its fate. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from bot.base.linediff import is_meaningful
from bot.changes import Departure, inverted, marks, shown
from bot.git.objects import Commit
from bot.git.patches import SUBMODULE, FileChange
from bot.validate.rebase_review import Fate

# A changed line with its sign, or a remark on the file.
Line = tuple[str, str]  # path, line


def lines_of(files: Iterable[FileChange]) -> Counter[Line]:
    found = Counter[Line]()
    for file in files:
        remarks = {*marks(file), *([f"content {file.new_blob}"] if file.new_mode == SUBMODULE else [])}
        texts = (line for hunk in file.hunks if file.new_mode != SUBMODULE for line in hunk.lines)
        found.update((file.path, line) for line in (*(f"! {text}" for text in remarks), *map(_text, texts)))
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
    own_lines: Collection[Line] = ()
    lines: Counter[Line] = field(default_factory=Counter)

    def excuses(self, line: Line) -> bool:
        return self.is_drop or (self.is_upstream and line not in self.own_lines)


@dataclass(frozen=True)
class Traced:
    """One departure, without the lines that went for a reason."""

    departure: Departure
    new: list[str]
    # With the old commit that wrote each line, where one did.
    lost: list[tuple[str, OldCommit | None]]

    @property
    def is_excused(self) -> bool:
        """It lacks lines, and all of them went with commits that are named as dropped or as upstream's."""
        return not self.lost and any(line[1:].strip() for line in self.departure.lacking)


class Attribution:
    def __init__(self, old: Sequence[OldCommit], before: Collection[Line]) -> None:
        """`before` are the fork's old changes in all."""
        self._before, self._paths = before, {path for commit in old for path in commit.paths}
        self._by_place: dict[Line, list[OldCommit]] = defaultdict(list)
        self._by_text: dict[str, list[Line]] = defaultdict(list)
        for commit in old:
            for line in commit.lines:
                self._by_place[line].append(commit)
        for line in self._by_place:
            self._by_text[line[1]].append(line)

    def trace(self, departure: Departure) -> Traced:
        path, own = departure.path, departure.own
        # Upstream has come to have a line of the fork's, and the result takes it out.
        undone = [x for x in own if x[0] == "-" and (path, inverted(x)) in self._before and inverted(x) not in own]
        lacking = Counter(line for line in (*departure.lacking, *map(inverted, undone)) if line[1:].strip())
        excusers = {line: self._writers(path, line, excused=True) for line in lacking}
        owners = {line: self._owner(path, line, own) for line in lacking}
        words = [line for line in lacking if is_meaningful(line)]
        # A line that a carry wrote too is the excused commit's only amid lines that are that commit's alone.
        here = {commit for line in words if not owners[line] for commit in excusers[line]}

        def is_excused(line: str) -> bool:
            if not owners[line]:
                return bool(excusers[line])
            return sum(commit.lines[path, line] for commit in here.intersection(excusers[line])) >= lacking[line]

        lost = {line for line in words if not is_excused(line)}
        # Braces go with the lines around them.
        lost |= {line for line in lacking if line not in words and (lost or (not words and not is_excused(line)))}
        lines = (line for line in (*departure.lacking, *map(inverted, undone)) if line in lost)
        new = [line for line in own if line[1:].strip() and line not in undone]
        return Traced(
            departure, new, [(x, owners[x] or next(iter(self._writers(path, x, excused=False)), None)) for x in lines]
        )

    def _places(self, path: str, line: str) -> list[Line]:
        """Upstream may have moved the file."""
        return [(path, line)] if path in self._paths else self._by_text.get(line, [])

    def _writers(self, path: str, line: str, *, excused: bool) -> list[OldCommit]:
        """Newest first."""
        places = self._places(path, line)
        return [c for place in places for c in reversed(self._by_place.get(place, ())) if c.excuses(place) == excused]

    def _carrier(self, path: str, line: str) -> OldCommit | None:
        """The last commit to write the line, if those that must be carried have not taken it out again."""
        made, unmade = (
            sum(c.lines[at] for at in self._places(path, x) for c in self._by_place.get(at, ()) if not c.excuses(at))
            for x in (line, inverted(line))
        )
        return self._writers(path, line, excused=False)[0] if made > unmade else None

    def _owner(self, path: str, line: str, instead: Collection[str]) -> OldCommit | None:
        """A commit that edits a carry's line does not take that line with it when it goes."""
        hunks = (
            list(map(_text, hunk.lines))
            for commit in (self._writers(path, line, excused=True) if line[0] == "+" else ())
            for file in commit.files
            if file.path == path
            for hunk in file.hunks
        )
        edited = (inverted(x) for hunk in hunks if line in hunk for x in hunk if x[0] == "-" and is_meaningful(x))
        carriers = (self._carrier(path, x) for x in (line, *edited) if x == line or x not in instead)
        return next(filter(None, carriers), None)


class Fates:
    def __init__(self, old: Sequence[OldCommit], before: Collection[Line], after: Collection[Line]) -> None:
        """`before` and `after` are the fork's changes in all."""
        self._before, self._after = before, {text for _, text in after}
        self._last_writer = {line: commit for commit in old for line in commit.lines}

    def standing(self, old: OldCommit) -> set[Line]:
        """Its lines that the old branch still had. What it took out may stay out after its own have been replaced."""
        lines = {line for line in old.lines if is_meaningful(line[1]) and not line[1].startswith("! new file")}
        lines = {line for line in lines if line[1][0] != "-"} or lines or set(old.lines)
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


def _text(line: bytes) -> str:
    return shown(line.decode(errors="surrogateescape"))
