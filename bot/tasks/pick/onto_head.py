"""Picking onto the branch that a clone has checked out."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.base.references import PullReference
from bot.changes import Locator
from bot.git.checkout import Checkout
from bot.git.clone import Clone
from bot.git.objects import commits_between
from bot.git.workbench import Workbench
from bot.git.write import copy_objects, write_commit
from bot.project.project import Project
from bot.project.upstream.history import LaterCommit
from bot.tasks.pick.naming import changes_named
from bot.tasks.pick.picker import Picker, Skipped
from bot.tasks.pick.prerequisites import Prerequisites
from bot.tasks.pick.state import PickDetails, PlannedStep, RunState
from bot.tasks.pick.steps import Step
from bot.tasks.pick.wanted import FollowUps, Wanted


@dataclass(frozen=True)
class PickPlan:
    state: RunState
    skipped: dict[Wanted, Skipped]
    follow_ups: dict[Wanted, FollowUps]
    prerequisites: Prerequisites
    remarks: list[tuple[str, str]]
    rewritten_by: list[LaterCommit]
    lacked_causes: dict[Wanted, list[Wanted]]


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
        state = _state_of(project.clone, bench, start, picker)
        state.note_patterns = list(project.policy.notes)
        state.pick = PickDetails(list(project.policy.generated), picker.conflicted)
        first = picker.prerequisites()
        return PickPlan(state, skipped, follow_ups, first, picker.remarks, picker.rewritten_by, picker.lacked_causes)


def _state_of(clone: Clone, bench: Workbench, start: str, picker: Picker) -> RunState:
    """The commits that are made are steps too, since a command or an interruption may move what they go on."""
    made = commits_between(bench.git, start, picker.head)
    steps = [PlannedStep(commit.sha, commit.exact_message, ends_change=commit.sha in picker.ends) for commit in made]
    steps += (_stand_in(bench, step, picker) for step in picker.pending)
    if steps:
        copy_objects(bench.git, clone.git, [step.sha for step in steps], start)
    return RunState("pick", clone.branch, clone.branch, start, start, steps, len(steps))


def _stand_in(bench: Workbench, step: Step, picker: Picker) -> PlannedStep:
    """A commit that needs nothing of upstream, and gets the right subject even from plain `git cherry-pick`."""
    # On top of the branch, so that only what differs from it is copied into the clone.
    parent = bench.commit(step.commit.parent, picker.head)
    return PlannedStep(
        write_commit(bench.git, step.commit.tree, parent, step.message, step.author_source),
        step.message,
        patches_vendor=step.patches_vendor,
        is_all_generated=step.is_all_generated,
        ends_change=step.commit.sha in picker.ends,
    )
