"""Classifying a pick against the change that it cites. No I/O: `comparer` reads the patches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from bot.git.patches import FileChange, Patch
from bot.picks.compare import dependencies
from bot.picks.compare.align import Alignment, align, marks
from bot.picks.compare.overlap import LinePool, all_loose_lines, exact_lines, loose_lines, net_lines, surplus
from bot.picks.compare.paths import PathRules

Content = Literal["identical", "partial", "adapted", "unrelated"]

# The least share of a pick's lines that must be upstream's for it to be adapted.
LEAST_SHARE = 0.5
# Fewer shared lines than this are chance, unless they are in a file that upstream changed too.
LEAST_LINES_ELSEWHERE = 5
# A redone bump may need this many lines of its own, to follow a changed API.
MOST_LINES_BESIDE_BUMP = 20
MOST_EXCERPT_LINES = 2000


@dataclass(frozen=True)
class Excerpt:
    path: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Comparison:
    # None when the comparison could not be made; `too_large` or `unreadable` says why.
    content: Content | None
    share: float = 0.0
    too_large: bool = False
    unreadable: tuple[str, ...] = ()
    same_bump: bool = False
    # Every path at which the pick is not exactly upstream's.
    departing: tuple[str, ...] = ()
    # Lines that are not upstream's, and upstream's lines that the same files lack.
    foreign: tuple[Excerpt, ...] = ()
    omitted: tuple[Excerpt, ...] = ()
    generated: tuple[str, ...] = ()
    # Departures that need approval under any policy, as (what it is, its name).
    guarded: tuple[tuple[str, str], ...] = ()
    # Modules taken from a source that is not upstream's, as (manifest, module, source).
    redirected: tuple[tuple[str, str, str], ...] = ()
    missing_files: tuple[str, ...] = ()
    missing_commits: tuple[str, ...] = ()

    @property
    def exact(self) -> bool:
        return self.content in ("identical", "partial")

    @property
    def related(self) -> bool:
        return self.exact or self.content == "adapted"


@dataclass(frozen=True)
class Original:
    """One commit of upstream's pull request."""

    subject: str
    patch: Patch


class Siblings:
    """The commits that cite one pull request, judged by their net change against what landed."""

    def __init__(
        self, patches: Sequence[Patch], net: Alignment, originals: Sequence[Original], rules: PathRules
    ) -> None:
        self._patches, self._net, self._originals, self._rules = patches, net, originals, rules
        self._pool = LinePool(net.theirs)
        self._net_files = {path: file for file in net.ours.files for path in file.paths}

    def classify(self) -> list[Comparison]:
        if any(patch.too_large for patch in (*self._patches, self._net.ours)):
            return [Comparison(None, too_large=True)] * len(self._patches)
        found = [self._classify(patch) for patch in self._patches]
        if not any(comparison.related and (comparison.share or comparison.same_bump) for comparison in found):
            return found
        # Regenerating after a real pick is part of that pick, whatever the generator wrote.
        return [
            replace(comparison, content="adapted")
            if comparison.content == "unrelated" and patch.files and all(file.generated for file in patch.files)
            else comparison
            for comparison, patch in zip(found, self._patches, strict=True)
        ]

    def _classify(self, patch: Patch) -> Comparison:
        net = self._net
        if not net.ours.files or not patch.files:
            return Comparison("identical", 1.0) if net.all_whole and net.all_exact else Comparison("unrelated")
        # A file that the siblings leave as it was is in no net change, and departs from nothing.
        files = list({id(f): f for path in sorted(patch.paths) if (f := self._net_files.get(path))}.values())
        departing = [] if self._are_upstreams_commits else [file for file in files if file.path not in net.exact]
        base = Comparison("unrelated", guarded=self._guarded(files, departing), missing_files=self._missing_files)
        if not departing and (files or net.all_exact or self._are_upstreams_commits):
            if self._is_complete:
                return replace(base, content="identical", share=1.0, missing_files=())
            return replace(base, content="partial", share=1.0, missing_commits=self._missing_commits)
        counterparts = [net.pairs[file.path] for file in departing if file.path in net.pairs]
        if unreadable := [f.path for f in (*departing, *counterparts) if f.unreadable and not f.generated]:
            return Comparison(None, unreadable=tuple(dict.fromkeys(unreadable)))
        share, same_bump = self._kinship(patch)
        if share < LEAST_SHARE and not same_bump:
            return Comparison(None, too_large=True) if net.theirs.too_large else replace(base, share=share)
        source = [file for file in departing if not file.generated]
        own = {line for file in patch.files if not file.generated for line in exact_lines(file)}
        return replace(
            base,
            content="adapted",
            share=share,
            same_bump=same_bump,
            departing=tuple(sorted({path for file in departing for path in file.paths})),
            foreign=_excerpts([(file.path, self._foreign(file, own)) for file in source]),
            omitted=_excerpts([(file.path, self._omitted(file)) for file in source]),
            redirected=tuple(
                (file.path, *pair)
                for file in source
                for pair in sorted(dependencies.redirected(file, net.theirs.files))
            ),
            generated=tuple(file.path for file in departing if file.generated),
            missing_commits=() if same_bump else self._missing_commits,
        )

    def _kinship(self, patch: Patch) -> tuple[float, bool]:
        """The share of the commit's lines that upstream has, and whether it redoes upstream's bump."""
        source = [file for file in patch.files if not file.generated]
        lines, unknown = all_loose_lines(source), self._unknown_source
        if lines:
            lines &= self._net_source
        else:
            lines = all_loose_lines(patch.files)
            unknown = lines - self._pool.everything
        total = lines.total()
        shared = total - (lines & unknown).total()
        in_upstreams_file = any(
            self._net_files[p].path in self._net.pairs for p in patch.paths & self._net_files.keys()
        )
        added = {line for line in lines if line.startswith(b"+")}
        if added and all(lines[line] <= unknown[line] for line in added):
            share = 0.0  # it replaces the lines that upstream replaced, with something else
        elif total:
            share = shared / total if in_upstreams_file or shared >= LEAST_LINES_ELSEWHERE else 0.0
        else:  # only whitespace or punctuation, or only what its siblings take out again
            share = self._net_share if patch.paths & self._net.pairs.keys() else 0.0
        if not dependencies.same_bump(patch.files, self._net.theirs.files):
            return share, False
        versions = Counter(
            b"".join(line.split())
            for file in source
            for line in exact_lines(file)
            if dependencies.parse_dependency(file.path, line)
        )
        code = lines - versions
        own = (code & unknown).total()
        return share, own <= max(MOST_LINES_BESIDE_BUMP, code.total() * (1 - LEAST_SHARE))

    @cached_property
    def _net_source(self) -> Counter[bytes]:
        return all_loose_lines(file for file in self._net.ours.files if not file.generated)

    @cached_property
    def _unknown_source(self) -> Counter[bytes]:
        unknown = self._net_source - self._pool.source
        # A fork may keep as source what upstream vendors.
        for file in self._net.ours.files:
            if not file.generated and (other := self._net.pairs.get(file.path)) and other.generated:
                unknown -= loose_lines(other)
        return unknown

    @cached_property
    def _net_share(self) -> float:
        total = self._net_source.total()
        if total:
            return 1 - self._unknown_source.total() / total
        ours, theirs = (
            Counter(b"".join(line.split()) for file in patch.files for line in exact_lines(file))
            for patch in (self._net.ours, self._net.theirs)
        )
        return (ours & theirs).total() / max(ours.total(), 1)

    @cached_property
    def _are_upstreams_commits(self) -> bool:
        """Whole commits of the pull request, none of whose lines a later commit took out again.

        Such a pick can hold half of a hunk that landed, when the next commit wrote the other half.
        """
        if self._net.all_exact or not self._originals or self._net.theirs.too_large:
            return False
        remaining = iter(self._originals)
        if not all(any(_same(patch, original.patch) for original in remaining) for patch in self._patches):
            return False
        for file in self._net.ours.files:
            other = self._net.pairs.get(file.path)
            if file.path in self._net.exact:
                continue
            if not other or not marks(file) <= marks(other) or any(hunk.text is None for hunk in file.hunks):
                return False
            if net_lines([file]) - net_lines([other]):
                return False
        return True

    @cached_property
    def _is_complete(self) -> bool:
        net = self._net
        if net.all_whole or not self._are_upstreams_commits:
            return net.all_whole
        return len(self._patches) == len(self._originals) and net_lines(net.ours.files) == net_lines(net.theirs.files)

    @cached_property
    def _missing_files(self) -> tuple[str, ...]:
        net = self._net
        adapted = {other.path for path, other in net.pairs.items() if path not in net.exact}
        present = net.whole | (set() if self._are_upstreams_commits else adapted)
        return tuple(file.path for file in net.theirs.files if file.path not in present)

    @cached_property
    def _missing_commits(self) -> tuple[str, ...]:
        if len(self._originals) < 2:
            return ()
        ours, missing = LinePool(self._net.ours).everything, []
        for original in self._originals:
            landed = all_loose_lines(original.patch.files) & self._pool.everything
            if (landed & ours).total() < landed.total() * LEAST_SHARE:
                missing.append(original.subject)
        return tuple(missing)

    def _guarded(self, files: list[FileChange], departing: list[FileChange]) -> tuple[tuple[str, str], ...]:
        found = []
        for file in files:
            # Upstream's lines in another file, or under another heading, would grant other rights.
            other = self._net.pairs.get(file.path)
            upstreams = other and other.path == file.path and file.path in self._net.proved
            if not upstreams and (kind := self._rules.guard(file)):
                found.append((kind, file.path))
        # Nobody can be shown how these differ, or told how much.
        unseen = [f for f in departing if f.opaque and f.new_mode.startswith("100") and not f.generated]
        return (*found, *(("binary or oversized file", f.path) for f in unseen if f.path not in self._net.proved))

    def _foreign(self, file: FileChange, own: set[bytes]) -> list[bytes]:
        other = self._net.pairs.get(file.path)
        described = sorted(marks(file) - (marks(other) if other else set()))
        lines = surplus(_text(file), _text(other) if other else [])
        return [
            *(f"! {mark}".encode(errors="replace") for mark in described),
            *(x for x in lines if x in own),
        ]

    def _omitted(self, file: FileChange) -> list[bytes]:
        other = self._net.pairs.get(file.path)
        return surplus(_text(other), _text(file)) if other else []


def _text(file: FileChange) -> list[bytes]:
    return [line for hunk in file.hunks for line in hunk.lines]


def _same(one: Patch, other: Patch) -> bool:
    alignment = align(one, other)
    return alignment.all_exact and alignment.all_whole


def _excerpts(files: list[tuple[str, list[bytes]]]) -> tuple[Excerpt, ...]:
    excerpts, room = [], MOST_EXCERPT_LINES
    for path, lines in files:
        if lines:
            shown = [line[:1000].decode(errors="replace") for line in lines[: max(room, 0)]]
            rest = [f"! {len(lines) - len(shown)} more lines"] if len(lines) > len(shown) else []
            excerpts.append(Excerpt(path, (*shown, *rest)))
            room -= len(lines)
    return tuple(excerpts)
