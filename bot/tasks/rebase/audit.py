"""Planning the rebase of a clone's branch, from revisions as a person types them."""

from collections.abc import Sequence
from dataclasses import replace

from bot.changes import PathRules
from bot.git.workbench import Workbench
from bot.project.project import Project
from bot.project.target import find_target
from bot.tasks.pick.state import PlannedStep, RebaseDetails, RunState
from bot.tasks.rebase.end import find_end
from bot.tasks.rebase.model import Audit, Revision
from bot.tasks.rebase.plan import steps_of
from bot.tasks.rebase.planner import plan_rebase
from bot.tasks.rebase.settle import predict_stops


def audit_branch(project: Project, branch: str, onto: str, since: str | None = None) -> Audit:
    clone = project.clone
    head, earlier = clone.commit(branch), [clone.commit(since)] if since is not None else []
    project.settle(head)
    clone.warn_if_behind(clone.branch if branch == "HEAD" else branch, project.upstream_remotes)

    def plan() -> Audit:
        upstream = project.upstream()
        upstream.open()
        with Workbench(clone.git, upstream.git) as bench:
            found = plan_rebase(
                bench,
                project.repository,
                project.upstream,
                project.policy,
                Revision(branch, head),
                Revision(onto, find_target(onto, upstream, clone)),
                earlier=earlier,
                fork_name=project.fork,
                server_url=project.settings.server_url,
            )
            may_stop = not found.problem and any(item.conflicts for item in found.items)
            return _with_stops(project, bench, found) if may_stop else found

    return project.repairing(plan)


def details_of(project: Project, bench: Workbench, audit: Audit, steps: Sequence[PlannedStep]) -> RebaseDetails:
    generated = list(project.policy.generated)
    return RebaseDetails(
        audit.branch.name,
        audit.branch.sha,
        str(audit.onto),
        audit.onto.sha,
        find_end(bench, audit, {step.sha for step in steps}, PathRules(generated)),
        generated=generated,
        regenerated_subject=audit.convention.own("Regenerate after the rebase", "drop"),
        rest_message=audit.convention.own("Keep what earlier merges changed", "carry"),
    )


def _with_stops(project: Project, bench: Workbench, audit: Audit) -> Audit:
    """Predicts the stops by taking, in memory, the same steps that `rebase` would take."""
    steps, target = steps_of(audit), audit.onto.sha
    details = details_of(project, bench, audit, steps)
    stops = predict_stops(bench, RunState("rebase", None, None, target, target, steps, rebase=details), details)
    return replace(audit, items=tuple(replace(item, stops=stops.get(item.commit.sha, ())) for item in audit.items))
