"""Deciding whether a pick is proved. This is the only place where that is decided."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from bot.base.linediff import split_lines
from bot.changes.code import not_code
from bot.changes.compare.proving.locks import lock_gaps
from bot.changes.compare.proving.model import Proof, ProofGap, Sides
from bot.changes.compare.proving.precedents import Precedents
from bot.changes.compare.proving.source import SourceProof, expected_mode
from bot.changes.compare.proving.vendored import VendorProof
from bot.changes.compare.proving.versions import Parsed, ParsedSides, manifest_gaps
from bot.changes.paths import PathRules
from bot.git.diffs import Entry, changed_entries
from bot.git.objects import iter_blobs
from bot.git.patches import NO_BLOB, PLAIN_FILE, Patch, Span
from bot.git.trees import NO_ENTRY
from bot.git.trial import Made, Trial
from bot.git.workbench import Workbench
from bot.project.deps.manifests import LISTING, kind_of, read_manifest
from bot.project.deps.vendoring import holds_versions, is_vendored, vendor_folder


def has_same_blobs(ours: Patch, theirs: Patch) -> bool:
    """Whether both take the same files from the same content to the same content, which needs no trial."""
    return bool(theirs.files) and _entries(ours) == _entries(theirs)


def folders_to_confirm(patch: Patch) -> set[str] | None:
    """git sends a new file after its renamed folder, so the proof by blobs holds only if the parent has these.

    None if the change may itself rename a folder.
    """
    entries = _entries(patch)
    added = [path for path, (old, _) in entries.items() if old == NO_ENTRY]
    if added and any(new == NO_ENTRY for _, new in entries.values()):
        return None
    return {path.rpartition("/")[0] for path in added} - {""}


def remainder(bench: Workbench, trial: Trial, result: str, *accounts: Collection[str]) -> list[str]:
    """Asks git afresh where the two trees differ, and returns each path that is not in exactly one account."""
    paths = {*changed_entries(bench.git, trial.tree, result), *trial.conflicts}
    unplaced = sorted(path for path in paths if sum(path in account for account in accounts) != 1)
    # git names no path where it cannot tell which way a folder was renamed.
    return unplaced if trial.clean or trial.conflicts else [*unplaced, "a renamed folder"]


class Prover:
    def __init__(self, bench: Workbench, rules: PathRules, precedents: Precedents) -> None:
        self._bench = bench
        self._rules = rules
        self._precedents = precedents

    def prove(self, ours: Span, change: Span, trial: Trial, made: Made) -> Proof:
        """`trial` is git's cherry-pick of the change onto the pick's parent, and `made` is what the pick did instead.

        Where the two agree, git has given the proof. Every other path must be proved in the way that its kind
        allows, or is a gap. A note, or a file that the policy lists as generated, may be anything.
        """
        differing = trial.differing(made)
        gaps = [] if trial.clean or trial.conflicts else [ProofGap("edits", "a renamed folder")]
        files = {}
        for path in sorted(differing):
            if not (sides := _sides(trial, made, path)):
                gaps.append(ProofGap("edits", path))
            elif not self._may_be_anything(path, sides):
                files[path] = sides
        if not made:
            gaps += [ProofGap("left-out", path) for path in differing]
        gaps += self._dependency_gaps(files, ours, change)
        optional = not_code(self._bench.git, change[1], files, self._rules)
        gaps += SourceProof(self._bench.git, change[0], ours[0], files, optional).gaps()
        unproved = {gap.path for gap in gaps}
        resolved = (path for path in files if path in made and path not in unproved and path not in optional)
        return Proof(tuple(sorted(set(gaps))), tuple(resolved))

    def prove_vendored(self, ours: Span) -> Proof:
        """For a commit that cites nothing: whether its vendored Go files are those of the versions that it names."""
        made = changed_entries(self._bench.git, *ours)
        files = {path: Sides(old, old, old, new, True) for path, (old, new) in made.items() if vendor_folder(path)}
        gaps = [gap for gap in self._vendor_gaps(files, ours, None) if gap.kind != "version"]
        return Proof(tuple(sorted({*gaps, *(ProofGap("edits", path) for path in files)})))

    def patches_beside_bump(self, ours: Span) -> dict[str, str]:
        """The vendored Go files that a bump also patches, each with the blob of the module's own, or an empty id.

        Only upstream's copy of the same version, or the proxy's, can show a patch.
        """
        made = changed_entries(self._bench.git, *ours)
        roots = {
            folder.removesuffix("vendor") for path in made if (folder := vendor_folder(path) or "").endswith("vendor")
        }
        found = (each for root in roots for each in VendorProof(self._precedents, root, ours, None).patches().items())
        return {path: blob for path, blob in found if path in made}

    def _may_be_anything(self, path: str, sides: Sides) -> bool:
        # A script or a link may have a note's name.
        is_prose = all(mode in (PLAIN_FILE, NO_ENTRY[0]) for mode, _ in sides.entries) or sides.result == sides.ours
        return self._rules.is_listed(path) or (self._rules.is_note(path) and is_prose)

    def _dependency_gaps(self, files: dict[str, Sides], ours: Span, change: Span) -> list[ProofGap]:
        """Takes the files that it decides out of `files`. One that cannot be parsed stays, as source."""
        manifests = [path for path in files if holds_versions(path) and not path.endswith(LISTING)]
        roots = [path.removesuffix("go.mod") for path in manifests if path.endswith("go.mod")]
        gaps = self._vendor_gaps(files, ours, change, roots)
        for file in list(self._parsed({path: files[path] for path in manifests})):
            del files[file.path]
            if kind_of(file.path) == "lock":
                gaps += lock_gaps(file, self._precedents, change[1], ours[1])
            else:
                gaps += manifest_gaps(file, self._precedents, change[1])
        return gaps

    def _parsed(self, files: Mapping[str, Sides]) -> Iterator[ParsedSides]:
        data = {NO_BLOB: b""} | dict(
            iter_blobs(self._bench.git, (blob for x in files.values() for _, blob in x.entries))
        )
        for path, sides in files.items():
            # A manifest that comes or goes is no bump. The first sums of a module are part of one.
            is_new_sum = path.endswith(".sum") and sides.ours == NO_ENTRY and sides.result[0] == PLAIN_FILE
            is_kept = NO_ENTRY not in (sides.ours, sides.result) and sides.result[0] == expected_mode(sides)
            if (
                (is_kept or is_new_sum)
                and sides.result[0].startswith("100")
                and all(blob in data for _, blob in sides.entries)
            ):
                texts = [data[blob] for _, blob in sides.entries]
                parsed = [Parsed(split_lines(text), found) for text in texts if (found := read_manifest(path, text))]
                if len(parsed) == len(texts):
                    yield ParsedSides(path, *parsed)

    def _vendor_gaps(
        self, files: dict[str, Sides], ours: Span, change: Span | None, roots: Collection[str] = ()
    ) -> list[ProofGap]:
        """Takes the regenerated files out of `files`. What somebody has edited by hand stays, as source."""
        by_root: dict[str, list[str]] = defaultdict(list, {root: [] for root in roots})
        for path in files:
            if (folder := vendor_folder(path) or "").endswith("vendor") and self._rules.is_generated(path):
                by_root[folder.removesuffix("vendor")].append(path)
        gaps: list[ProofGap] = []
        for root, paths in by_root.items():
            vendor = VendorProof(self._precedents, root, ours, change)
            if vendor.is_go and not self._rules.is_listed(root + LISTING):
                regenerated = [path for path in paths if _is_regenerated(vendor, path, files[path])]
                gaps += [ProofGap("edits", path) for path in regenerated if not _has_plain_mode(files[path])]
                gaps += vendor.gaps(list(filter(is_vendored, regenerated)))
                for path in regenerated:
                    del files[path]
        return gaps


def _is_regenerated(vendor: VendorProof, path: str, sides: Sides) -> bool:
    """Whether a tool accounts for all that upstream's change and the pick do to a file under `vendor/`."""
    if not is_vendored(path):
        return sides.result != NO_ENTRY or sides.ours == NO_ENTRY
    changes = {True: (sides.base, sides.theirs), False: (sides.ours, sides.result)}
    return all(
        vendor.is_regenerated(path, is_edited=NO_ENTRY not in (old, new), by_upstream=by_upstream)
        for by_upstream, (old, new) in changes.items()
        if old != new
    )


def _entries(patch: Patch) -> dict[str, tuple[Entry, Entry]]:
    """A rename is a removal and an addition."""
    old = {file.old_path: file.entries[0] for file in patch.files}
    new = {file.path: file.entries[1] for file in patch.files}
    return {path: (old.get(path, NO_ENTRY), new.get(path, NO_ENTRY)) for path in {*old, *new}}


def _has_plain_mode(sides: Sides) -> bool:
    """`go mod vendor` writes no links, and makes nothing executable."""
    is_upstreams_content = sides.base != sides.theirs and sides.result[1] == sides.theirs[1]
    if sides.result in (sides.ours, NO_ENTRY):
        return True
    return sides.result[0] == (sides.theirs[0] if is_upstreams_content else PLAIN_FILE)


def _sides(trial: Trial, made: Made, path: str) -> Sides | None:
    """None for a conflict between two names of one file, which no edit of lines can resolve."""
    stages = trial.conflicts.get(path)
    parents, merged = trial.changed.get(path) or ((made.get(path) or [(stages or {}).get(2, NO_ENTRY)])[0],) * 2
    result = made[path][1] if path in made else parents
    if not stages:
        return Sides(parents, merged, parents, result, is_clean=True)
    if stages.keys() in ({1}, {2}) and not vendor_folder(path):
        return None
    base, ours, theirs = (stages.get(number, NO_ENTRY) for number in (1, 2, 3))
    return Sides(base, theirs, ours, result, is_clean=False)
