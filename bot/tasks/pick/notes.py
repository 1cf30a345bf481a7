"""Settling a pick's conflicts in changelogs and release notes, which every branch keeps in its own way."""

from collections.abc import Callable, Collection, Mapping, Sequence

from bot.base.linediff import split_lines
from bot.changes import PathRules, with_own_entries
from bot.git.diffs import Entry, changed_paths
from bot.git.trees import NO_ENTRY
from bot.git.trial import Trial
from bot.git.workbench import MARKER_SIZE, Workbench
from bot.tasks.pick.steps import Step

OWN_ENTRY = "A conflict in the notes was settled with only the pick's own entry; check its place"
NO_SUCH_NOTES = "The pick's note was left out, since the branch lacks that file"

# From some paths, to those that a clone's own merge driver settles once the pick is applied to its files.
WithDriver = Callable[[Sequence[str]], Collection[str]]


class NoteSettler:
    def __init__(
        self,
        bench: Workbench,
        rules: PathRules,
        report: Callable[[str, Step, str], None],
        with_driver: WithDriver | None = None,
    ) -> None:
        """`report` gets what was done, at which step and to which path."""
        self._bench = bench
        self._rules = rules
        self._report = report
        self._with_driver = with_driver

    def __call__(self, step: Step, later: Sequence[Step], merged: Trial) -> dict[str, Entry]:
        settled = {}
        notes = list(filter(self._rules.is_note, merged.conflicts))
        edited = [path for path in notes if len(merged.conflicts[path]) == 3]
        left_to_git = self._with_driver(edited) if edited and self._with_driver else ()
        for path in notes:
            if path not in left_to_git and (entry := self._settled(step, merged.conflicts[path])):
                settled[path] = entry
                self._report(NO_SUCH_NOTES if entry == NO_ENTRY else OWN_ENTRY, step, path)
        return settled

    def _settled(self, step: Step, stages: Mapping[int, Entry]) -> Entry | None:
        if stages.keys() == {1, 3}:
            paths = changed_paths(self._bench.git, *(step.whole or step.commit.span))
            return None if all(map(self._rules.is_note, paths)) else NO_ENTRY
        if (merged := self._bench.merge_blobs(stages, "--diff3", f"--marker-size={MARKER_SIZE}")) is None:
            return None
        text = "".join(with_own_entries(split_lines(merged)))
        return stages[2][0], self._bench.write_blob(text.encode(errors="surrogateescape"))
