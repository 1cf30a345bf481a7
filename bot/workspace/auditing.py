"""Planning the rebase of a clone's branch, from revisions as a person types them."""

from bot.rebase.model import Audit, Revision
from bot.rebase.planner import plan_rebase
from bot.rebase.target import find_target
from bot.workspace.local import Workspace


def audit_branch(workspace: Workspace, branch: str, onto: str, since: str | None = None) -> Audit:
    clone = workspace.clone
    head, earlier = clone.commit(branch), [clone.commit(since)] if since is not None else []
    workspace.settle(head)

    def plan() -> Audit:
        upstream = workspace.upstream()
        upstream.open()
        return plan_rebase(
            workspace.repository,
            workspace.upstream,
            workspace.policy,
            Revision(branch, head),
            Revision(onto, find_target(onto, upstream, clone)),
            earlier=earlier,
            fork_name=workspace.fork,
            server_url=workspace.settings.server_url,
        )

    return workspace.repairing(plan)
