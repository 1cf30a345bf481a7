"""Pushing to GitHub with the bot's own credentials."""

import re
from collections.abc import Sequence

from bot.base.errors import Refused
from bot.git.remote import Remote
from bot.git.run import Git, GitError


class PushRefused(Refused):
    """GitHub refused a push. The message is ours, and fit for a comment."""

    def __init__(self, message: str, status: int, rules: Sequence[str] = ()) -> None:
        super().__init__(message, status)
        # The rules that were broken, in GitHub's words.
        self.rules = rules


class WorkflowCheckTimedOut(GitError):
    """GitHub could not tell in time whether the push changes a workflow. That can pass, or last for days."""


def create_branch(git: Git, remote: Remote, branch: str, sha: str, *, replacing: str = "") -> None:
    """The lease makes it fail, rather than overwrite, unless the branch is absent or at the commit `replacing`."""
    ref = f"refs/heads/{branch}"
    _push(git, remote, branch, f"{sha}:{ref}", f"--force-with-lease={ref}:{replacing}")


def push_ref(git: Git, remote: Remote, ref: str, sha: str) -> None:
    """Push by force, and so only to a ref that nobody but the bot uses."""
    _push(git, remote, ref, f"+{sha}:{ref}")


def delete_ref(git: Git, remote: Remote, ref: str) -> None:
    _push(git, remote, ref, f":{ref}")


def _push(git: Git, remote: Remote, name: str, refspec: str, *options: str) -> None:
    options = ("--no-verify", "--no-follow-tags", "--no-signed", *options)
    with remote.connect(git).start("push", *options, remote.url, refspec) as process:
        if not process.wait():
            return
        lines = process.said()
        complaint = process.complaint()
    said = " ".join(lines)
    rules = [line.removeprefix("remote: - ") for line in lines if line.startswith("remote: - ")]
    # GitHub gives its reasons only in words. A timeout in its check of workflows names their permission too.
    if "due to timeout" in said:
        raise WorkflowCheckTimedOut(f"could not push {name} just now: {complaint}")
    if "workflow" in said and ("permission" in said or "scope" in said):
        raise PushRefused(
            "The branch's workflows differ from the default branch's, and I lack write access to `Workflows`. "
            "An administrator can grant that in the settings of the App or the token",
            403,
        )
    if "error: 403" in said:
        raise PushRefused("I lack write access to `Contents`", 403)
    if "remote rejected" in said and "signature" in said:
        raise PushRefused("A rule requires signed commits. Set `cherry_pick.verified: true` in the policy", 422, rules)
    if "remote rejected" in said and re.search(r"declined|denied|deny|protected|\bGH0\d\d", said):
        raise PushRefused("GitHub's rules for this repository refuse the new branch", 422, rules)
    raise GitError(f"could not push {name}: {complaint}")
