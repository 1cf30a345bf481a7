"""Committing a pick with its conflicts in it, for a draft pull request."""

from collections.abc import Sequence
from dataclasses import replace

from bot.changes import PathRules, files_with_markers
from bot.git.objects import read_commits
from bot.git.trees import NO_ENTRY
from bot.git.trial import Trial, is_absent
from bot.git.workbench import Workbench
from bot.tasks.pick.executor import Executor
from bot.tasks.pick.settle import PickSettler
from bot.tasks.pick.steps import Step

CONFLICTS_FILE = "UNRESOLVED_CONFLICTS"


def commit_with_conflicts(
    bench: Workbench, rules: PathRules, steps: Sequence[Step], onto: str, committer: str | None
) -> str:
    """Returns the last commit. Conflict markers make a commit invalid, so the result cannot pass as it is."""
    executor = Executor(bench, onto, PickSettler(bench, rules))
    executor.apply_despite_conflicts(steps, lambda merged: with_markers(bench, executor.tree, merged))
    return executor.write(committer)


def with_markers(bench: Workbench, before: str, merged: Trial) -> str:
    """git leaves no markers in a binary file, or in one that a side has removed. A file of ours stands in for those."""
    if absent := {path: NO_ENTRY for path, stages in merged.conflicts.items() if is_absent(stages)}:
        merged = replace(merged, tree=bench.with_entries(merged.tree, absent))
    sha = bench.commit(merged.tree, bench.commit(before))
    marked = files_with_markers(bench.git, list(read_commits(bench.git, [sha]).values()))[sha]
    if marked and set(marked) >= set(merged.conflicts):
        return merged.tree
    paths = "".join(f"{path!a}\n" for path in merged.conflicts if path not in marked)
    text = f"<<<<<<< These files conflict, and git could not mark where\n{paths}=======\n>>>>>>> end\n"
    return bench.with_entries(merged.tree, {CONFLICTS_FILE: ("100644", bench.write_blob(text.encode()))})
