"""The generated files that a rebase leaves to be made again."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.changes import PathRules
from bot.git.diffs import changed_paths
from bot.git.objects import existing
from bot.git.patches import ABSENT, iter_changed_files
from bot.git.run import EMPTY_TREE, Git
from bot.project.deps.vendoring import Mismatch, read_manifests, vendor_folder


@dataclass(frozen=True)
class Stale:
    # Generated files that conflicted, or are missing.
    paths: tuple[str, ...] = ()
    # Vendored modules that are not at the version which the manifest names.
    mismatches: tuple[Mismatch, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.paths or self.mismatches)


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


def generated_roots(git: Git, rules: PathRules, commit: str) -> set[str]:
    """The commit's generated files, with each vendored tree as its folder. They are staged even if ignored."""
    return {vendor_folder(path) or path for path in filter(rules.is_generated, changed_paths(git, EMPTY_TREE, commit))}
