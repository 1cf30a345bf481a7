"""Settling conflicts in files that no person writes: manifests are merged by version, and the rest is made again."""

from collections.abc import Mapping, Sequence

from bot.changes import PathRules, read_texts
from bot.git.diffs import Entry
from bot.git.trees import NO_ENTRY
from bot.git.trial import Stages, Trial
from bot.git.workbench import Workbench
from bot.project.deps.merge import merge_go_mod
from bot.project.deps.vendoring import is_vendored
from bot.tasks.pick.steps import Step


class GeneratedSettler:
    def __init__(self, bench: Workbench, rules: PathRules, stale: list[str]) -> None:
        """It adds to `stale` each file that it leaves as the branch has it, and that must be generated again."""
        self._bench = bench
        self._rules = rules
        self._stale = stale

    def __call__(self, step: Step, later: Sequence[Step], merged: Trial) -> dict[str, Entry]:
        return {path: entry for path, stages in merged.conflicts.items() if (entry := self.settle(step, path, stages))}

    def settle(self, step: Step, path: str, stages: Stages) -> Entry | None:
        if self._rules.is_generated(path) and not (step.patches_vendor and is_vendored(path)):
            self._stale.append(path)
            return stages.get(2, NO_ENTRY)
        return merged_by_module(self._bench, path, stages)


def merged_by_module(bench: Workbench, path: str, stages: Mapping[int, Entry]) -> Entry | None:
    if path.rpartition("/")[2] not in ("go.mod", "go.work") or len(stages) < 3:
        return None
    texts = read_texts(bench.git, (blob for _, blob in stages.values()))
    if not (lines := merge_go_mod(*(texts.get(stages[stage][1]) or () for stage in (1, 2, 3)))):
        return None
    return stages[2][0], bench.write_blob("".join(lines).encode(errors="surrogateescape"))
