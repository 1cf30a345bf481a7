"""Working out where a rebase is going, before its first step."""

from collections.abc import Collection, Mapping

from bot.changes import PathRules
from bot.git.diffs import Entry
from bot.git.objects import Commit
from bot.git.patches import Span
from bot.git.replay import Replay
from bot.git.run import EMPTY_TREE
from bot.git.trees import NO_ENTRY, files_among
from bot.git.workbench import Workbench
from bot.tasks.pick.generated import merged_by_module
from bot.tasks.pick.state import End
from bot.tasks.rebase.model import Audit, Item

_TARGET_HAS_IT = ("same-content", "released", "twin", "passed")


def find_end(bench: Workbench, audit: Audit, kept: Collection[str], rules: PathRules) -> End:
    """The old branch without the commits that are left out is merged onto the target, all at once."""
    left_out = [item for item in audit.items if item.commit.sha not in kept and not item.commit.is_merge]
    touched = {file.path for item in left_out for file in item.facts.files}
    generated = set(filter(rules.is_generated, touched))
    wanted = Replay(bench, audit.branch.sha)
    recent = _made_after(bench, audit.base, audit.branch.sha)
    with_source = (i for i in reversed(left_out) if not all(rules.is_generated(f.path) for f in i.facts.files))
    unwanted = [item.commit for item in with_source if _must_be_taken_out(item, kept, item.commit.sha in recent)]
    for commit in unwanted:
        _take_out(bench, wanted, _revert_of(bench, commit), rules)
    merged = Replay(bench, audit.onto.sha).attempt((audit.base, bench.commit(wanted.tree, audit.base)))
    settled = {
        path: entry for path, each in merged.conflicts.items() if (entry := _without_a_person(bench, path, each))
    }
    gone = _absent_from(bench, generated, audit.branch.sha, audit.onto.sha)
    settled |= dict.fromkeys(gone, NO_ENTRY)
    tree = bench.with_entries(merged.tree, settled) if settled else merged.tree
    unknown = merged.conflicts.keys() - settled.keys() | generated - gone
    return End(tree, audit.base, sorted(unknown), sorted(touched - generated), sorted(gone))


def _absent_from(bench: Workbench, paths: set[str], *trees: str) -> set[str]:
    """When a bump is left out, the carry before it must not bring back the vendored files that the bump removed."""
    return paths.difference(*(files_among(bench.git, tree, paths) for tree in trees))


def _without_a_person(bench: Workbench, path: str, stages: Mapping[int, Entry]) -> Entry | None:
    """A file that the fork removes stays removed. The review lists it."""
    return NO_ENTRY if stages.keys() == {1, 2} else merged_by_module(bench, path, stages)


def _must_be_taken_out(item: Item, kept: Collection[str], is_after_the_base: bool) -> bool:
    facts = item.facts
    match item.basis:
        # A commit and its revert cancel out, unless one of them is kept.
        case "undone":
            return bool(facts.undone_by and facts.undone_by.commit.sha in kept)
        case "undoes":
            return any(commit.sha in kept for commit in facts.undoes)
        case "undoes-rebase":
            return False  # the old base is the one from before that rebase
        case basis:
            # A fork that merges upstream may have got the same lines from there since, and those stay.
            return basis not in _TARGET_HAS_IT or is_after_the_base


def _made_after(bench: Workbench, base: str, head: str) -> set[str]:
    """The commits of the branch that descend from the base."""
    limits = () if base == EMPTY_TREE else ("--ancestry-path", f"^{base}")
    return set(bench.git.text("rev-list", *limits, head).split())


def _revert_of(bench: Workbench, commit: Commit) -> Span:
    return commit.sha, bench.commit(commit.parent, commit.sha)


def _take_out(bench: Workbench, replay: Replay, revert: Span, rules: PathRules) -> None:
    """Where a later commit has built on the reverted lines, that commit's lines stay."""
    merged = replay.attempt(revert)
    entries = {path: stages.get(2, NO_ENTRY) for path, stages in merged.conflicts.items()}
    for path, stages in merged.conflicts.items():
        if not rules.is_generated(path) and (data := bench.merge_blobs(stages, "--ours")) is not None:
            entries[path] = stages[2][0], bench.write_blob(data)
    replay.tree = bench.with_entries(merged.tree, entries) if entries else merged.tree
