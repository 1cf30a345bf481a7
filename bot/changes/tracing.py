"""From a tip's contents and the history of those files to the state of a change there.

History can confirm a hunk that stands in order among other lines. It can never stand in for one that is not there.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from bot.base.linediff import squeezed
from bot.changes.ancestry import Ancestry
from bot.changes.contents import Contents, FileState
from bot.changes.differences import inverted
from bot.changes.file_history import FileHistory, FileVersion, net_lines
from bot.changes.files import Files
from bot.changes.introductions import LEAST_LINES, Introduction, Introductions
from bot.changes.order import significant
from bot.changes.presence import How, Presence
from bot.changes.proof import Hunk, Place, gives_file
from bot.changes.query import Query
from bot.git.patches import Span
from bot.git.trees import NO_ENTRY, Entry
from bot.git.trial import Trial
from bot.upstream.history import LaterCommit

Namer = Callable[[Iterable[str]], tuple[LaterCommit, ...]]
Trials = Callable[[Span, str], Trial]
_ELSEWHERE = "the files have its lines, but not provably in their place"


def as_proved(query: Query, contents: Contents) -> Presence:
    """For contents that leave nothing unproved."""
    met = contents.versions.met
    if not query.code and not met:
        unused = f"the branch does not use {query.subjects[0].name}" if query.subjects else "the branch lacks its files"
        return Presence("missing", remark=unused)
    at = tuple(f"{name} {met[name]}" for name in dict.fromkeys(m.name for m in query.subjects) if name in met)
    return Presence("present", "content" if query.code else "bump", lacking=contents.aside, versions=at)


@dataclass
class _Fall:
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
        self, ancestry: Ancestry, history: FileHistory, files: Files, name: Namer, trial: Trials, *, explain: bool
    ) -> None:
        self._ancestry, self._history, self._files, self._name, self._trial = ancestry, history, files, name, trial
        self.introductions = Introductions(ancestry, history, files, explain=explain)

    def presence(self, query: Query, tip: str, contents: Contents, came: Introduction, how: How | None) -> Presence:
        is_merged = how == "merge"
        lacks = {state: self._lacks(query, state, tip, came, is_merged) for state in contents.code}
        failing = {state: hunks for state, hunks in lacks.items() if hunks is not None}
        found = Presence("missing", how, self._name(came.shas), came.adapted, impostors=self._name(came.impostors))
        if not failing and contents.versions.are_met:
            proved = as_proved(query, contents)
            if proved.state == "present" and not came.shas:
                raised = self._name(self.introductions.crossing(query, tip, upwards=True) if not query.code else ())
                return replace(proved, commits=raised)
            return replace(proved, how=found.how, commits=found.commits, adapted=found.adapted)
        short = _short_versions(query, contents)
        lacking = (*(state.path for state in failing), *short, *contents.aside)
        found = replace(found, lacking=lacking, absent=frozenset([*short, *self._absent(failing)]))
        if failing:
            found = self._without_hunks(found, tip, contents, failing, came)
        elif query.code:
            found = replace(found, state="partial", how=how or "content")
        if short:
            found = self._without_versions(replace(found, had_it=False), query, tip, contents)
        return found if found.has_any or found.state == "unknown" else replace(found, lacking=short)

    def _lacks(
        self, query: Query, state: FileState, tip: str, came: Introduction, is_merged: bool
    ) -> list[Hunk] | None:
        """None if the tip has all of this file's change. Otherwise the hunks that it is not shown to have."""
        if state.is_proved:
            return None
        versions = self._versions(state, tip)
        made = [each for each in versions if each.sha in came.shas]

        def is_confirmed(hunk: Hunk) -> bool:
            if not (state.places[hunk] or self._still_stands(state, hunk, made)):
                return False
            return (is_merged or _made(hunk, made)) and not self._has_a_variant(state, hunk, versions)

        hunks = [hunk for hunk in state.unproved if not is_confirmed(hunk)]
        # Older code may have such lines elsewhere. They are not back if they stood there when the change came.
        arrived = self._files.text(made[0].file.entries[1] if made and state.strays and not is_merged else NO_ENTRY)
        back = {line for line in state.strays if self._files.text(state.entry).counts[line] > arrived.counts[line]}
        hunks += [hunk for hunk in state.places if hunk not in hunks and not back.isdisjoint(hunk.removed)]
        if hunks and not state.lacks_more and not is_merged and self._is_as_git_made_it(query, state, made):
            return None
        return hunks if hunks or state.lacks_more else None

    def _is_as_git_made_it(self, query: Query, state: FileState, made: Sequence[FileVersion]) -> bool:
        """Repeated code can hide a hunk's place, but git's own cherry-pick has put each where it belongs."""
        last = [each for each in made if each.file.entries[1] == state.entry and state.path in state.file.paths]
        return any(gives_file(self._trial(query.change.span, x.span[0]), state.path, x.file.entries) for x in last)

    def _still_stands(self, state: FileState, hunk: Hunk, made: Sequence[FileVersion]) -> bool:
        """Whether a commit made the hunk, which still has the same neighbours, and stands in the change's order."""
        places = (self._files.places(*each.file.entries, state.entry) for each in made if hunk.removed and hunk.added)
        if not any(place == Place.IN_PLACE and hunk.replaces_as(own) for each in places for own, place in each.items()):
            return False
        return self._files.hunks(*state.file.entries).is_in_order(hunk, self._files.text(state.entry))

    def _has_a_variant(self, state: FileState, hunk: Hunk, versions: Sequence[FileVersion]) -> bool:
        """Whether the branch had edited a line that the hunk removes, and still has the edited line."""
        theirs, ours = (self._files.text(each).squeezed for each in (state.file.entries[1], state.entry))
        removed = {f"-{line}" for line in significant(hunk.removed)}
        edits = (lines for version in versions if removed & version.lines for lines in version.hunks)
        variants = (line[1:] for lines in edits if not removed.isdisjoint(lines) for line in lines if line[0] == "+")
        return any(line in ours and line not in theirs for line in variants)

    def _without_hunks(
        self, found: Presence, tip: str, contents: Contents, failing: dict[FileState, list[Hunk]], came: Introduction
    ) -> Presence:
        standing = sum(self._standing_lines(state, failing.get(state)) for state in contents.code)
        added = [(state, line) for state, hunks in failing.items() for hunk in hunks for line in hunk.added]
        has_the_lines = bool(added) and not any(self._is_absent(state, line) for state, line in added)
        if not came.shas:
            self._files.require(each.file for state in failing for each in self._versions(state, tip))
            if has_the_lines and len(added) + standing >= LEAST_LINES:
                return replace(found, state="unknown", remark=_ELSEWHERE)
            # A hunk or two, such as an import, may well be there by chance.
            return replace(found, state="partial", how="content") if standing >= max(LEAST_LINES, len(added)) else found
        fall = _Fall()
        for state, hunks in failing.items():
            self._note_fall(fall, state, hunks, tip, came, is_merged=found.how == "merge")
        found = replace(found, undone_by=self._name(fall.undone_by), rewritten_by=self._name(fall.rewritten_by))
        if fall.undone_by or fall.dropped:
            remark = "" if fall.undone_by else "a merge dropped its lines"
            return replace(found, state="partial" if standing else "reverted", remark=remark)
        if fall.had_all and fall.rewritten_by and not fall.is_as_before:
            return replace(found, state="unknown", had_it=True, lacking=())
        return replace(found, state="unknown", remark=_ELSEWHERE) if has_the_lines else replace(found, state="partial")

    def _note_fall(
        self, fall: _Fall, state: FileState, hunks: list[Hunk], tip: str, came: Introduction, *, is_merged: bool
    ) -> None:
        file, versions = state.file, self._versions(state, tip)
        results = [file.entries[1]] if is_merged else [v.file.entries[1] for v in versions if v.sha in came.shas]
        had = [hunk for hunk in hunks if any(self._files.places(*file.entries, each)[hunk] for each in results)]
        had_more = any(mode == file.new_mode for mode, _ in results)
        fall.had_all &= len(had) == len(hunks) and (had_more or not state.lacks_more)
        taken = {inverted(line) for hunk in had for line in _signed(hunk)}
        is_lineless = not taken and bool(had or (state.lacks_more and had_more))
        since = max(map(self._ancestry.age, came.shas))
        later = [v for v in versions if self._ancestry.age(v.sha) < since and v.sha not in came.shas]
        later = [each for each in later if is_lineless or taken & each.all_lines]
        self._files.read(entry for each in later for entry in each.file.entries)
        has_moved_away = False
        for each in later:
            old, new = (self._undone(state, entry) for entry in each.file.entries)
            # Lines that the commit only moves are not undone.
            is_gone = new > old and (is_lineless or taken & net_lines(self._history.whole_patch(each.span).files))
            has_moved_away |= new > old and not is_gone and bool(taken & each.lines)
            (fall.undone_by if is_gone or (is_lineless and not had) else fall.rewritten_by).append(each.sha)
        fall.is_as_before |= bool(state.strays) or (self._undone(state, state.entry) > 0 and not has_moved_away)
        gone = {f"-{squeezed(line)}" for hunk in had for line in hunk.added if self._is_absent(state, line)} & taken
        is_back = bool(had) and not later and self._undone(state, state.entry) > 0
        fall.dropped |= is_back or bool(gone.difference(*(each.all_lines for each in later)))

    def _undone(self, state: FileState, entry: Entry) -> int:
        """Of the change's hunks, how many this version has as they were before."""
        old, new = state.file.entries
        if new == NO_ENTRY:
            return int(entry != NO_ENTRY)
        places = self._files.places(new, old, entry).items()
        return sum(place == Place.IN_PLACE or bool(place and hunk.added) for hunk, place in places)

    def _without_versions(self, found: Presence, query: Query, tip: str, contents: Contents) -> Presence:
        versions, subjects = contents.versions, {module.name for module in query.subjects}
        met, behind = (len(subjects & names.keys()) for names in (versions.met, versions.behind))
        if found.state == "unknown" and not found.remark:
            return replace(found, state="partial")
        if found.state != "missing":
            return found
        if subjects & versions.unvendored.keys() or (met and met >= behind and not query.code):
            raised = found.commits or self._name(self.introductions.crossing(query, tip, upwards=True))
            return replace(found, state="partial", how=found.how or "bump", commits=raised)
        if not met and behind and (lowered := self.introductions.crossing(query, tip, upwards=False)):
            return replace(found, state="reverted", undone_by=self._name(lowered))
        if found.commits:
            return replace(found, state="partial")
        if versions.elsewhere and not behind:
            return replace(
                found, state="unknown", remark="the versions of another source have no order with upstream's"
            )
        return found

    def _standing_lines(self, state: FileState, failing: list[Hunk] | None) -> int:
        if failing is None and state.is_settled:
            return len(net_lines([state.file])) or 1
        standing = (hunk for hunk, place in state.places.items() if place and hunk not in (failing or ()))
        return sum(len(hunk.added) or len(hunk.removed) for hunk in standing)

    def _absent(self, failing: dict[FileState, list[Hunk]]) -> Iterable[object]:
        for state, hunks in failing.items():
            yield from ((state.file.path, each) for each in (None, *hunks, *state.strays))
            yield from ((state.file.path, "+", x) for hunk in hunks for x in hunk.added if self._is_absent(state, x))

    def _is_absent(self, state: FileState, line: str) -> bool:
        return line not in self._files.text(state.entry).counts

    def _versions(self, state: FileState, tip: str) -> list[FileVersion]:
        """Newest first, under any of its names."""
        found = (each for path in {state.path, *state.file.paths} for each in self._history.versions(tip, path))
        return sorted(found, key=lambda each: self._ancestry.age(each.sha))


def _made(hunk: Hunk, versions: Sequence[FileVersion]) -> bool:
    """Whether these commits added the hunk's lines, and removed its lines or as many others in their place."""
    edits = [lines for version in versions for lines in version.hunks]
    added, removed = ({line for line in _signed(hunk) if line[0] == sign} for sign in "+-")
    everything = set().union(*edits)
    replaced = sum(line[0] == "-" for lines in edits if not added.isdisjoint(lines) for line in lines)
    return bool(versions) and added <= everything and (removed <= everything or replaced >= len(removed))


def _signed(hunk: Hunk) -> list[str]:
    return [sign + line for sign, side in (("-", hunk.removed), ("+", hunk.added)) for line in significant(side)]


def _short_versions(query: Query, contents: Contents) -> tuple[str, ...]:
    """The modules that the change is about come first."""
    versions, subjects = contents.versions, {module.name for module in query.subjects}
    wanted = {name: pin.version for _, new in query.versions.values() for name, pin in new.pins.items()}
    names = sorted(versions.short, key=lambda name: name not in subjects)
    modules = (f"{name} {wanted.get(name, 'removed')} (has {versions.short[name]})" for name in names)
    return *modules, *(text[1:] if text[0] == "+" else f"the removal of {text[1:]}" for text in versions.settings)
