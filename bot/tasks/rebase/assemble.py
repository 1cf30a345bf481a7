"""Putting a rebase together from its audit, without a work tree. `RebaseRun` carries the same state out in a clone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.changes import PathRules
from bot.git.objects import is_ancestor, tree_of
from bot.git.workbench import Workbench
from bot.git.write import write_own_commit
from bot.project.config.policy import Policy
from bot.project.conventions.trailers import signed_off
from bot.tasks.pick.drafts import with_markers
from bot.tasks.pick.executor import Executor
from bot.tasks.pick.state import PlannedStep, RebaseDetails, RunState, steps_to_apply
from bot.tasks.rebase.end import find_end
from bot.tasks.rebase.model import Audit
from bot.tasks.rebase.plan import JOIN_SUBJECT, steps_of
from bot.tasks.rebase.settle import Settler

REGENERATED_TITLE = "Regenerate after the rebase"


@dataclass(frozen=True)
class Rebased:
    head: str
    # The files that conflict, for each commit at which a person would have had to step in. They hold markers.
    stops: dict[str, tuple[str, ...]]


def assemble(
    bench: Workbench,
    policy: Policy,
    audit: Audit,
    steps: Sequence[PlannedStep],
    committer: str,
    *,
    signoff: bool = False,
) -> RunState:
    """The state before the first step. Its head joins the old history to the target, and is written to the bench."""

    def message(text: str) -> str:
        return signed_off(text, committer) if signoff else text

    old = audit.branch.sha
    head = target = audit.onto.sha
    if not is_ancestor(bench.git, old, target):
        head = write_own_commit(bench.git, tree_of(bench.git, target), [target, old], JOIN_SUBJECT, committer)
    details = _details(bench, policy, audit, steps)
    details.regenerated_subject = message(audit.convention.own(REGENERATED_TITLE, "drop"))
    details.rest_message = message(audit.convention.own("Keep what earlier merges changed", "carry"))
    steps = [replace(step, message=message(step.message)) for step in steps]
    return RunState("rebase", None, None, old, head, steps, len(steps), rebase=details)


def rebase_in_memory(bench: Workbench, state: RunState, committer: str) -> Rebased:
    """Take every step of an assembled state, and write the commits to the bench."""
    settler = Settler(bench, state)
    executor = Executor(bench, state.head, settler)
    steps = steps_to_apply(bench.git, state.steps)
    stops = executor.apply_despite_conflicts(steps, lambda merged: with_markers(bench, executor.tree, merged))
    state.note_left_out(executor.no_ops)
    head = executor.write(committer)
    return Rebased(head if stops else settler.with_the_rest(head, committer), stops)


def with_stops(bench: Workbench, policy: Policy, audit: Audit) -> Audit:
    """The plan's conflicts, less those that `rebase` settles because it knows where the whole rebase ends."""
    if audit.problem or not any(item.conflicts for item in audit.items):
        return audit
    steps = steps_of(audit)
    target = audit.onto.sha
    state = RunState("rebase", None, None, target, target, steps, rebase=_details(bench, policy, audit, steps))
    stops = Executor(bench, target, Settler(bench, state)).apply_despite_conflicts(steps_to_apply(bench.git, steps))
    return replace(audit, items=tuple(replace(item, stops=stops.get(item.commit.sha, ())) for item in audit.items))


def _details(bench: Workbench, policy: Policy, audit: Audit, steps: Sequence[PlannedStep]) -> RebaseDetails:
    generated = list(policy.generated)
    end = find_end(bench, audit, {step.sha for step in steps}, PathRules(generated))
    return RebaseDetails(audit.branch.name, audit.branch.sha, str(audit.onto), audit.onto.sha, end, generated=generated)
