"""Explaining the proof's answer: how a change came to a branch, and what became of whatever is not there.

It chooses among the states that are not proved, so a wrong guess here cannot clear a branch.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from bot.base.diff import Line
from bot.base.linediff import squeezed
from bot.changes.diff import net_significant_lines
from bot.changes.locate.ancestry import Ancestry
from bot.changes.locate.file_history import FileHistory, FileVersion
from bot.changes.locate.files import Files
from bot.changes.locate.introductions import LEAST_LINES, Introduction, Introductions, subjects
from bot.changes.locate.model import CodeHunk, Contents, FileState, HunkPlace, Places, ProofResult
from bot.changes.locate.presence import How, Presence, Unproved
from bot.git.diffs import Entry
from bot.git.trees import NO_ENTRY
from bot.project.upstream.history import LaterCommit

Namer = Callable[[Iterable[str]], tuple[LaterCommit, ...]]
_ELSEWHERE = "the files have its lines, but not provably in their place"


@dataclass
class _MissingHunkHistory:
    """What became of the hunks that the tip lacks."""

    # The branch had every one of them.
    had_all: bool = True
    undone_by: list[str] = field(default_factory=list)
    rewritten_by: list[str] = field(default_factory=list)
    # Lines that the branch had are gone, and no commit took them out.
    dropped: bool = False
    # The old lines stand in the place of one, or a removed line is back.
    is_as_before: bool = False


class Tracer:
    def __init__(
        self, ancestry: Ancestry, history: FileHistory, files: Files, places: Places, name: Namer, *, explain: bool
    ) -> None:
        self._ancestry = ancestry
        self._history = history
        self._files = files
        self._places = places
        self._name = name
        self.introductions = Introductions(ancestry, history, files, places, explain=explain)

    def with_origin(self, proved: Presence, contents: Contents, came: Introduction, how: How | None) -> Presence:
        """Adds how a change that is present came."""
        query = contents.query
        met = contents.versions.met
        names = dict.fromkeys(module.name for module in subjects(query) if module.name in met)
        proved = replace(proved, versions=tuple(f"{name} {met[name]}" for name in names))
        if came.shas:
            return replace(proved, how=how, commits=self._name(came.shas), adapted=came.adapted)
        raised = () if query.code else self.introductions.commit_that_passed_version(query, contents.tip, upwards=True)
        return replace(proved, commits=self._name(raised))

    def shortfall(self, verdict: ProofResult, came: Introduction, how: How | None) -> Presence:
        """Says in what way a change is not present."""
        contents = verdict.contents
        short = _short_versions(contents)
        if not (verdict.unproved or verdict.moved_to or short):
            unused = [f"the branch does not use {module.name}" for module in subjects(contents.query)]
            return Presence("missing", remark=unused[0] if unused else "the branch lacks its files")
        reformatted = [state for state, hunks in verdict.unproved.items() if self._is_reformatted(state, hunks)]
        lacking = (*(state.path for state in verdict.unproved if state not in reformatted), *short, *contents.aside)
        found = Presence("missing", how, self._name(came.shas), came.adapted, lacking=lacking)
        found = replace(found, impostors=self._name(came.impostors), moved_to=verdict.moved_to)
        if verdict.unproved:
            found = self._without_hunks(found, verdict, came)
        elif verdict.moved_to:
            found = _in_state(found, "unknown")
        elif contents.query.code:
            found = _in_state(replace(found, how=how or "content"), "partial")
        if reformatted and not found.rewritten_by:
            found = replace(found, how=how or "content", remark="", reformatted=tuple(x.path for x in reformatted))
            found = _in_state(found, "partial")
        if short:
            found = self._without_versions(found, contents)
        return found if found.has_any or found.state == "unknown" else replace(found, lacking=short)

    def _is_reformatted(self, state: FileState, hunks: Sequence[CodeHunk]) -> bool:
        """Whether the file has each hunk between its neighbours, if white space and line breaks are left out."""
        if state.lacks_more or not hunks:
            return False
        after = self._files.text(state.file.entries[1]).lines
        runs = [after[hunk.edit.new_start - 1 : hunk.edit.new_end + 1] for hunk in hunks]
        before, file = (self._files.text(entry) for entry in (state.file.entries[0], state.entry))
        had = squeezed("".join(before.lines))
        has = squeezed("".join(file.lines))
        wanted = [squeezed("".join(run)) for run in runs if not file.count(run)]
        return len(wanted) == len(runs) and all(text in has and text not in had for text in wanted)

    def _without_hunks(self, found: Presence, verdict: ProofResult, came: Introduction) -> Presence:
        contents = verdict.contents
        unproved = verdict.unproved
        standing = sum(self._standing_lines(contents, state, unproved.get(state)) for state in contents.code)
        added = [(state, line) for state, hunks in unproved.items() for hunk in hunks for line in hunk.added]
        has_the_lines = bool(added) and not any(self._is_absent(state, line) for state, line in added)
        if not came.shas:
            self._files.require(x.file for state in unproved for x in self._history.of_file(contents.tip, state))
            if has_the_lines and len(added) + standing >= LEAST_LINES:
                return _in_state(found, "unknown", _ELSEWHERE)
            # A hunk or two, such as an import, may well be there by chance.
            is_some = standing >= max(LEAST_LINES, len(added))
            return _in_state(replace(found, how="content"), "partial") if is_some else found
        fate = _MissingHunkHistory()
        for state, hunks in unproved.items():
            self._note_history(fate, contents, state, hunks, came)
        found = replace(found, undone_by=self._name(fate.undone_by), rewritten_by=self._name(fate.rewritten_by))
        if fate.undone_by or fate.dropped:
            remark = "" if fate.undone_by else "a merge dropped its lines"
            return _in_state(found, "partial" if standing else "reverted", remark)
        if fate.had_all and fate.rewritten_by and not fate.is_as_before:
            return _in_state(replace(found, lacking=()), "rewritten")
        return _in_state(found, "unknown", _ELSEWHERE) if has_the_lines else _in_state(found, "partial")

    def _note_history(
        self,
        fate: _MissingHunkHistory,
        contents: Contents,
        state: FileState,
        hunks: Sequence[CodeHunk],
        came: Introduction,
    ) -> None:
        file = state.file
        versions = self._history.of_file(contents.tip, state)
        arrivals = [file] if contents.is_merged else [x.file for x in versions if x.sha in came.shas]
        results = [arrival.entries[1] for arrival in arrivals]
        had = [hunk for hunk in hunks if any(self._places(*file.entries, each)[hunk] for each in results)]
        had_more = any(mode == file.new_mode for mode, _ in results)
        fate.had_all &= len(had) == len(hunks) and (had_more or not state.lacks_more)
        taken = {line.inverted for hunk in had for line in hunk.lines}
        is_lineless = not taken and bool(had or (state.lacks_more and had_more))
        since = max(map(self._ancestry.age, came.shas))
        every_later = [x for x in versions if self._ancestry.age(x.sha) < since and x.sha not in came.shas]
        later = [each for each in every_later if is_lineless or taken & each.all_lines]
        self._files.read(entry for each in later for entry in each.file.entries)
        has_moved_away = False
        for each in later:
            old, new = (self._undone(state, entry) for entry in each.file.entries)
            # Lines that the commit only moves are not undone.
            net = (
                net_significant_lines(x.file for x in self._history.of_commit(each.span)) if new > old else frozenset()
            )
            is_gone = new > old and (is_lineless or bool(taken & net))
            has_moved_away |= new > old and not is_gone and bool(taken & each.lines)
            (fate.undone_by if is_gone or (is_lineless and not had) else fate.rewritten_by).append(each.sha)
        fate.is_as_before |= bool(state.strays) or (self._undone(state, state.entry) > 0 and not has_moved_away)
        absent = (Line("-", text).squeezed for hunk in had for text in hunk.added if self._is_absent(state, text))
        is_back = bool(had) and not later and self._undone(state, state.entry) > 0
        fate.dropped |= is_back or bool(taken.intersection(absent).difference(*(each.all_lines for each in later)))
        if not later:
            fate.rewritten_by += self._crowding(state, had, every_later)

    def _crowding(self, state: FileState, hunks: Sequence[CodeHunk], later: Sequence[FileVersion]) -> list[str]:
        """The commits that left the lines of these hunks alone, and put others among them or around them."""

        def displaces(version: FileVersion) -> bool:
            old, new = (self._places(*state.file.entries, entry) for entry in version.file.entries)
            return any(new[hunk] < old[hunk] for hunk in hunks)

        return [version.sha for version in later if displaces(version)] if hunks else []

    def _undone(self, state: FileState, entry: Entry) -> int:
        """Of the change's hunks, how many this version has as they were before."""
        old, new = state.file.entries
        if new == NO_ENTRY:
            return int(entry != NO_ENTRY)
        places = self._places(new, old, entry).items()
        return sum(place == HunkPlace.IN_PLACE or bool(place and hunk.added) for hunk, place in places)

    def _without_versions(self, found: Presence, contents: Contents) -> Presence:
        query = contents.query
        tip = contents.tip
        versions = contents.versions
        names = {module.name for module in subjects(query)}
        met = len(names & versions.met.keys())
        behind = len(names & versions.behind.keys())
        if found.state == "rewritten":
            return _in_state(found, "partial")
        if found.state != "missing":
            return found
        if names & versions.unvendored.keys() or (met and met >= behind and not query.code):
            raised = found.commits or self._name(
                self.introductions.commit_that_passed_version(query, tip, upwards=True)
            )
            return _in_state(replace(found, how=found.how or "bump", commits=raised), "partial")
        if not met and behind and (lowered := self.introductions.commit_that_passed_version(query, tip, upwards=False)):
            return _in_state(replace(found, undone_by=self._name(lowered)), "reverted")
        if found.commits:
            return _in_state(found, "partial")
        if versions.elsewhere and not behind:
            return _in_state(found, "unknown", "the versions of another source have no order with upstream's")
        return found

    def _standing_lines(self, contents: Contents, state: FileState, unproved: Sequence[CodeHunk] | None) -> int:
        """How much of the file's change is there. To lack a line that the branch never had is no part of it."""
        if unproved is None and state.is_settled:
            lines = net_significant_lines([state.file])
            if not lines:
                return 1
        else:
            standing = (hunk for hunk, place in state.places.items() if place and hunk not in (unproved or ()))
            lines = frozenset(x for hunk in standing for x in hunk.lines if x.is_added or not hunk.added)
        if not contents.is_merged and any(line.is_removed for line in lines):
            made = set().union(*(version.all_lines for version in self._history.of_file(contents.tip, state)))
            return sum(line.is_added or line in made for line in lines)
        return len(lines)

    def _is_absent(self, state: FileState, line: str) -> bool:
        return line not in self._files.text(state.entry).counts


def _in_state(presence: Presence, state: Unproved, remark: str = "") -> Presence:
    return replace(presence, state=state, remark=remark or presence.remark)


def _short_versions(contents: Contents) -> tuple[str, ...]:
    """The modules that the change is about come first."""
    query = contents.query
    versions = contents.versions
    first = {module.name for module in subjects(query)} if versions.short else set()
    wanted = {name: pin.version for _, new in query.versions.values() for name, pin in new.pins.items()}
    names = sorted(versions.short, key=lambda name: name not in first)
    modules = (f"{name} {wanted.get(name, 'removed')} (has {versions.short[name]})" for name in names)
    return *modules, *(line.text if line.is_added else f"the removal of {line.text}" for line in versions.settings)
