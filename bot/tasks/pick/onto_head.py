"""Picking onto the branch that a clone has checked out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from bot.base.references import PullReference
from bot.changes import Locator
from bot.git.checkout import Checkout
from bot.git.clone import Clone
from bot.git.diffs import changed_paths
from bot.git.objects import commits_between
from bot.git.run import Git
from bot.git.workbench import Workbench
from bot.git.write import copy_objects, write_commit
from bot.project.deps.vendoring import Mismatch, read_manifests
from bot.project.project import Project
from bot.project.upstream.history import LaterCommit
from bot.tasks.pick.naming import changes_named
from bot.tasks.pick.picker import Picker, Skipped
from bot.tasks.pick.prerequisites import Prerequisites
from bot.tasks.pick.run import Run
from bot.tasks.pick.state import PlannedStep, RunState
from bot.tasks.pick.steps import Step
from bot.tasks.pick.wanted import FollowUps, Wanted


@dataclass(frozen=True)
class PickPlan:
    state: RunState
    skipped: dict[Wanted, Skipped]
    follow_ups: dict[Wanted, FollowUps]
    prerequisites: Prerequisites
    settled_notes: list[tuple[str, str]]
    rewritten_by: list[LaterCommit]

    def carry_out(self, clone: Clone, files: Checkout, tell: Callable[[str], None]) -> RunState:
        run = Run(clone, files, self.state, tell)
        if self.state.steps:
            run.start()
        return run.state


def plan_picks(
    project: Project, references: Iterable[PullReference | str], files: Checkout, *, signoff: bool = False
) -> PickPlan:
    """Everything is looked up and tried in a scratch repository. The clone only gets objects."""
    start = project.clone.commit("HEAD")
    words = list(references)
    committer = files.committer()
    project.settle(start)
    project.clone.warn_if_behind(project.clone.branch, project.upstream_remotes)
    wanted = project.repairing(lambda: changes_named(project, words))
    main = project.upstream()
    with Workbench(project.clone.git, main.git, *(each.upstream.git for each in wanted)) as bench:
        picker = Picker(
            Locator(bench, main, project.policy), start, committer, signoff=signoff, with_driver=files.with_merge_driver
        )
        skipped = {each: why for each in wanted if (why := picker.pick(each))}
        follow_ups = {each: picker.follow_ups(each, wanted) for each in wanted}
        stand_ins = [stand_in(bench, step, picker.head) for step in picker.pending]
        state = state_of_picks(project.clone, bench, start, picker.head, stand_ins)
        state.note_patterns = list(project.policy.notes)
        return PickPlan(state, skipped, follow_ups, picker.prerequisites(), picker.settled_notes, picker.rewritten_by)


def stand_in(bench: Workbench, step: Step, head: str) -> str:
    """A commit that needs nothing of upstream, and gets the right subject even from plain `git cherry-pick`."""
    # On top of the branch, so that only what differs from it is copied into the clone.
    parent = bench.commit(step.commit.parent, head)
    return write_commit(bench.git, step.commit.tree, parent, step.message, step.author_source)


def state_of_picks(clone: Clone, bench: Workbench, start: str, head: str, stand_ins: Sequence[str]) -> RunState:
    """The commits up to `head` are steps too, since an interruption may leave them to be made on another commit."""
    commits = commits_between(bench.git, start, head)
    commits += [commit for sha in stand_ins for commit in commits_between(bench.git, f"{sha}^", sha)]
    if commits:
        copy_objects(bench.git, clone.git, [head, *stand_ins], start)
    steps = [PlannedStep(commit.sha, commit.exact_message) for commit in commits]
    return RunState("pick", clone.branch, clone.branch, start, start, steps, len(steps))


def stale_modules(git: Git, start: str, head: str) -> list[Mismatch]:
    """Upstream may not vendor what the fork does, so a pick can leave the old code there."""
    return read_manifests(git, changed_paths(git, start, head), (start, head)).mismatches
