"""Giving each difference from git's cherry-pick its one account: shown, named as left out, or excused and named."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.changes.compare.findings import FileFinding, find, unread
from bot.changes.compare.model import OriginalCommit
from bot.changes.compare.moved import counterparts, moved_files, relocated
from bot.changes.compare.order import misplaced
from bot.changes.compare.proof import Prover, remainder
from bot.changes.compare.proving.model import Proof
from bot.changes.paths import PathRules
from bot.git.diffs import Entry, changed_entries
from bot.git.objects import object_ids
from bot.git.patches import ABSENT, NO_BLOB, SYMLINK, FileChange, Patch, Span
from bot.git.trial import Trial
from bot.git.workbench import Workbench
from bot.project.deps.bumps import Bump, ModuleChange, is_lowered
from bot.project.deps.likeness import compare_bumps
from bot.project.deps.manifests import LISTING, kind_of
from bot.project.deps.vendoring import Manifests, is_vendored, local_folder, read_manifests

# Past this a file's difference is not shown, and so needs approval.
MOST_FILES = 300
# Excused files are shown if that is no great matter.
_MOST_EXCUSED_FILES = 20
_MOST_EXCUSED_LINES = 200


@dataclass
class Study:
    """What is known of the net change of the commits that cite one change of upstream's."""

    ours: Patch
    theirs: Patch
    # Upstream's file for each of our paths that has one.
    pairs: dict[str, FileChange]
    is_identical: bool = False
    # None unless a proof was asked for.
    proof: Proof | None = None
    # Our paths at which git conflicts, or makes something else.
    differing: Collection[str] = ()
    # Our paths in which some of upstream's change belongs.
    homes: Collection[str] = ()
    # Every difference is in one of these three. An excused file may have a finding too, which need not be read.
    findings: dict[str, FileFinding] = field(default_factory=dict)
    excused: Collection[str] = ()
    left_out: Sequence[str] = ()
    # Paths that are not shown, excused or left out.
    remainder: Sequence[str] = ()
    # Manifests of which the table of modules says all, but for comments.
    tabled: Collection[str] = ()
    misplaced: Collection[str] = ()
    originals: Sequence[OriginalCommit] = ()
    # It is git's cherry-pick of some of those.
    whole_commits: bool = False
    bump: Bump = field(default_factory=Bump)
    manifests: Manifests = field(default_factory=lambda: Manifests({}, {}))


def unstudied(ours: Patch, theirs: Patch) -> Study:
    pairs = counterparts(ours, theirs)
    return Study(ours, theirs, pairs, differing=ours.paths, homes=pairs.keys(), remainder=sorted(ours.paths))


class StudyReader:
    def __init__(self, bench: Workbench, rules: PathRules, upstream: str | None, prover: Prover | None) -> None:
        self._bench = bench
        self._rules = rules
        self._upstream = upstream
        self._prover = prover

    def study(
        self, study: Study, ours: Span, theirs: Span, titles: Callable[[], tuple[str, str]], *, by_blobs: bool
    ) -> Study:
        """Fill in an `unstudied` one. With `by_blobs`, it has been proved identical already."""
        bench = self._bench
        manifests = read_manifests(self._bench.git, study.ours.paths, ours)
        upstreams = read_manifests(bench.git, study.theirs.paths, theirs) if manifests.versions else manifests
        study = replace(study, manifests=manifests, differing=(), remainder=(), is_identical=True)
        study.proof = Proof() if self._prover else None
        study.tabled = [p for p in manifests.versions if manifests.settings_changed(p) == upstreams.settings_changed(p)]
        if manifests.changes:
            study.bump = compare_bumps(manifests.changes, upstreams.changes, *titles())
        if by_blobs:
            return study
        trial = bench.pick(theirs, ours[0], despite_missing_blobs=True)
        made = changed_entries(bench.git, *ours)
        if made and trial.gives(made):
            return study
        study.proof = self._prover.prove(ours, theirs, trial, made) if self._prover else None
        if moved := moved_files(bench, study.ours, study.theirs, theirs, trial, self._upstream):
            trial = bench.pick(relocated(bench, theirs, moved), ours[0], despite_missing_blobs=True)
        differing = trial.differing(made)
        study.is_identical = False
        study.differing = differing & made.keys() | moved.keys()
        study.pairs = study.pairs | moved
        study.homes = {*study.pairs, *moved, *trial.paths}
        study.left_out = sorted(differing - made.keys())
        study.bump = _with_what_is_left_out(study, upstreams)
        study.excused = self._excused(study, ours[1]) - moved.keys()
        self._show(study, trial, made, differing)
        for path, other in moved.items():
            study.findings.setdefault(path, FileFinding()).remark(path, [f"stands for upstream's {other.path}"])
        shown = {path for path, each in study.findings.items() if each.differences and each.is_whole}
        excused = set(study.excused)
        study.remainder = remainder(bench, trial, ours[1], shown - excused, excused, set(study.left_out))
        # git keeps a file that conflicts with a folder under a name of its own making.
        study.left_out = sorted({re.sub(r"~[0-9a-f]{40}$", "", path) for path in study.left_out})
        return study

    def _excused(self, study: Study, head: str) -> set[str]:
        """The generated files that need not be read."""
        manifests = study.manifests
        regenerates = any(file.generated for file in study.theirs.files)
        upstreams = {row.name for row in study.bump.rows if row.is_upstreams}

        def is_excused(file: FileChange, path: str) -> bool:
            if path.endswith(LISTING):
                return regenerates or manifests.explains_listing(path)
            if not is_vendored(path):
                is_sound = path in study.tabled or path not in manifests.versions
                return is_sound and (regenerates or self._rules.is_listed(path))
            if path != file.path or file.new_mode == ABSENT:
                # A bump leaves packages unused, and they go. That brings no code.
                return bool(manifests.changes) or manifests.is_in_changed_module(path)
            # Where upstream has vendored this very file at this very version, it must be the same.
            other = study.pairs.get(path)
            owner = manifests.owner(path)
            is_known = other and other.path == path and other.new_mode != ABSENT and owner and owner[1] in upstreams
            return manifests.is_in_changed_module(path) and not (other and is_known and other.new_blob != file.new_blob)

        files = [file for file in study.ours.files if file.generated]
        excused = {path for file in files for path in file.paths if path in study.differing and is_excused(file, path)}
        excused |= self._local_copies([f for f in files if f.path in study.differing], manifests, head)
        if not study.proof:
            return excused
        # A reviewer must read what is not proved. Nobody could read whole modules, or sums.
        unproved = set(study.proof.paths)
        proved = {path for file in files for path in file.paths if path in study.differing and path not in unproved}
        return (excused | proved) - {gap.path for gap in study.proof.having("edits", "left-out")}

    def _local_copies(self, files: list[FileChange], manifests: Manifests, head: str) -> set[str]:
        """Vendored copies of modules in the same repository, which equal their originals."""
        originals = {}
        for file in files:
            owner = manifests.owner(file.path)
            pin = manifests.pin(*owner) if owner else None
            if owner and pin and (folder := local_folder(owner[0].removesuffix("go.mod"), pin)) is not None:
                originals[file.path] = f"{head}:{folder}{file.path.partition(f'vendor/{owner[1]}/')[2]}"
        blobs = object_ids(self._bench.git, originals.values())
        copies = (file for file in files if file.path in originals and file.new_mode != SYMLINK)
        return {file.path for file in copies if blobs.get(originals[file.path], NO_BLOB) == file.new_blob}

    def _show(self, study: Study, trial: Trial, made: Mapping[str, tuple[Entry, Entry]], differing: set[str]) -> None:
        files = {path: file for file in study.ours.files for path in file.paths if path in differing}
        required = sorted((p for p in files if p not in study.excused), key=lambda p: (files[p].generated, p))
        optional = [p for p in files if p in study.excused and _is_worth_showing(files[p], trial)][:_MOST_EXCUSED_FILES]
        study.findings = find(self._bench, trial, made, [*required[:MOST_FILES], *optional])
        study.findings |= {path: unread(path) for path in required[MOST_FILES:]}
        # A vendored file is other code, unless it is the fork's copy of upstream's own source.
        other_code = {p for p in required if is_vendored(p) and (p not in study.pairs or study.pairs[p].generated)}
        code = (path for path in required if not (kind_of(path) or self._rules.is_note(path) or path in other_code))
        source = {path: study.findings[path].moves for path in code}
        clean = [file for file in study.theirs.files if file.path not in trial.conflicts and not file.generated]
        study.misplaced = misplaced(source, clean, set(study.left_out))


def _with_what_is_left_out(study: Study, upstreams: Manifests) -> Bump:
    """The table also has the modules that only upstream's change sets. Of a lock file, it has what matters."""
    rows = list(study.bump.rows)
    known = {(row.manifest, row.name) for row in rows}
    for change in upstreams.changes:
        pin = study.manifests.pin(change.manifest, change.name)
        if change.manifest in study.differing and (change.manifest, change.name) not in known and pin != change.after:
            is_subject = change.name in study.bump.subjects
            rows.append(ModuleChange(change.manifest, change.name, pin, pin, change.after, is_subject))
    kept = (row for row in rows if kind_of(row.manifest) == "manifest" or row.is_subject or is_lowered(row))
    return replace(study.bump, rows=tuple(kept))


def _is_worth_showing(file: FileChange, trial: Trial) -> bool:
    """Lock files and other versions of a module say nothing that the table of modules does not."""
    if file.opaque or (file.path in trial.changed and file.path not in trial.conflicts):
        return not file.opaque
    is_small = sum(hunk.size for hunk in file.hunks) <= _MOST_EXCUSED_LINES
    return is_small and not is_vendored(file.path) and not kind_of(file.path)
