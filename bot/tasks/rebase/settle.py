"""Settling the conflicts of a rebase's steps that leave a person nothing to decide. Source is never guessed."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from bot.changes import PathRules
from bot.git.diffs import Entry, changed_entries, changed_paths
from bot.git.patches import FileChange, iter_changed_files
from bot.git.trees import NO_ENTRY, list_entries
from bot.git.trial import Trial
from bot.git.workbench import Workbench
from bot.git.write import write_own_commit
from bot.tasks.pick.generated import GeneratedSettler, merged_by_module
from bot.tasks.pick.state import End, RunState
from bot.tasks.pick.steps import Step
from bot.tasks.validate.comment_budget import folded

_SETTLED = "Commits that did not apply to a file whose final content is known, and were settled towards that"
_REST = "Changes that only merges on the old branch had made, which have a commit of their own"
_YIELDED = "Picks that conflicted with upstream's own form of them, which stays"
_GONE = "Commits that no longer add a generated file, because neither the old branch nor the target has it"


class Settler:
    """Settles a step's conflicts, and notes in the state what it has done."""

    def __init__(self, bench: Workbench, state: RunState) -> None:
        rebase = state.rebase
        assert rebase
        self._bench = bench
        self._state = state
        self._rebase = rebase
        self._rules = PathRules(rebase.generated)
        # A rebase that an earlier release began has no end.
        self._end = rebase.end or End("", "", [], [])
        self._unknown = {*self._end.unknown, *state.by_hand}
        self._generated = GeneratedSettler(bench, self._rules, rebase.stale)
        self._files: dict[str, list[FileChange]] = {}

    def __call__(self, step: Step, later: Sequence[Step], merged: Trial) -> dict[str, Entry]:
        if merged.clean and not self._end.settled:
            return {}
        own, *others = self._read([step, *later])
        ahead = {file.path for files in others for file in files}
        by_old_entry = {f.entries[0]: f.path for f in own}
        paths = {file.path for file in own}
        entries = {}
        for path, stages in merged.conflicts.items():
            # git names the conflict as upstream now names the file.
            source = path if path in paths else by_old_entry.get(stages.get(1, NO_ENTRY), path)
            if self._is_known(path):
                entries[path] = self._on_the_way(path, stages) if source in ahead else self._final(path)
            elif path in step.yields and 2 in stages:
                entries[path] = stages[2]
                self._state.note(_YIELDED, step, f", in {path}")
            elif entry := self._generated.settle(step, path, stages):
                entries[path] = entry
        if settled := list(filter(self._is_known, merged.conflicts)):
            self._end.settled = sorted({*self._end.settled, *settled})
            self._state.note(_SETTLED, step, f": {', '.join(folded(settled))}")
        for_the_last_time = list(filter(self._is_known, paths.intersection(self._end.settled) - ahead))
        added = {file.path for file in own if file.entries[0] == NO_ENTRY and self._rules.is_generated(file.path)}
        if gone := [path for path in for_the_last_time if path in added and self._final(path) == NO_ENTRY]:
            self._state.note(_GONE, step, f": {', '.join(folded(sorted(gone)))}")
        return entries | {path: self._final(path) for path in for_the_last_time}

    def with_the_rest(self, head: str, committer: str) -> str:
        """`head` is the last step's commit. One more follows it if the end has changes that no step has made."""
        if not (rest := self._rest(head)):
            return head
        self._state.notes[_REST] = folded(sorted(rest))
        tree = self._bench.with_entries(head, rest)
        return write_own_commit(self._bench.git, tree, [head], self._rebase.rest_message, committer)

    def _rest(self, tree: str) -> dict[str, Entry]:
        """What the end has, and the steps have not brought about: merges on the old branch made those changes."""
        differing = changed_entries(self._bench.git, tree, self._end.tree) if self._end.tree else {}
        doubted = set(self._end.approximate) - set(self._end.settled)
        return {path: new for path, (_, new) in differing.items() if self._is_known(path) and path not in doubted}

    def _is_known(self, path: str) -> bool:
        return bool(self._end.tree) and path not in self._unknown

    def _on_the_way(self, path: str, stages: Mapping[int, Entry]) -> Entry:
        """A file that upstream has left alone can be just as the commit had it. Any other waits for a later step."""
        if path not in self._changed_upstream:
            return stages.get(3, NO_ENTRY)
        return merged_by_module(self._bench, path, stages) or stages.get(2, NO_ENTRY)

    def _final(self, path: str) -> Entry:
        return self._entries.get(path, NO_ENTRY)

    def _read(self, steps: Sequence[Step]) -> list[list[FileChange]]:
        if spans := [step.commit.span for step in steps if step.commit.sha not in self._files]:
            self._files |= {sha: files for (_, sha), files in iter_changed_files(self._bench.git, spans)}
        return [self._files[step.commit.sha] for step in steps]

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return dict(list_entries(self._bench.git, self._end.tree))

    @cached_property
    def _changed_upstream(self) -> set[str]:
        return set(changed_paths(self._bench.git, self._end.base, self._rebase.target))
