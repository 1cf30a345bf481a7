"""The fork's changes before a rebase, held against its changes after, as a pick is held against upstream's change."""

from collections.abc import Iterable

from bot.git.objects import object_ids
from bot.git.patches import ABSENT, NO_BLOB, FileChange, Patch, Span
from bot.git.run import Git
from bot.git.workbench import Workbench
from bot.picks.compare.align import Alignment, align
from bot.picks.compare.differences import Difference, readable
from bot.picks.compare.findings import CherryPick, Finder, Finding, is_set_aside
from bot.picks.compare.order import added_runs, telling
from bot.picks.compare.paths import PathRules
from bot.picks.compare.reading import read_texts, try_cherry_pick

_MOST_FILES = 2000
_REGULAR = "100644"


def interdiff(
    bench: Workbench, before: Patch, after: Patch, old: Span, new: Span, rules: PathRules
) -> dict[str, Finding]:
    """For each source file that differs. `old` and `new` each run from an upstream commit to the fork's."""
    # Of a file that the fork had removed, all that matters is whether it is back.
    removed = {file.path for file in _source(before) if file.new_mode == ABSENT}
    present = object_ids(bench.git, (f"{new[1]}:{path}" for path in removed))
    ours = [file for file in _source(after) if not (file.path in removed and file.new_mode == ABSENT)]
    net = align(Patch(ours), Patch([file for file in _source(before) if file.path not in removed]))
    findings = (
        {} if len(net.proved) == len(ours) == len(net.theirs.files) else _findings(bench, net, old, new, rules, removed)
    )
    for path in sorted(path for path in removed if f"{new[1]}:{path}" in present):
        findings.setdefault(path, Finding()).differences.insert(0, Difference(path, 1, ("-! deleted file",)))
    return findings


def _findings(
    bench: Workbench, net: Alignment, old: Span, new: Span, rules: PathRules, removed: set[str]
) -> dict[str, Finding]:
    if picked := try_cherry_pick(bench, old, new[0]):
        changed = {path: entry for path, entry in picked.changed.items() if path not in removed}
        picked = CherryPick(changed, set(picked.conflicts) - removed)
    wanted = {*picked.changed, *picked.conflicts} if picked else {file.path for file in net.unpaired[1]}
    untouched = sorted(
        path for path in wanted - net.ours.paths if not rules.is_generated(path) and not is_set_aside(path)
    )
    blobs = object_ids(bench.git, (f"{new[0]}:{path}" for path in untouched))
    stand_ins = [_unchanged(path, blobs.get(f"{new[0]}:{path}", NO_BLOB)) for path in untouched]
    net = align(Patch([*net.ours.files, *stand_ins]), net.theirs)
    if picked:
        net.accept_replay(picked.differing(net.ours))
    files = [file for file in net.ours.files if file.path not in net.proved]
    finder, read = Finder(net, picked), files[:_MOST_FILES]
    findings = finder.find(read, read_texts(bench.git, (blob for file in read for blob in finder.blobs_for(file))))
    return findings | {file.path: Finding.unread(file.path) for file in files[_MOST_FILES:]}


def lost_patches(git: Git, patches: Iterable[FileChange], before: str, result: str) -> dict[str, Finding]:
    """For edits to generated files that the old branch still had: what the result lacks of them."""
    files = [file for file in patches if file.new_mode != ABSENT]
    ids = object_ids(git, (f"{commit}:{file.path}" for commit in (before, result) for file in files))
    texts = read_texts(git, [*ids.values(), *(blob for file in files for blob in (file.old_blob, file.new_blob))])
    findings: dict[str, Finding] = {}
    for file in files:
        old, new = (ids.get(f"{commit}:{file.path}", NO_BLOB) for commit in (before, result))
        if old == new or not all(blob in texts for blob in (old, new, file.old_blob, file.new_blob)):
            continue
        if file.old_mode == ABSENT and new != NO_BLOB:  # a tool has since vendored it, at whatever version
            continue
        base, patched = texts[file.old_blob], texts[file.new_blob]
        added = {line for run in added_runs(base, patched) for line in run}
        removed = {line for run in added_runs(patched, base) for line in run}
        had, has = set(telling(texts[old])), set(telling(texts[new]))
        if (added & had) - has or (removed & has) - had:
            stand_in = _unchanged(file.path, new)
            net = align(Patch([stand_in]), Patch([file]))
            findings |= Finder(net, None).find([stand_in], texts)
    return findings


def renamed_lines(git: Git, patch: Patch) -> set[tuple[str, str]]:
    """The lines of files that git takes for renamed. A file of the fork's own may merely resemble one it removed."""
    files = [file for file in _source(patch) if file.old_path != file.path and not file.opaque][:_MOST_FILES]
    texts = read_texts(git, (file.new_blob for file in files))
    lines = ((file.path, line) for file in files for line in texts.get(file.new_blob, ()))
    return {(path, readable(f"+{line}".removesuffix("\n"))) for path, line in lines}


def _source(patch: Patch) -> list[FileChange]:
    return [file for file in patch.files if not file.generated]


def _unchanged(path: str, blob: str) -> FileChange:
    """A file that the fork's old changes would touch, and its new ones leave as the target has it."""
    return FileChange(path, path, _REGULAR, _REGULAR, blob, blob)
