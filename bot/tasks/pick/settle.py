"""Settling the conflicts of a pick that leave a person nothing to decide: in notes, manifests and generated files."""

from collections.abc import Callable, Collection, Sequence

from bot.base.linediff import split_lines
from bot.changes import PathRules, with_own_entries
from bot.git.diffs import Entry, changed_paths
from bot.git.trees import NO_ENTRY
from bot.git.trial import Stages, Trial, is_absent
from bot.git.workbench import Workbench
from bot.tasks.pick.generated import GeneratedSettler
from bot.tasks.pick.steps import Step

OWN_ENTRY = "A conflict in the notes was settled with only the pick's own entry; check its place"
NO_SUCH_NOTES = "The pick's note was left out, since the branch lacks that file"
BY_VERSION = "A conflict in a manifest was settled by taking the higher version of each module"

# From some paths, to those that a clone's own merge driver settles once the pick is applied to its files.
WithDriver = Callable[[Sequence[str]], Collection[str]]


class PickSettler:
    def __init__(
        self,
        bench: Workbench,
        rules: PathRules,
        report: Callable[[str, Step, str], None] = lambda *_: None,
        with_driver: WithDriver | None = None,
        stale: list[str] | None = None,
    ) -> None:
        """`report` gets what was done, at which step and to which path. `stale` gets the files to generate again."""
        self._bench = bench
        self._rules = rules
        self._report = report
        self._with_driver = with_driver
        self._generated = GeneratedSettler(bench, rules, [] if stale is None else stale, is_pick=True)

    def __call__(self, step: Step, later: Sequence[Step], merged: Trial) -> dict[str, Entry]:
        settled = {}
        edited = [path for path, stages in merged.conflicts.items() if len(stages) == 3]
        left_to_git = self._with_driver(edited) if edited and self._with_driver else ()
        for path, stages in merged.conflicts.items():
            if path in left_to_git:
                continue
            if entry := self._generated.settle(step, path, stages):
                settled[path] = entry
                if not self._rules.is_generated(path):
                    self._report(BY_VERSION, step, path)
            elif self._rules.is_note(path) and (entry := self._note(step, stages)):
                settled[path] = entry
                self._report(NO_SUCH_NOTES if entry == NO_ENTRY else OWN_ENTRY, step, path)
        return settled

    def _note(self, step: Step, stages: Stages) -> Entry | None:
        """Every branch keeps its changelog in its own way."""
        if is_absent(stages):
            paths = changed_paths(self._bench.git, *(step.whole or step.commit.span))
            return None if all(map(self._rules.is_note, paths)) else NO_ENTRY
        if (merged := self._bench.merge_blobs(stages)) is None:
            return None
        text = "".join(with_own_entries(split_lines(merged)))
        return stages[2][0], self._bench.write_blob(text.encode(errors="surrogateescape"))
