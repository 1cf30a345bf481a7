"""Pull requests that are no backports: those into a project's own branches, other than its releases."""

from bot.project.config.policy import Policy
from bot.threads.model import Status, Thread

NO_BACKPORT = Status("success", "Not checked: its base is no release branch")
# The branch may be a release with an unusual name, so this is no pass.
UNLISTED = Status("pending", "Not checked: the policy's release_branches does not list its base")


def unchecked_status(thread: Thread, policy: Policy) -> Status | None:
    """What stands in for a verdict. None if the commits are checked."""
    if policy.checks(thread.base, thread.default_branch):
        return None
    return NO_BACKPORT if thread.base == thread.default_branch else UNLISTED


def is_passed_over(thread: Thread, policy: Policy) -> bool:
    """Whether it gets that status and nothing else. The default branch has owners to approve, like any other."""
    status = unchecked_status(thread, policy) if thread.is_pull and thread.state == "open" else None
    return status == UNLISTED or (status == NO_BACKPORT and not policy.has("approve"))
