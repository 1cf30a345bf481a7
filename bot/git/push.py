"""Creating a branch on GitHub."""

import re

from bot.base.errors import Refused
from bot.git.mirror import Remote
from bot.git.run import Git, GitError


def create_branch(git: Git, remote: Remote, branch: str, sha: str) -> None:
    """The empty lease makes it fail, rather than overwrite, if the branch exists."""
    ref = f"refs/heads/{branch}"
    options = ("--no-verify", "--no-follow-tags", "--no-signed", f"--force-with-lease={ref}:")
    with remote.connect(git).start("push", *options, remote.url, f"{sha}:{ref}") as process:
        if not process.wait():
            return
        said = process.complaint()
    # GitHub gives its reasons only in words. A timeout in its check of workflows names their permission too.
    if "due to timeout" in said:
        raise GitError(f"could not push {branch} just now: {said}")
    if "workflow" in said and ("permission" in said or "scope" in said):
        raise Refused("it changes a workflow, and I lack write access to `Workflows`", 403)
    if "error: 403" in said:
        raise Refused("I lack write access to `Contents`", 403)
    if "remote rejected" in said and re.search(r"declined|denied|deny|protected|\bGH0\d\d", said):
        raise Refused("GitHub's rules for this repository refuse the new branch", 422)
    raise GitError(f"could not push {branch}: {said}")
