"""Holding a whole tree against git's replay of a change, file by file. A rebase is reviewed in this way."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from bot.changes.compare.findings import FileFinding, find, unread
from bot.changes.compare.proof import remainder
from bot.git.diffs import changed_entries
from bot.git.patches import Span
from bot.git.trees import NO_ENTRY
from bot.git.workbench import Workbench
from bot.project.deps.vendoring import is_vendored

_MOST_FILES = 2000
_MOST_VENDORED_FILES = 20


@dataclass(frozen=True)
class Replayed:
    """Each path at which the two differ, or git conflicts, is in one of these."""

    findings: dict[str, FileFinding]
    excused: list[str]
    # The change removes them, the tree that it is replayed on has edited them, and they are gone.
    removed: list[str]


def compare_replay(
    bench: Workbench, change: Span, ours: Span, excuse: Callable[[set[str]], Collection[str]]
) -> Replayed:
    """`ours` runs from the tree that the change is replayed on to the result. `excuse` picks paths not to read."""
    trial = bench.pick(change, ours[0], despite_missing_blobs=True)
    made = changed_entries(bench.git, *ours)
    differing = trial.differing(made)
    excused = differing & set(excuse(differing))
    gone = {path for path, (_, entry) in made.items() if entry == NO_ENTRY}
    removed = {path for path in gone - excused if trial.conflicts.get(path, {}).keys() == {1, 2}}
    paths = sorted(differing - excused - removed)
    source, vendored = ([path for path in paths if is_vendored(path) is kind] for kind in (False, True))
    findings = find(bench, trial, made, [*source[:_MOST_FILES], *vendored[:_MOST_VENDORED_FILES]])
    shown = {path for path, finding in findings.items() if finding.differences and finding.is_whole}
    findings |= {path: unread(path) for path in remainder(bench, trial, ours[1], shown, excused, removed)}
    return Replayed(findings, sorted(excused), sorted(removed))
