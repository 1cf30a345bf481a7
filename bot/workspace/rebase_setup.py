"""What a rebase needs of upstream, before its first step and after its last."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bot.base.errors import BotError
from bot.changes import PathRules
from bot.deps.vendoring import Mismatch, read_manifests, vendor_folder
from bot.git.clone import Clone
from bot.git.objects import changed_paths, existing, is_ancestor, read_commits, resolve, tree_of
from bot.git.patches import ABSENT, iter_changed_files
from bot.git.run import EMPTY_TREE
from bot.git.workbench import Workbench
from bot.git.write import copy_objects, write_own_commit
from bot.rebase.culprits import culprits
from bot.rebase.model import Audit, Item
from bot.rebase.plan import JOIN_SUBJECT, RebaseStep
from bot.upstream.history import LaterCommit
from bot.validate.model import Report
from bot.workspace.local import Workspace
from bot.workspace.rebase_state import RebaseState


@dataclass(frozen=True)
class Finished:
    report: Report
    # Generated files that no longer follow from the source.
    stale: list[str]
    mismatches: list[Mismatch]


def require_free_name(clone: Clone, name: str) -> None:
    if name.startswith("-") or not clone.git.text("check-ref-format", "--normalize", f"refs/heads/{name}", ok=(0, 1)):
        raise BotError(f"{name!r} cannot be the name of a branch; choose another with --name")
    if resolve(clone.git, f"refs/heads/{name}"):
        raise BotError(f"the branch {name} exists; delete it, or choose another with --name")


def is_routine_in(workspace: Workspace, audit: Audit) -> Callable[[Item], bool]:
    """A routine carry touches only files that are the fork's own, such as its build and owners files."""
    theirs = set(changed_paths(workspace.upstream().git, EMPTY_TREE, audit.onto.sha))
    rules = PathRules(workspace.policy.generated)
    added = {file.path for item in audit.items for file in item.facts.files if file.old_mode == ABSENT}
    own = {path for path in added - theirs if not rules.is_generated(path)}
    return lambda item: all(file.path in own for file in item.facts.files)


def prepare(workspace: Workspace, audit: Audit, steps: list[RebaseStep], name: str, committer: str) -> RebaseState:
    """Brings the target into the clone, and writes the join. No ref changes."""
    clone, old, target = workspace.clone, audit.branch.sha, audit.onto.sha
    with Workbench(clone.git, workspace.upstream().git) as bench:
        copy_objects(bench.git, clone.git, [target], old)
    head = target
    if not is_ancestor(clone.git, old, target):
        head = write_own_commit(clone.git, tree_of(clone.git, target), [target, old], JOIN_SUBJECT, committer)
    return RebaseState(
        name,
        clone.branch,
        clone.commit("HEAD"),
        audit.branch.name,
        old,
        str(audit.onto),
        target,
        head,
        steps,
        len(steps),
        generated=list(workspace.policy.generated),
        regenerated_subject=audit.convention.own("Regenerate after the rebase", "drop"),
    )


def conflict_causes(workspace: Workspace, state: RebaseState, paths: Iterable[str]) -> dict[str, list[LaterCommit]]:
    workspace.settle(state.old)
    upstream = workspace.upstream()
    upstream.open()
    [commit] = read_commits(workspace.clone.git, [state.steps[0].sha]).values()
    return {path: culprits(workspace.clone.git, upstream.history, commit, path, state.target) for path in paths}


def finish(workspace: Workspace, state: RebaseState) -> Finished:
    git, rules = workspace.clone.git, PathRules(state.generated)
    report = workspace.judge(workspace.range(state.old, state.head))
    changes = dict(iter_changed_files(git, [(state.target, state.head), (state.old, state.head)]))
    mismatches = read_manifests(
        git, (file.path for file in changes[state.target, state.head]), (state.target, state.head)
    ).mismatches
    # A `<drop>` commit may have held a whole vendored tree.
    gone = [
        file.path
        for file in changes[state.old, state.head]
        if file.new_mode == ABSENT and rules.is_generated(file.path)
    ]
    folders = {folder for path in gone if (folder := vendor_folder(path))}
    left = existing(git, (f"{state.head}:{folder}" for folder in folders))
    missing = [path for path in gone if vendor_folder(path) and f"{state.head}:{vendor_folder(path)}" not in left]
    return Finished(report, list(dict.fromkeys([*state.stale, *missing])), mismatches)
