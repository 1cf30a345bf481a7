"""Settling conflicts in files that no person writes: manifests are merged by version, and the rest is made again."""

from collections.abc import Sequence
from functools import partial

from bot.base.linediff import split_lines
from bot.changes import PathRules, read_texts, with_edits
from bot.git.diffs import Entry
from bot.git.trees import NO_ENTRY
from bot.git.trial import Stages, Trial
from bot.git.workbench import Workbench
from bot.project.deps.manifests import kind_of
from bot.project.deps.merge import merge_manifest
from bot.project.deps.vendoring import is_vendored
from bot.tasks.pick.steps import Step


class GeneratedSettler:
    def __init__(self, bench: Workbench, rules: PathRules, stale: list[str], *, is_pick: bool = False) -> None:
        """It adds to `stale` each file that it leaves as the branch has it, and that must be generated again."""
        self._bench = bench
        self._rules = rules
        self._stale = stale
        self._is_pick = is_pick

    def __call__(self, step: Step, later: Sequence[Step], merged: Trial) -> dict[str, Entry]:
        return {path: entry for path, stages in merged.conflicts.items() if (entry := self.settle(step, path, stages))}

    def settle(self, step: Step, path: str, stages: Stages) -> Entry | None:
        is_the_point = step.is_all_generated or (step.patches_vendor and is_vendored(path))
        if self._rules.is_generated(path) and not is_the_point:
            self._stale.append(path)
            return stages.get(2, NO_ENTRY)
        return merged_by_module(self._bench, path, stages, is_pick=self._is_pick)


def merged_by_module(bench: Workbench, path: str, stages: Stages, *, is_pick: bool = False) -> Entry | None:
    if not kind_of(path) or len(stages) < 3:
        return None
    texts = read_texts(bench.git, (blob for _, blob in stages.values()))
    sides = ["".join(texts.get(stages[stage][1]) or ()) for stage in (1, 2, 3)]
    text = merge_manifest(path, sides, partial(_merge_text, bench), is_pick=is_pick) if all(sides) else None
    return (stages[2][0], bench.write_blob(text.encode(errors="surrogateescape"))) if text else None


def _merge_text(bench: Workbench, sides: Sequence[str]) -> str | None:
    merged = bench.merge_texts([text.encode(errors="surrogateescape") for text in sides])
    return "".join(with_edits(split_lines(merged))) if merged else None
