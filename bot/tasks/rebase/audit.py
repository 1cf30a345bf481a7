"""Planning the rebase of a clone's branch, from revisions as a person types them."""

from bot.git.workbench import Workbench
from bot.project.project import Project
from bot.project.target import find_target
from bot.tasks.rebase.assemble import with_stops
from bot.tasks.rebase.model import Audit, Revision
from bot.tasks.rebase.planner import plan_rebase


def audit_branch(project: Project, branch: str, onto: str, since: str | None = None) -> Audit:
    clone = project.clone
    head = clone.commit(branch)
    earlier = [clone.commit(since)] if since is not None else []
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
            return with_stops(bench, project.policy, found)

    return project.repairing(plan)
