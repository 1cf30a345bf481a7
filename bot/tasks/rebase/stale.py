"""The generated files that a rebase leaves to be made again."""

from collections.abc import Iterable

from bot.changes import PathRules
from bot.git.objects import existing
from bot.git.patches import ABSENT, iter_changed_files
from bot.git.run import Git
from bot.project.deps.vendoring import read_manifests, vendor_folder
from bot.tasks.pick.stale import Stale


def find_stale(git: Git, rules: PathRules, old: str, target: str, head: str, conflicted: Iterable[str]) -> Stale:
    """`old` is the branch before the rebase, and `conflicted` the generated files that were left as they stood."""
    changes = dict(iter_changed_files(git, [(target, head), (old, head)]))
    mismatches = read_manifests(git, (file.path for file in changes[target, head]), (target, head)).mismatches
    # A `<drop>` commit may have held a whole vendored tree.
    gone = [file.path for file in changes[old, head] if file.new_mode == ABSENT and rules.is_generated(file.path)]
    folders = {folder for path in gone if (folder := vendor_folder(path))}
    left = existing(git, (f"{head}:{folder}" for folder in folders))
    missing = [path for path in gone if vendor_folder(path) and f"{head}:{vendor_folder(path)}" not in left]
    return Stale(tuple(dict.fromkeys([*conflicted, *missing])), tuple(mismatches))
