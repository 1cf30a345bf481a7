"""Pull requests that are no backports: those into a project's own branches, other than its releases."""

from bot.config.policy import Policy
from bot.thread.model import Status, Thread

PASSED_OVER = Status("success", "Not checked: its base is no release branch")


def is_passed_over(thread: Thread, policy: Policy) -> bool:
    return thread.is_pull and thread.state == "open" and not policy.checks(thread.base, thread.default_branch)
