"""Classifying the commits that cite one pull request, from what was found out about their net change. No I/O."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from bot.base.linediff import is_meaningful
from bot.git.patches import FileChange, Patch
from bot.picks.compare.align import Alignment
from bot.picks.compare.bumps import Bump
from bot.picks.compare.dependencies import parse_dependency, redirected
from bot.picks.compare.differences import Difference, Kind, within
from bot.picks.compare.findings import Finding
from bot.picks.compare.generated import only_leaves
from bot.picks.compare.kinship import LEAST_SHARE, MOST_LINES_BESIDE_BUMP, Kinship
from bot.picks.compare.manifests import LISTING, Manifests, VendoredModule, is_vendored, manifest_paths, vendor_folder
from bot.picks.compare.model import Comparison, Original, excerpts
from bot.picks.compare.overlap import LinePool, all_loose_lines, exact_lines
from bot.picks.compare.paths import PathRules

MOST_EXCERPT_LINES = 2000
_MARKER = re.compile(rb"\+(?:<{7}|>{7}|\|{7})(?: |\r?$)")


@dataclass
class Study:
    """What is known about the net change. `comparer` fills it in."""

    net: Alignment
    # For files that are neither proved nor passed over.
    findings: dict[str, Finding] = field(default_factory=dict)
    excused: Collection[str] = ()
    misplaced: Collection[str] = ()
    # Files that upstream's change would change, and the pick does not touch.
    left_out: Sequence[str] = ()
    originals: Sequence[Original] = ()
    # It is exactly some of those.
    whole_commits: bool = False
    bump: Bump = field(default_factory=Bump)
    manifests: Manifests = field(default_factory=lambda: Manifests({}, {}))

    def is_exact(self, path: str) -> bool:
        return path in self.net.proved or (path in self.findings and self.findings[path].exact)

    def only_omits(self, path: str) -> bool:
        return path in self.findings and self.findings[path].only_omits

    @property
    def is_complete(self) -> bool:
        """All of upstream's change is there, whatever else is."""
        homes = [*self.net.pairs, *(path for path, finding in self.findings.items() if finding.sources)]
        return not self.left_out and all(map(self.is_exact, homes))

    @property
    def is_identical(self) -> bool:
        return not self.left_out and all(self.is_exact(file.path) for file in self.net.ours.files)


class Classifier:
    def __init__(self, patches: Sequence[Patch], study: Study, rules: PathRules) -> None:
        self._patches, self._study, self._net, self._rules = patches, study, study.net, rules
        self._kinship = Kinship(study.net)
        self._net_files = {path: file for file in study.net.ours.files for path in file.paths}

    def classify(self) -> list[Comparison]:
        if any(patch.too_large for patch in (*self._patches, self._net.ours)):
            return [Comparison(None, too_large=True)] * len(self._patches)
        found = [self._classify(patch) for patch in self._patches]
        if not any(comparison.related and (comparison.share or comparison.same_bump) for comparison in found):
            return found
        # Regenerating after a real pick is part of that pick.
        return [
            self._adapted(patch, comparison)
            if comparison.content == "unrelated" and self._regenerates(patch)
            else comparison
            for comparison, patch in zip(found, self._patches, strict=True)
        ]

    def _files(self, patch: Patch) -> list[FileChange]:
        """A file that the siblings leave as it was is in no net change, and departs from nothing."""
        return list({id(f): f for path in sorted(patch.paths) if (f := self._net_files.get(path))}.values())

    def _departing(self, patch: Patch) -> list[FileChange]:
        study = self._study
        files = [] if study.whole_commits else self._files(patch)
        return [file for file in files if not study.is_exact(file.path) and not study.only_omits(file.path)]

    def _regenerates(self, patch: Patch) -> bool:
        return bool(patch.files) and all(file.generated for file in patch.files)

    def _classify(self, patch: Patch) -> Comparison:
        study, net = self._study, self._net
        if not net.ours.files or not patch.files:
            is_whole = study.is_identical and net.theirs.files
            return Comparison("identical", 1.0) if is_whole else Comparison("unrelated")
        files, departing = self._files(patch), self._departing(patch)
        base = self._base(patch, files)
        is_sound = files or not any(map(self._departing, self._patches))
        if not departing and is_sound and not base.bump.lowered:
            if study.is_complete and all(study.is_exact(file.path) for file in files):
                return replace(base, content="identical", share=1.0)
            return self._partial(patch, base) if self._has_substance else base
        counterparts = [net.pairs[file.path] for file in departing if file.path in net.pairs]
        if unreadable := [f.path for f in (*departing, *counterparts) if f.unreadable and not f.generated]:
            return Comparison(None, unreadable=tuple(dict.fromkeys(unreadable)))
        at_home = any(
            f.path in net.pairs or (f.path in study.findings and study.findings[f.path].sources) for f in files
        )
        base = replace(base, share=self._kinship.share(patch, at_home))
        if self._is_related(patch, base):
            return self._adapted(patch, base)
        return Comparison(None, too_large=True) if net.theirs.too_large else replace(base, same_bump=False)

    def _base(self, patch: Patch, files: list[FileChange]) -> Comparison:
        study, paths = self._study, patch.paths
        rows = tuple(row for row in study.bump.rows if row.manifest in paths)
        code, own = self._kinship.code(patch) if rows else (0, 0)
        folders = set(map(vendor_folder, paths)) if self._vendored else ()
        mismatches = study.manifests.mismatches
        touched = manifest_paths(patch) if mismatches else ()
        return Comparison(
            "unrelated",
            same_bump=bool(rows) and study.bump.same and own <= max(MOST_LINES_BESIDE_BUMP, code * (1 - LEAST_SHARE)),
            guarded=self._guarded(files),
            unresolved=tuple(file.path for file in files if self._is_unresolved(file)),
            bump=Bump(rows, study.bump.same, tuple(row for row in study.bump.lowered if row in rows)),
            mismatches=tuple(mismatch for mismatch in mismatches if mismatch.root + LISTING in touched),
            vendored=tuple(module for module in self._vendored if f"{module.root}vendor" in folders),
        )

    def _is_related(self, patch: Patch, base: Comparison) -> bool:
        if base.same_bump:
            return True
        if not base.bump.rows:
            return base.share >= LEAST_SHARE
        # Versions that both happen to drag along make no kinship.
        code, own = self._kinship.code(patch)
        return code > 0 and own <= code * (1 - LEAST_SHARE) and base.share > 0

    @cached_property
    def _has_substance(self) -> bool:
        """Blank lines, or versions that upstream only drags along, are no part of its fix."""
        net, bump = self._net.ours, self._study.bump
        if bump.rows and not bump.same:
            return self._kinship.code(net)[0] > 0
        return any(line[1:].strip() for file in net.files for line in exact_lines(file))

    def _partial(self, patch: Patch, base: Comparison) -> Comparison:
        study = self._study
        omitting = [f.path for f in self._files(patch) if not study.is_exact(f.path)]
        halved = [path for path in omitting if not study.whole_commits and study.findings[path].omits_code]
        return replace(
            self._with_differences(patch, base),
            content="partial",
            share=1.0,
            same_bump=False,
            halved=tuple(halved),
            whole_commits=study.whole_commits,
            missing_files=tuple(dict.fromkeys([*study.left_out, *omitting])),
            missing_commits=self._missing_commits,
        )

    def _adapted(self, patch: Patch, base: Comparison) -> Comparison:
        study, departing = self._study, self._departing(patch)
        source = [file for file in departing if not file.generated]
        return replace(
            self._with_differences(patch, base),
            content="adapted",
            departing=tuple(sorted({path for file in departing for path in file.paths})),
            misplaced=tuple(file.path for file in departing if file.path in study.misplaced),
            redirected=tuple(
                (file.path, *pair) for file in source for pair in sorted(redirected(file, self._net.theirs.files))
            ),
            generated=tuple(file.path for file in departing if file.path in study.excused),
            missing_files=tuple(study.left_out),
            missing_commits=() if base.same_bump else self._missing_commits,
        )

    def _with_differences(self, patch: Patch, base: Comparison) -> Comparison:
        files = [file for file in self._files(patch) if file.path in self._study.findings]
        findings = {path: self._study.findings[file.path] for file in files for path in file.paths}
        found = [
            replace(difference, kind=self._kind(difference, findings[file.path]))
            for file in sorted(files, key=lambda file: file.generated)
            for difference in findings[file.path].differences
            if self._answers_for(patch, difference)
        ]
        found.sort(key=lambda difference: ("source", "modules", "generated").index(difference.kind))
        shown = within(found, MOST_EXCERPT_LINES)
        sides = [(difference.path, *findings[difference.path].sides(difference)) for difference in shown]
        foreign, omitted = (
            excerpts((path, lines) for path, lines, _ in sides),
            excerpts((path, lines) for path, _, lines in sides),
        )
        return replace(base, differences=tuple(shown), foreign=foreign, omitted=omitted)

    def _kind(self, difference: Difference, finding: Finding) -> Kind:
        if difference.path in self._study.excused:
            return "generated"
        names = {row.name for row in self._study.bump.rows if row.manifest == difference.path}
        modules = [
            (line, parse_dependency(difference.path, line.encode())) for line in difference.changes if line[1:].strip()
        ]
        # What it leaves out of a bump that is redone is upstream's own business.
        tabled = all(
            module and (module.name in names or (line not in finding.own and self._study.bump.same))
            for line, module in modules
        )
        return "modules" if names and modules and tabled and not difference.cut else "source"

    def _answers_for(self, patch: Patch, difference: Difference) -> bool:
        """Of the siblings that touch the file: those that wrote any of its lines, or else the last."""
        if len(self._patches) == 1:
            return True
        touching = [(other, file) for other in self._patches for file in other.files if difference.path in file.paths]
        changes = {line.encode() for line in difference.changes if is_meaningful(line)}
        writers = [other for other, file in touching if not changes.isdisjoint(exact_lines(file))]
        return any(other is patch for other in writers or [other for other, _ in touching[-1:]] or [patch])

    def _is_unresolved(self, file: FileChange) -> bool:
        """Upstream's own tests may hold markers."""
        other = self._net.pairs.get(file.path)
        markers = Counter(filter(_MARKER.match, exact_lines(file)))
        return file.path not in self._net.proved and bool(
            markers - Counter(exact_lines(other) if other and markers else ())
        )

    @cached_property
    def _vendored(self) -> list[VendoredModule]:
        return self._study.manifests.vendored(self._net_files)

    @cached_property
    def _missing_commits(self) -> tuple[str, ...]:
        if len(self._study.originals) < 2:
            return ()
        ours, missing = LinePool(self._net.ours).everything, []
        for original in self._study.originals:
            landed = all_loose_lines(original.patch.files) & self._kinship.pool.everything
            if (landed & ours).total() < landed.total() * LEAST_SHARE:
                missing.append(original.subject)
        return tuple(missing)

    def _guarded(self, files: list[FileChange]) -> tuple[tuple[str, str], ...]:
        study, found = self._study, []
        for file in files:
            # Upstream's lines in another file, or under another heading, would grant other rights.
            other = self._net.pairs.get(file.path)
            proved = file.path in self._net.proved or study.whole_commits
            kind = None if proved and other and other.path == file.path else self._rules.guard(file)
            is_passed = proved or file.path in study.excused or only_leaves(file, study.manifests)
            if kind == "owners file" and is_vendored(file.path) and is_passed:
                continue
            # Nobody can be shown how these differ, or told how much.
            if not kind and file.opaque and not (is_passed or study.is_exact(file.path)):
                kind = "binary or oversized file" if file.new_mode.startswith("100") else None
            if kind:
                found.append((kind, file.path))
        return tuple(found)
