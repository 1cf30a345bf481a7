"""Reading from git what the study of one pick needs, and no more."""

import logging
from collections.abc import Callable, Iterable

from bot.base.linediff import split_lines
from bot.git.objects import iter_blobs, object_ids
from bot.git.patches import MEGABYTE, NO_BLOB, SYMLINK, FileChange, Patch, Span
from bot.git.replay import Replay
from bot.git.run import Git, GitError
from bot.git.trees import changed_entries
from bot.git.workbench import Workbench
from bot.picks.compare.align import Alignment
from bot.picks.compare.bumps import compare_bumps
from bot.picks.compare.classify import Study
from bot.picks.compare.dependencies import manifest_kind
from bot.picks.compare.differences import Difference
from bot.picks.compare.findings import CherryPick, Finder, Finding, Texts, is_set_aside
from bot.picks.compare.generated import excused, is_upstreams_file, only_leaves
from bot.picks.compare.manifests import Manifests, is_vendored, local_folder, manifest_paths
from bot.picks.compare.order import misplaced
from bot.picks.compare.paths import PathRules, is_lock_file

log = logging.getLogger(__name__)

# Past these limits a file's difference is not shown, and so needs approval.
MOST_FILES = 300
_MOST_BYTES = 64 * MEGABYTE
# Excused files are shown if that is no great matter.
_MOST_EXCUSED_FILES, _MOST_EXCUSED_LINES = 20, 200


class StudyReader:
    def __init__(self, bench: Workbench, fork: Git, upstream: Git, rules: PathRules) -> None:
        self._bench, self._fork, self._upstream, self._rules = bench, fork, upstream, rules

    def study(
        self, net: Alignment, ours: Span, theirs: Span, titles: Callable[[], tuple[str, str]], *, trial: bool
    ) -> Study:
        """An exact pick is proved by its blobs, without any further process."""
        study = Study(net, left_out=[file.path for file in net.unpaired[1]])
        picked = try_cherry_pick(self._bench, theirs, ours[0]) if trial and not study.is_identical else None
        if picked:
            net.accept_replay(picked.differing(net.ours))
        study.manifests = read_manifests(self._fork, net.ours, ours)
        if study.manifests.changes:
            upstreams = read_manifests(self._upstream, net.theirs, theirs).changes
            study.bump = compare_bumps(study.manifests.changes, upstreams, *titles())
        # Where a generated file conflicts, to take upstream's is to take upstream's change.
        conflicting = (file for file in net.ours.files if not (picked and picked.cleanly_changes(file.path)))
        net.proved |= {file.path for file in conflicting if is_upstreams_file(file, net)}
        net.proved |= self._local_copies(net, study.manifests, ours[1])
        study.excused = excused(net, study.manifests, study.bump, self._rules)
        self._find(study, picked)
        return study

    def _find(self, study: Study, picked: CherryPick | None) -> None:
        net = study.net
        unproved = [file for file in net.ours.files if file.path not in net.proved]
        optional = [file for file in unproved if file.path in study.excused and _is_worth_showing(file, picked)]
        required: list[FileChange] = []
        for file in sorted((f for f in unproved if f.path not in study.excused), key=lambda file: file.generated):
            if only_leaves(file, study.manifests):
                study.findings[file.path] = Finding([Difference(file.old_path, 1, ("+! deleted file",))])
            elif len(required) < MOST_FILES:
                required.append(file)
            else:
                study.findings[file.path] = Finding.unread(file.path)
        files, finder = [*required, *optional[:_MOST_EXCUSED_FILES]], Finder(net, picked)
        study.findings |= finder.find(
            files, read_texts(self._bench.git, (blob for file in files for blob in finder.blobs_for(file)))
        )
        study.left_out = _left_out(study, picked)
        unused = [f for f in net.unpaired[1] if picked and picked.cleanly_changes(f.path) and not f.generated]
        source = [file.path for file in required if not manifest_kind(file.path) and not _is_other_code(file, net)]
        study.misplaced = misplaced({path: study.findings[path].moves for path in source}, unused)

    def _local_copies(self, net: Alignment, manifests: Manifests, head: str) -> set[str]:
        """Vendored copies of modules in the same repository, which equal their originals."""
        originals = {}
        for file in net.ours.files:
            owner = manifests.owner(file.path) if file.generated and file.path not in net.proved else None
            pin = manifests.pin(*owner) if owner else None
            if owner and pin and (folder := local_folder(owner[0].removesuffix("go.mod"), pin)) is not None:
                originals[file.path] = f"{head}:{folder}{file.path.partition(f'vendor/{owner[1]}/')[2]}"
        blobs = object_ids(self._fork, originals.values())
        return {
            file.path
            for file in net.ours.files
            if file.path in originals
            and file.new_mode != SYMLINK
            and blobs.get(originals[file.path], NO_BLOB) == file.new_blob
        }


def try_cherry_pick(bench: Workbench, change: Span, onto: str) -> CherryPick | None:
    try:
        merged = Replay(bench, onto).attempt_as_able(change)
        return CherryPick(changed_entries(bench.git, onto, merged.tree), frozenset(merged.conflicts))
    except GitError as error:
        if bench.git.complete:
            raise
        log.debug("no trial cherry-pick: %s", error)
        return None


def read_texts(git: Git, blobs: Iterable[str]) -> Texts:
    texts: dict[str, list[str]] = {NO_BLOB: []}
    wanted, room = [blob for blob in blobs if blob != NO_BLOB], _MOST_BYTES
    for blob, data in iter_blobs(git, wanted) if wanted else ():
        room -= len(data)
        if room >= 0:
            texts[blob] = split_lines(data)
    return texts


def read_manifests(git: Git, patch: Patch, span: Span) -> Manifests:
    paths = manifest_paths(patch)
    found = dict(iter_blobs(git, (f"{commit}:{path}" for commit in span for path in paths)))
    before, after = (
        {path: split_lines(found[f"{commit}:{path}"]) for path in paths if f"{commit}:{path}" in found}
        for commit in span
    )
    return Manifests(before, after)


def _is_worth_showing(file: FileChange, picked: CherryPick | None) -> bool:
    """Lock files and other versions of a module say nothing that the table of modules does not."""
    is_small = not file.opaque and sum(hunk.size for hunk in file.hunks) <= _MOST_EXCUSED_LINES
    if picked and picked.cleanly_changes(file.path):
        return not file.opaque
    return is_small and not is_vendored(file.path) and not is_lock_file(file.path)


def _is_other_code(file: FileChange, net: Alignment) -> bool:
    """A vendored file, unless it is the fork's copy of upstream's own source."""
    return is_vendored(file.path) and (file.path not in net.pairs or net.pairs[file.path].generated)


def _left_out(study: Study, picked: CherryPick | None) -> list[str]:
    taken = study.net.ours.paths | {other.path for other in study.net.pairs.values()}
    taken.update(path for finding in study.findings.values() for path in finding.sources)
    wanted = [*picked.changed, *picked.conflicts] if picked else study.left_out
    return sorted({path for path in wanted if path not in taken and not is_set_aside(path)})
