"""Classifying the commits that cite one change, from the study of their net change. No I/O."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from bot.base.diff import Line
from bot.changes.compare.departures import Departure
from bot.changes.compare.differences import Difference, DifferenceKind, shown, within
from bot.changes.compare.markers import markers_in
from bot.changes.compare.model import Comparison, excerpts
from bot.changes.compare.overlap import LinePool, all_loose_lines
from bot.changes.compare.proving.model import ProofGap
from bot.changes.compare.similarity import LEAST_SHARE, MOST_LINES_BESIDE_BUMP, Similarity
from bot.changes.compare.study import Study
from bot.changes.diff import exact_lines
from bot.changes.paths import PathRules
from bot.git.patches import Patch
from bot.project.deps.bumps import Bump
from bot.project.deps.manifests import LISTING, has_comment
from bot.project.deps.vendoring import VendoredModule, is_vendored, manifest_paths, vendor_folder

MOST_EXCERPT_LINES = 2000


class Classifier:
    def __init__(self, patches: Sequence[Patch], study: Study, rules: PathRules) -> None:
        self._patches = patches
        self._study = study
        self._rules = rules
        self._similarity = Similarity(study.ours, study.theirs, study.pairs, rules)
        self._their_paths = study.theirs.paths
        self._net_files = {path: file for file in study.ours.files for path in file.paths}

    def classify(self) -> list[Comparison]:
        if any(patch.too_large for patch in (*self._patches, self._study.ours)):
            return [Comparison(None, too_large=True)] * len(self._patches)
        found = [self._classify(patch) for patch in self._patches]
        if not any(comparison.related and (comparison.share or comparison.same_bump) for comparison in found):
            return found
        # Regenerating, or writing a note, after a real pick is part of that pick.
        return [
            self._adapted(patch, comparison)
            if comparison.content == "unrelated"
            and patch.files
            and all(f.generated or self._rules.is_note(f.path) for f in patch.files)
            else comparison
            for comparison, patch in zip(found, self._patches, strict=True)
        ]

    def _paths(self, patch: Patch) -> list[str]:
        """A file that the siblings leave as it was is in no net change, and departs from nothing."""
        return sorted({p for path in patch.paths if (file := self._net_files.get(path)) for p in file.paths})

    def _departing(self, patch: Patch) -> list[str]:
        study = self._study
        differing = (path for path in self._paths(patch) if path in study.differing and not study.whole_commits)
        return [path for path in differing if path not in study.findings or not study.findings[path].only_omits]

    def _classify(self, patch: Patch) -> Comparison:
        study = self._study
        if not study.ours.files or not patch.files:
            return Comparison("identical", 1.0, study.proof) if study.is_identical else Comparison("unrelated")
        paths = self._paths(patch)
        departing = self._departing(patch)
        base = self._base(patch, paths)
        if study.is_identical:
            return replace(base, content="identical", share=1.0)
        base = replace(
            base, may_be_chance=not _is_its_bump(study.bump) and not self._similarity.is_more_than_chance(patch)
        )
        if not departing and (paths or not any(map(self._departing, self._patches))):
            return self._partial(patch, base) if self._has_substance else base
        files = [file for path in departing for file in (self._net_files[path], study.pairs.get(path)) if file]
        unreadable = [file.path for file in files if file.unreadable and not file.generated]
        unreadable += [p for p in departing if p in study.findings and study.findings[p].is_unreadable]
        if unreadable := [path for path in unreadable if path not in study.excused]:
            return Comparison(None, unreadable=tuple(dict.fromkeys(unreadable)))
        base = replace(base, share=self._similarity.share(patch, at_home=any(path in study.homes for path in paths)))
        if self._is_related(patch, base):
            return self._adapted(patch, base)
        return Comparison(None, too_large=True) if study.theirs.too_large else replace(base, same_bump=False)

    def _base(self, patch: Patch, paths: list[str]) -> Comparison:
        study = self._study
        own_paths = patch.paths
        rows = tuple(row for row in study.bump.rows if row.manifest in own_paths)
        code, own = self._similarity.code(patch) if rows else (0, 0)
        folders = set(map(vendor_folder, own_paths)) if self._vendored else ()
        mismatches = study.manifests.mismatches
        touched = manifest_paths(own_paths) if mismatches else ()
        return Comparison(
            "unrelated",
            proof=study.proof,
            same_bump=bool(rows) and study.bump.same and own <= max(MOST_LINES_BESIDE_BUMP, code * (1 - LEAST_SHARE)),
            guarded=tuple((kind, path) for path in paths if (kind := self._guard(path))),
            unresolved=tuple(path for path in paths if self._is_unresolved(path)),
            bump=Bump(rows, study.bump.same, tuple(row for row in study.bump.lowered if row in rows)),
            mismatches=tuple(mismatch for mismatch in mismatches if mismatch.root + LISTING in touched),
            vendored=tuple(module for module in self._vendored if f"{module.root}vendor" in folders),
            unaccounted=tuple(study.remainder),
        )

    def _is_related(self, patch: Patch, base: Comparison) -> bool:
        if base.same_bump:
            return True
        if all(row.before == row.after for row in base.bump.rows):
            return base.share >= LEAST_SHARE
        # Versions that both happen to drag along make no likeness.
        code, own = self._similarity.code(patch)
        return code > 0 and own <= code * (1 - LEAST_SHARE) and base.share > 0

    @cached_property
    def _has_substance(self) -> bool:
        """Blank lines, or versions that upstream only drags along, are no part of its fix."""
        net = self._study.ours
        bump = self._study.bump
        if any(row.before != row.after for row in bump.rows) and not bump.same:
            return self._similarity.code(net)[0] > 0
        return any(not line.is_blank for file in net.files for line in exact_lines(file))

    def _partial(self, patch: Patch, base: Comparison) -> Comparison:
        study = self._study
        omitting = [path for path in self._paths(patch) if path in study.differing]
        found = self._with_differences(patch, base)
        return replace(
            found,
            content="partial",
            share=1.0,
            same_bump=False,
            whole_commits=study.whole_commits,
            missing_files=tuple(dict.fromkeys([*study.left_out, *omitting])),
            missing_commits=self._missing_commits,
        )

    def _adapted(self, patch: Patch, base: Comparison) -> Comparison:
        study = self._study
        departing = self._departing(patch)
        redirected = (row for row in base.bump.rows if row.is_redirected and row.manifest in departing)
        return replace(
            self._with_differences(patch, base),
            content="adapted",
            departing=tuple(departing),
            misplaced=tuple(path for path in departing if path in study.misplaced),
            redirected=tuple((row.manifest, row.name, row.after.source(row.name)) for row in redirected if row.after),
            generated=tuple(path for path in self._paths(patch) if path in study.excused),
            missing_files=tuple(study.left_out),
            missing_commits=() if base.same_bump else self._missing_commits,
        )

    def _with_differences(self, patch: Patch, base: Comparison) -> Comparison:
        findings = self._study.findings
        paths = sorted((p for p in self._paths(patch) if p in findings), key=lambda p: self._net_files[p].generated)
        places = [each for path in paths for each in findings[path].departures if self._answers_for(patch, each)]
        unproved = set(self._study.proof.paths) if self._study.proof else set(paths)
        found = [replace(one, kind=self._kind(one), proved=one.path not in unproved) for one in _for_a_reader(places)]
        found.sort(
            key=lambda difference: (difference.proved, ("source", "modules", "generated").index(difference.kind))
        )
        return replace(
            base,
            differences=tuple(within(found, MOST_EXCERPT_LINES)),
            foreign=excerpts(((each.path, each.own) for each in places), MOST_EXCERPT_LINES),
            omitted=excerpts(((each.path, each.lacking) for each in places), MOST_EXCERPT_LINES),
        )

    def _kind(self, difference: Difference) -> DifferenceKind:
        study = self._study
        if difference.path in study.excused:
            return "generated"
        has_rows = any(row.manifest == difference.path for row in study.bump.rows)
        is_tabled = has_rows and difference.path in study.tabled and difference.line and not difference.cut
        return "modules" if is_tabled and not any(has_comment(x.text) for x in difference.changes) else "source"

    def _answers_for(self, patch: Patch, departure: Departure) -> bool:
        """Whether this commit answers for the file: it wrote some of its lines, or was the last to touch it."""
        if len(self._patches) == 1:
            return True
        touching = [(other, file) for other in self._patches for file in other.files if departure.path in file.paths]
        lines = {line for line in (*departure.own, *(x.inverted for x in departure.lacking)) if not line.is_blank}
        writers = [other for other, file in touching if any(shown(line) in lines for line in exact_lines(file))]
        return any(other is patch for other in writers or [other for other, _ in touching[-1:]] or [patch])

    def _is_unresolved(self, path: str) -> bool:
        """Upstream's own tests may hold markers."""
        file = self._net_files[path]
        other = self._study.pairs.get(path)
        if path not in self._study.differing or path != file.path or not (markers := markers_in(file)):
            return False
        return bool(markers - (markers_in(other) if other else Counter()))

    def _guard(self, path: str) -> str | None:
        study = self._study
        file = self._net_files[path]
        # Upstream's lines in another file, or under another heading, would grant other rights.
        is_proved = path not in study.differing or study.whole_commits
        kind = None if is_proved and path in self._their_paths else self._rules.guard(file)
        if kind == "owners file" and is_vendored(path) and (is_proved or path in study.excused):
            return None
        # Nobody can be shown how these differ, or told how much.
        is_opaque = path in study.findings and study.findings[path].is_opaque
        return kind or (
            "binary or oversized file" if is_opaque and not is_proved and path not in study.excused else None
        )

    @cached_property
    def _vendored(self) -> list[VendoredModule]:
        return self._study.manifests.vendored(self._net_files)

    @cached_property
    def _missing_commits(self) -> tuple[str, ...]:
        if len(self._study.originals) < 2:
            return ()
        ours = LinePool(self._study.ours).everything
        missing = []
        for original in self._study.originals:
            landed = all_loose_lines(original.patch.files) & self._similarity.pool.everything
            if (landed & ours).total() < landed.total() * LEAST_SHARE:
                missing.append(original.subject)
        return tuple(missing)


def with_transient(comparison: Comparison, lines: Mapping[str, Sequence[Line]]) -> Comparison:
    """The commit's own lines count against it, although a sibling undoes them."""
    if not lines or not comparison.related:
        return comparison
    remark = Line(" ", "! another commit that cites the same change undoes these lines")
    differences = (Difference(path, 0, (remark, *each)) for path, each in lines.items())
    proof = comparison.proof
    return replace(
        comparison,
        content="adapted",
        proof=proof and replace(proof, gaps=(*proof.gaps, *(ProofGap("edits", path) for path in lines))),
        transient=tuple(lines),
        departing=tuple(dict.fromkeys([*comparison.departing, *lines])),
        differences=tuple(within([*differences, *comparison.differences], MOST_EXCERPT_LINES)),
        foreign=excerpts(
            [*lines.items(), *((each.path, each.lines) for each in comparison.foreign)], MOST_EXCERPT_LINES
        ),
    )


def _is_its_bump(bump: Bump) -> bool:
    """Whether it moves a module that upstream's change is about, and leaves none of those behind."""
    subjects = [row for row in bump.rows if row.is_subject]
    return any(row.before != row.after for row in subjects) and not any(row.stops_short for row in subjects)


def _for_a_reader(places: Sequence[Departure]) -> Iterator[Difference]:
    """A conflict that is resolved with just upstream's lines is shown only where its file has nothing else to show."""
    telling = {each.path for each in places if each.without_markers != ()}
    for each in places:
        if each.without_markers is None:
            yield from each.differences
        else:
            yield from each.without_markers or (() if each.path in telling else each.resolution)
