"""What a rebase in a clone needs of upstream, before its first step and after its last."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count

from bot.base.errors import BadArgument
from bot.changes import PathRules
from bot.git.clone import Clone
from bot.git.diffs import changed_paths
from bot.git.objects import read_commits, resolve
from bot.git.patches import ABSENT
from bot.git.run import EMPTY_TREE
from bot.git.workbench import Workbench
from bot.git.write import copy_objects, signed_if_wanted
from bot.project.project import Project
from bot.project.upstream.history import LaterCommit
from bot.tasks.pick.state import PlannedStep, RebaseDetails, RunState
from bot.tasks.rebase.assemble import assemble
from bot.tasks.rebase.culprits import culprits
from bot.tasks.rebase.model import Audit, Item


def require_free_name(clone: Clone, name: str) -> None:
    if name.startswith("-") or not clone.git.text("check-ref-format", "--normalize", f"refs/heads/{name}", ok=(0, 1)):
        raise BadArgument(f"{name!r} cannot be the name of a branch; choose another with --name")
    if resolve(clone.git, f"refs/heads/{name}"):
        others = (f"{name}-{n}" for n in count(2))
        free = next(other for other in others if not resolve(clone.git, f"refs/heads/{other}"))
        raise BadArgument(f"the branch {name} exists; delete it, or choose another with --name", add=("--name", free))


def is_routine_in(project: Project, audit: Audit) -> Callable[[Item], bool]:
    """A routine carry touches only files that are the fork's own, such as its build and owners files."""
    theirs = set(changed_paths(project.upstream().git, EMPTY_TREE, audit.onto.sha))
    rules = PathRules(project.policy.generated)
    added = {file.path for item in audit.items for file in item.facts.files if file.old_mode == ABSENT}
    own = {path for path in added - theirs if not rules.is_generated(path)}
    return lambda item: all(file.path in own for file in item.facts.files)


def prepare(
    project: Project, audit: Audit, steps: list[PlannedStep], name: str, committer: str, *, signoff: bool
) -> RunState:
    """Brings the target and the join into the clone. No ref changes."""
    clone = project.clone
    old = audit.branch.sha
    target = audit.onto.sha
    with Workbench(clone.git, project.upstream().git) as bench:
        state = assemble(bench, project.policy, audit, steps, committer, signoff=signoff)
        assert state.rebase
        assert state.rebase.end
        copy_objects(bench.git, clone.git, [state.head, bench.commit(state.rebase.end.tree, target)], old)
    head = signed_if_wanted(clone.git, state.head, target, old)
    return replace(state, branch=name, came_from=clone.branch, start=clone.commit("HEAD"), head=head)


def conflict_causes(
    project: Project, rebase: RebaseDetails, sha: str, paths: Iterable[str]
) -> dict[str, list[LaterCommit]]:
    project.settle(rebase.old)
    upstream = project.upstream()
    upstream.open()
    [commit] = read_commits(project.clone.git, [sha]).values()
    return {path: culprits(project.clone.git, upstream.history, commit, path, rebase.target) for path in paths}
