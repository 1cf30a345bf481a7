"""Deciding whether a branch has a change. No other file can say `present` or `superseded`.

It goes by git's cherry-pick and by the equality of lines. Where it reads a line's meaning, that can only refuse.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import takewhile
from textwrap import dedent

from bot.base.diff import Line, texts_of
from bot.base.linediff import CommonLines, Edit, Text, edits, is_meaningful, matches, meaningful
from bot.changes.diff import net_significant_lines, significant, significant_lines
from bot.changes.locate.ancestry import Ancestry
from bot.changes.locate.file_history import FileHistory, FileVersion
from bot.changes.locate.files import Files
from bot.changes.locate.model import CodeHunk, Contents, FileState, HunkPlace, Places, ProofResult
from bot.changes.locate.presence import Change, Presence
from bot.changes.locate.query import Query
from bot.git.patches import ABSENT, FileChange, Span
from bot.git.trees import NO_ENTRY
from bot.git.trial import Trial
from bot.project.deps.bumps import Versions
from bot.project.deps.manifests import LISTING, kind_of

# The lines of a file times its hunks. Past this, a hunk is only found between neighbours that name its place.
_MOST_STEPS = 3_000_000
_READ_AHEAD = 30
# Such a line governs the next ones, or starts a comment that holds them.
_OPENER = re.compile(r"""\s*(?:\"{3}|'{3}|/\*(?!.*\*/)|<!--|=begin|#\s*if|(?:if|else|unless|while)\b)|.*[:({\[\\]$""")


class PresenceProof:
    def __init__(self, files: Files, trial: Callable[[Span, str], Trial]) -> None:
        self._files = files
        self._text = files.text
        self._trial = trial
        self._hunks = lru_cache(256)(lambda before, after: Hunks(files.text(before), files.text(after)))
        self.places: Places = cache(lambda before, after, file: self._hunks(before, after).places(files.text(file)))

    def decide(self, contents: Contents, history: FileHistory) -> ProofResult:
        """A change is present if every hunk of its code is, no line that it removes is back, and its versions are."""
        query = contents.query
        versions = contents.versions
        lacking = ((state, self._lacking_hunks(contents, state, history)) for state in contents.code)
        unproved = {state: hunks for state, hunks in lacking if hunks is not None}
        moved_to = self._moved_to(contents, history)
        if unproved or moved_to or not versions.are_met or not (query.code or versions.met):
            return ProofResult(contents, None, unproved, moved_to)
        return ProofResult(contents, Presence("present", "content" if query.code else "bump", lacking=contents.aside))

    def without_reading(self, query: Query, tip: str, *, is_merged: bool) -> Presence:
        """The answer for a change that has no files, or too many to read."""
        if not query.files:
            return Presence("present" if is_merged else "unknown", "merge" if is_merged else None, remark="it is empty")
        if self._trial(query.change.span, tip).is_no_op:
            return Presence("present", "content")
        return Presence("unknown", remark="it is too large to trace")

    def with_successor(
        self,
        found: Presence,
        verdict: ProofResult,
        start: str,
        later: Change,
        ancestry: Ancestry,
        has: Callable[[Change, str], bool],
    ) -> Presence | None:
        """Proves that what the tip lacks of the change, upstream took out on its way from `start` to `later`.

        Both are upstream's commits. `has` says whether a change is present at a commit.
        """
        change = verdict.contents.query.change
        tip = verdict.contents.tip
        if not (ancestry.is_ancestor(start, later.commit.sha) and self.is_alike(verdict, later.commit.sha)):
            return None
        had_it = start == change.commit.sha or has(change, start)
        if not had_it or not (ancestry.is_ancestor(later.commit.sha, tip) or has(later, tip)):
            return None
        return replace(found, state="superseded" if found.state == "rewritten" else found.state, is_as_upstream=True)

    def is_alike(self, verdict: ProofResult, other: str) -> bool:
        """Whether the tip reads just as the commit `other` does, wherever it is not proved to have the change."""
        contents = verdict.contents
        entry = self._files.entry
        theirs = self.read_versions(contents.query, other)
        return (
            contents.versions.short.items() <= theirs.short.items()
            and set(contents.versions.settings) <= set(theirs.settings)
            and all(entry(contents.tip, path) == entry(other, path) for path in verdict.moved_to)
            and all(self._is_file_alike(state, hunks, other) for state, hunks in verdict.unproved.items())
            and not self._differs_elsewhere(verdict, other)
        )

    def has_as_much(self, verdict: ProofResult, other: ProofResult) -> bool:
        """Whether all that the one tip lacks of the change, the other lacks too."""
        return self._absent(verdict) <= self._absent(other)

    # What the files at the tip show

    def read(self, query: Query, tip: str, leads: Sequence[str], *, is_merged: bool) -> Contents:
        """`leads` are further paths that may stand for a file which the tip lacks."""
        code = [self._best_state(file, tip, leads) for file in (*query.code, *self._vendored_code(query, tip))]
        is_same = all(state.is_settled and state.entry != NO_ENTRY for state in code)
        is_certain = is_same or (is_merged and all(map(_is_in_place, code)))
        if not is_certain and all(map(self._could_be_no_op, code)):
            trial = self._trial(query.change.span, tip)
            # git may have followed a file to another name.
            others = {path for path in trial.paths - query.paths if not kind_of(path)}
            elsewhere = sorted(others - self._files.not_code(tip, others))
            code = [self._after_trial(state, trial, elsewhere, tip) for state in code]
        aside = (file.path for file in query.aside if file.unreadable or not self._seems_there(file, tip, leads))
        return Contents(query, tip, is_merged, code, self.read_versions(query, tip), tuple(aside))

    def read_versions(self, query: Query, tip: str, *, with_vendor: bool = True) -> Versions:
        found = Versions()
        files = self._files
        for path, (old, new) in query.versions.items():
            if path.endswith(LISTING) and not with_vendor:
                continue
            homes = files.homes(tip, path)
            for home in homes if kind_of(path) == "lock" else homes or [path]:
                is_vendoring = with_vendor and home.endswith("go.mod")
                listing = files.manifest_at(tip, home.removesuffix("go.mod") + LISTING) if is_vendoring else None
                if have := files.manifest_at(tip, home):
                    found.hold(old, new, have, listing)
                else:
                    found.settings.append(Line("+", f"{home}, which cannot be parsed"))
        found.met = {name: version for name, version in found.met.items() if name not in found.short}
        return found

    def _vendored_code(self, query: Query, tip: str) -> Iterable[FileChange]:
        """A tip that vendors the very version which the change does must have the same files, patches included."""
        for module, vendored in query.vendored.items():
            listing = self._files.manifest_at(tip, module.root + LISTING)
            if listing and listing.pins.get(module.name) == module.pin:
                for file in vendored:
                    entry = self._files.entry(tip, file.path)
                    is_used = file.path.endswith(".go") and self._files.has_package(tip, posixpath.dirname(file.path))
                    yield from [file] if entry[1] != file.new_blob and (entry != NO_ENTRY or is_used) else []

    def _best_state(self, file: FileChange, tip: str, leads: Sequence[str]) -> FileState:
        homes = self._files.homes_of(file, tip)
        if file.paths.isdisjoint(homes) and file.new_mode != ABSENT:
            homes += [path for path in leads if self._files.entry(tip, path) != NO_ENTRY]
        return max((self._state(file, tip, path) for path in homes or [file.path]), key=_standing)

    def _state(self, file: FileChange, tip: str, path: str) -> FileState:
        entry = self._files.entry(tip, path)
        old, new = file.entries
        is_unrenamed = len(file.paths) > 1 and (path != file.path or self._files.entry(tip, file.old_path) != NO_ENTRY)
        lacks_more = is_unrenamed or (old[0] != new[0] != entry[0]) or (entry == NO_ENTRY != new)
        if new == NO_ENTRY or (entry[1] == new[1] and path == file.path):
            return FileState(file, path, entry, {}, lacks_more, is_settled=True)
        places = self.places(old, new, entry)
        # A change to line ends or blank lines alone has no hunks to look for.
        lacks_more = lacks_more or (not places and old[1] != new[1])
        left = self._text(new).counts
        there = self._text(entry).counts
        strays = frozenset(line for hunk in places for line in hunk.removed if line in there and line not in left)
        return FileState(file, path, entry, places, lacks_more, strays, is_disputed=path not in file.paths)

    def _seems_there(self, file: FileChange, tip: str, leads: Sequence[str]) -> bool:
        state = self._best_state(file, tip, leads)
        return not state.lacks_more and all(state.places.values())

    def _could_be_no_op(self, state: FileState) -> bool:
        """A trial takes three processes, and git cannot find a line that the file lacks."""
        if state.entry == NO_ENTRY:
            return state.file.old_mode != ABSENT
        return all(line in self._text(state.entry).counts for hunk in _doubted(state) for line in hunk.added)

    def _after_trial(self, state: FileState, trial: Trial, elsewhere: Sequence[str], tip: str) -> FileState:
        file = state.file
        is_at_home = state.path in file.paths and state.entry != NO_ENTRY
        if not is_at_home and elsewhere:
            if file.new_mode == ABSENT:
                return replace(state, lacks_more=True)
            return max((self._state(file, tip, path) for path in elsewhere), key=_standing)
        if file.paths.isdisjoint(trial.paths) and not trial.is_rough:
            return replace(state, is_settled=True, lacks_more=False)
        applies = any(path in trial.changed and path not in trial.conflicts for path in file.paths)
        return replace(state, is_disputed=True, lacks_more=state.lacks_more or not is_at_home) if applies else state

    # What the commits of the branch did to those files

    def _lacking_hunks(self, contents: Contents, state: FileState, history: FileHistory) -> list[CodeHunk] | None:
        """None if the tip has all of this file's change. Otherwise the hunks that it is not proved to have."""
        if _is_in_place(state):
            return None
        versions = history.of_file(contents.tip, state)
        hunks = [hunk for hunk in _doubted(state) if not self._was_put_there(contents, state, hunk, versions)]
        back = {line for line in state.strays if contents.is_merged or not self._was_left(state, line, versions)}
        hunks += [hunk for hunk in state.places if hunk not in hunks and not back.isdisjoint(hunk.removed)]
        if state.lacks_more:
            return hunks
        return hunks if hunks and not self._is_as_git_made_it(contents, state, versions) else None

    def _was_put_there(
        self, contents: Contents, state: FileState, hunk: CodeHunk, versions: Sequence[FileVersion]
    ) -> bool:
        """A hunk amid other lines counts if a commit made it there, and nothing has closed in on it since."""
        if not (state.places[hunk] or self._has_its_lines_at_some_depth(state, hunk)):
            return False
        makers = [version for version in versions if hunk.lines & version.all_lines]
        if self._has_a_variant(state, hunk, makers) or not (contents.is_merged or _make(makers, hunk)):
            return False
        if not state.places[hunk]:
            return self._stands_indented(state, hunk, makers)
        before, arrived = state.file.entries
        hunks = self._hunks(before, arrived)
        if not contents.is_merged:
            read = self._with_blobs_read(versions)
            holding = list(takewhile(lambda version: hunks.place(hunk, self._text(version.file.entries[1])), read))
            before, arrived = (holding or makers)[-1].file.entries
        return hunks.stands_as_it_came(hunk, self._text(before), self._text(arrived), self._text(state.entry))

    def _with_blobs_read(self, versions: Sequence[FileVersion]) -> Iterator[FileVersion]:
        for start in range(0, len(versions), _READ_AHEAD):
            batch = versions[start : start + _READ_AHEAD]
            self._files.read(entry for version in batch for entry in version.file.entries)
            yield from batch

    def _has_its_lines_at_some_depth(self, state: FileState, hunk: CodeHunk) -> bool:
        added = texts_of("+", hunk.lines)
        return bool(hunk.removed and added) and all(text in self._text(state.entry).squeezed for text in added)

    def _stands_indented(self, state: FileState, hunk: CodeHunk, makers: Sequence[FileVersion]) -> bool:
        """Whether a commit made the hunk at another depth, where it has kept its neighbours and the change's order."""
        added = {line for line in hunk.lines if line.is_added}
        whole = [version for version in makers if added <= version.all_lines]
        made = (self.places(*version.file.entries, state.entry) for version in self._with_blobs_read(whole))
        if not any(place == HunkPlace.IN_PLACE and _replace_alike(hunk, own) for x in made for own, place in x.items()):
            return False
        return self._hunks(*state.file.entries).is_in_order(hunk, self._text(state.entry))

    def _has_a_variant(self, state: FileState, hunk: CodeHunk, versions: Sequence[FileVersion]) -> bool:
        """Whether the branch had edited a line that the hunk removes, and still has the edited line."""
        theirs = self._text(state.file.entries[1]).squeezed
        ours = self._text(state.entry).squeezed
        removed = {line for line in hunk.lines if line.is_removed}
        rewrites = (lines for version in versions if removed & version.lines for lines in version.hunks)
        variants = (text for lines in rewrites if not removed.isdisjoint(lines) for text in texts_of("+", lines))
        return any(text in ours and text not in theirs for text in variants)

    def _was_left(self, state: FileState, text: str, versions: Sequence[FileVersion]) -> bool:
        """Older code may have a removed line in several places. It is not back if a commit removed it from one."""
        left = [self._text(x.file.entries[1]).counts[text] for x in versions if Line("-", text).squeezed in x.all_lines]
        return bool(left) and self._text(state.entry).counts[text] <= min(left)

    def _is_as_git_made_it(self, contents: Contents, state: FileState, versions: Sequence[FileVersion]) -> bool:
        """Repeated code can hide a hunk's place, but git's own cherry-pick has put each where it belongs."""
        if contents.is_merged or state.path not in state.file.paths:
            return False
        lines = net_significant_lines([state.file])
        for version in (each for each in versions if each.file.entries[1] == state.entry and lines <= each.lines):
            trial = self._trial(contents.query.change.span, version.span[0])
            is_clean = state.path not in trial.conflicts and not trial.is_rough
            if is_clean and trial.changed.get(state.path) == version.file.entries:
                return True
        return False

    def _moved_to(self, contents: Contents, history: FileHistory) -> tuple[str, ...]:
        """Lines that the change removes are not gone if a commit only took them to another file."""
        tip = contents.tip
        found = set[str]()
        own_paths = {*contents.query.paths, *(state.path for state in contents.code)}
        for state in contents.code if history.may_move_lines(contents) else ():
            for removed in self._removed_for_good(state.file):
                others = (each for each in history.of_file(tip, state) if each.span != contents.query.change.span)
                takers = (each for each in others if removed <= each.lines)
                for version in (version for each in takers for version in history.of_commit(each.span)):
                    path = version.file.path
                    if path in own_paths or not {line.inverted for line in removed} <= version.lines:
                        continue
                    if all(line.text in self._text(self._files.entry(tip, path)).squeezed for line in removed):
                        found.add(path)
        return tuple(sorted(found - self._files.not_code(tip, found)))

    def _removed_for_good(self, file: FileChange) -> Iterable[set[Line]]:
        """For each hunk, the lines that it removes and that the file then has nowhere."""
        for hunk in file.hunks:
            removed = (line for line in significant_lines(hunk) if line.is_removed)
            yield from filter(None, [{x for x in removed if x.text not in self._text(file.entries[1]).squeezed}])

    # Whether another commit reads the same

    def _is_file_alike(self, state: FileState, hunks: Sequence[CodeHunk], other: str) -> bool:
        entry = self._files.entry(other, state.path)
        if entry == state.entry:
            return True
        if entry[0] != state.entry[0] or not hunks:
            return False
        theirs = self._text(entry)
        ours = self._text(state.entry)
        regions = self._hunks(*state.file.entries).regions(hunks, theirs)
        return all(map(ours.count, regions)) and all(ours.counts[x] <= theirs.counts[x] for x in state.strays)

    def _differs_elsewhere(self, verdict: ProofResult, other: str) -> bool:
        """Whether `other` has most of a lacking hunk in some other place, and the tip lacks one of those lines."""
        for state, hunks in verdict.unproved.items():
            before = self._text(state.file.entries[0]).squeezed.keys()
            for added in filter(None, (set(significant(hunk.added)) - before for hunk in hunks)):
                files = (file for file, gone in self._files.lines_removed(other, verdict.contents.tip) if added & gone)
                if any(2 * len(added & self._text(file.entries[0]).squeezed.keys()) > len(added) for file in files):
                    return True
        return False

    def _absent(self, verdict: ProofResult) -> set[object]:
        """Each file, hunk, line and version of the change's code that is not proved to be there."""
        found: set[object] = {*verdict.moved_to, *verdict.contents.versions.short, *verdict.contents.versions.settings}
        for state, hunks in verdict.unproved.items():
            lines = (Line("+", text) for hunk in hunks for text in hunk.added)
            lacking = (line for line in lines if line.text not in self._text(state.entry).counts)
            found.update((state.file.path, each) for each in (None, *hunks, *state.strays, *lacking))
        return found


def only_sets_version(query: Query, version: str) -> bool:
    """Whether all of the change's code does nothing but put this version in the place of another."""

    def is_renumbered(old: str, new: str) -> bool:
        pattern = r"\d[\w.+-]*".join(map(re.escape, new.split(version)))
        return version in new and bool(re.fullmatch(pattern, old))

    def does_no_more(file: FileChange) -> bool:
        old = texts_of("-", file.lines)
        new = texts_of("+", file.lines)
        if file.old_mode == ABSENT:
            return [text.strip().removeprefix("v") for text in new] == [version]
        return file.old_mode == file.new_mode and 0 < len(old) == len(new) and all(map(is_renumbered, old, new))

    return not (query.versions or query.too_large or query.failure) and all(map(does_no_more, query.code))


class Hunks:
    """Those of the change from `before` to `after`, and where other versions of the file have them."""

    def __init__(self, before: Text, after: Text) -> None:
        self._after = after
        self._hunks = [
            CodeHunk(e, meaningful(before.lines[e.start : e.end]), meaningful(after.lines[e.new_start : e.new_end]))
            for e in edits(before.lines, after.lines)
        ]
        self._in_common: Callable[[Text], int] = lru_cache(1)(lambda file: file.common(after.lines))

    def places(self, file: Text) -> dict[CodeHunk, HunkPlace]:
        return {hunk: self.place(hunk, file) for hunk in self._hunks}

    def place(self, hunk: CodeHunk, file: Text) -> HunkPlace:
        """Blank lines and line ends do not count."""
        if not all(line in file.counts for line in hunk.added):
            return HunkPlace.NOWHERE
        after = self._after
        edit = hunk.edit
        top, bottom = self._around(hunk, lambda place: is_meaningful(after.lines[place]))
        whole = after.lines[top : bottom + 1]
        has_both = file.count(whole) >= after.count(whole)
        # A line that each file has only once names one place.
        is_named = any(after.counts[line] == file.counts[line] == 1 for line in (whole[0], whole[-1]))
        if not (has_both and is_named) and not self._is_step_towards(file, hunk):
            return HunkPlace.NOWHERE
        if has_both or (hunk.added and edit.start == edit.end and self._has_a_neighbour(file, edit, top, bottom)):
            return HunkPlace.IN_PLACE
        return HunkPlace.IN_ORDER if hunk.added or hunk.removed else HunkPlace.NOWHERE

    def _has_a_neighbour(self, file: Text, edit: Edit, top: int, bottom: int) -> bool:
        after = self._after
        upper = after.lines[top : edit.new_end]
        lower = after.lines[edit.new_start : bottom + 1]
        has_lower = file.count(lower) >= after.count(lower) and not _is_newly_governed(lower, file, after)
        return has_lower or file.count(upper) >= after.count(upper)

    def _is_step_towards(self, file: Text, hunk: CodeHunk) -> bool:
        """Taking the hunk out of `after` leaves it as much further from the file as the hunk is long.

        That fails for a hunk that stands elsewhere, or whose lines the file only has because it had such anyway.
        """
        lines = self._after.lines
        if len(self._hunks) * len(lines) > _MOST_STEPS:
            return False
        without = file.common([*lines[: hunk.edit.new_start], *hunk.removed, *lines[hunk.edit.new_end :]])
        return self._in_common(file) - without == len(hunk.added) - CommonLines(hunk.added)(hunk.removed)

    def is_in_order(self, hunk: CodeHunk, file: Text) -> bool:
        """Whether each added line lengthens what the file has in common with `after`, indentation apart."""
        lines = [line.lstrip() for line in self._after.lines]
        edit = hunk.edit
        common = CommonLines(meaningful(map(str.lstrip, file.lines)))
        return common(lines) - common([*lines[: edit.new_start], *lines[edit.new_end :]]) == len(hunk.added)

    def stands_as_it_came(self, hunk: CodeHunk, before: Text, arrived: Text, file: Text) -> bool:
        """Whether the file has the hunk as the commit from `before` to `arrived` left it, beside a line of then."""
        if not hunk.added:
            return True
        kept = matches(self._after.lines, arrived.lines)
        if not (places := [kept[n] for n in range(hunk.edit.new_start, hunk.edit.new_end) if n in kept]):
            return False
        start = min(places)
        end = max(places) + 1
        is_beside = file.count(arrived.lines[start - 1 : end]) or file.count(arrived.lines[start : end + 1])
        return bool(is_beside) and not _is_newly_governed(arrived.lines[start:end], file, self._after, before)

    def regions(self, hunks: Iterable[CodeHunk], file: Text) -> list[Sequence[str]]:
        """What the file has in the place of each, from and to a line that it and `after` have only once."""
        after = self._after
        kept = matches(after.lines, file.lines) | {0: 0, len(after.lines) - 1: len(file.lines) - 1}

        def is_anchor(place: int) -> bool:
            line = after.lines[place]
            is_single = is_meaningful(line) and after.counts[line] == file.counts[line] == 1
            return place in kept and (is_single or line == Text.EDGE)

        return [file.lines[kept[top] : kept[bottom] + 1] for top, bottom in (self._around(x, is_anchor) for x in hunks)]

    def _around(self, hunk: CodeHunk, counts: Callable[[int], bool]) -> tuple[int, int]:
        """The nearest lines above and below the hunk that count."""
        above = reversed(range(hunk.edit.new_start))
        below = range(hunk.edit.new_end, len(self._after.lines))
        return next(filter(counts, above)), next(filter(counts, below))


def _is_newly_governed(run: Sequence[str], file: Text, *earlier: Text) -> bool:
    """Whether a line right above these opens a block or a comment, and the earlier texts have fewer of that line."""
    starts = (n for n in range(1, len(file.lines)) if file.lines[n] == run[0] and file.lines[n : n + len(run)] == run)
    above = (file.lines[start - 1] for start in starts)
    return any(_OPENER.match(x) and all(file.counts[x] > text.counts[x] for text in earlier) for x in above)


def _doubted(state: FileState) -> list[CodeHunk]:
    doubted = (hunk for hunk, place in state.places.items() if place < HunkPlace.IN_PLACE or state.is_disputed)
    return [] if state.is_settled else list(doubted)


def _is_in_place(state: FileState) -> bool:
    return not (_doubted(state) or state.lacks_more or state.strays)


def _standing(state: FileState) -> int:
    return sum(state.places.values())


def _make(versions: Sequence[FileVersion], hunk: CodeHunk) -> bool:
    """Whether these commits added the hunk's lines, and removed its lines or as many others in their place."""
    made = [lines for version in versions for lines in version.hunks]
    added = {line for line in hunk.lines if line.is_added}
    removed = hunk.lines - added
    everything = set().union(*made)
    replaced = sum(line.is_removed for lines in made if not added.isdisjoint(lines) for line in lines)
    return bool(versions) and added <= everything and (removed <= everything or replaced >= len(removed))


def _replace_alike(one: CodeHunk, other: CodeHunk) -> bool:
    """Whether both put the same lines in place of others. If they replace the same lines, at any indentation."""
    if not other.removed or len(one.added) != len(other.added):
        return False
    ours, theirs = (dedent("\n".join(hunk.removed + hunk.added)) for hunk in (one, other))
    return one.added == other.added or ours == theirs
