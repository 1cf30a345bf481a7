"""Picking onto the branch that a clone has checked out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from bot.backport.picker import Picker, steps_of
from bot.backport.prerequisites import Part, Prerequisites, find_prerequisites
from bot.base.errors import BotError
from bot.base.references import PullReference
from bot.branches.spread import has_by_content
from bot.changes import Locator
from bot.deps.vendoring import read_manifests
from bot.git.clone import Clone
from bot.git.objects import changed_paths
from bot.git.rewrite import require_no_operation_under_way
from bot.git.run import Git
from bot.git.sequence import Progress, Sequence, stand_in
from bot.git.workbench import Workbench
from bot.git.worktree import WorkTree
from bot.messages.content import stale_vendor
from bot.messages.picking import follow_up_warnings, name_of
from bot.messages.text import Plain, listed, printable, sentence
from bot.workspace.local import Workspace
from bot.workspace.naming import changes_named


@dataclass(frozen=True)
class Begun:
    progress: Progress
    # Sentences about pull requests that the branch already has.
    already_there: tuple[str, ...]
    warnings: tuple[str, ...]
    prerequisites: Prerequisites = field(default_factory=Prerequisites)


def require_clean(clone: Clone, files: WorkTree) -> None:
    require_no_operation_under_way(clone.git)
    if changed := files.changed():
        raise BotError(f"there are uncommitted changes in {listed(map(printable, changed))}; commit or stash them")


def begin_picks(
    workspace: Workspace, sequence: Sequence, references: Iterable[PullReference | str], committer: str
) -> Begun:
    """Everything is looked up and tried in a scratch repository before the clone is touched."""
    start, words = workspace.clone.commit("HEAD"), list(references)
    workspace.settle(start)
    wanted = workspace.repairing(lambda: changes_named(workspace, words))
    main = workspace.upstream()
    already_there, warnings, parts = [], [], []
    with Workbench(workspace.clone.git, main.git, *(each.upstream.git for each in wanted)) as bench:
        picker, locator = (
            Picker(bench, main, workspace.policy, start, committer),
            Locator(bench, main, workspace.policy),
        )
        for each in wanted:
            if picker.pick(each, partial(has_by_content, locator, each, start)):
                parts.append(Part((each.reference,), tuple(steps_of(bench, each, locator.convention))))
            else:
                earlier = picker.citing(each)
                where = f", as {earlier[-1].sha[:10]}" if earlier else ""
                already_there.append(f"{sentence(name_of(each, Plain()))} is already there{where}.")
            warnings += follow_up_warnings(each, picker.follow_ups(each, wanted), Plain())
        first = find_prerequisites(bench, main, locator.convention, parts, start) if picker.pending else Prerequisites()
        stand_ins = [stand_in(bench, s.commit, s.message, s.author_source, picker.head) for s in picker.pending]
        progress = sequence.begin(bench, start, picker.head, stand_ins)
    return Begun(progress, tuple(already_there), tuple(warnings), first)


def vendoring_warnings(git: Git, start: str, head: str) -> list[str]:
    """Upstream may not vendor what the fork does, so a pick can leave the old code there."""
    mismatches = read_manifests(git, changed_paths(git, start, head), (start, head)).mismatches
    return [f"{stale_vendor(mismatches, Plain())}: git add --all && git commit --amend --no-edit"] if mismatches else []
