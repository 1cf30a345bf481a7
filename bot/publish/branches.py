"""Putting the server's commits on a branch at GitHub, signed by GitHub if the policy asks for that."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.git.message import with_trailer
from bot.git.mirror import Remote
from bot.git.objects import Commit
from bot.git.push import create_branch, delete_ref, push_ref
from bot.git.run import Git
from bot.github.apply import Writer
from bot.github.client import expected_shape
from bot.github.writes import commit_write, move_ref_write

# Outside `refs/heads`, so that no ruleset applies and no workflow starts.
_STAGING = "refs/backport-bot/unsigned/"


@dataclass(frozen=True)
class Pushed:
    head: str
    # GitHub was asked to sign the commits, and did not.
    lacks_signature: bool = False


def push_backport(
    git: Git, remote: Remote, writer: Writer, branch: str, commits: Sequence[Commit], *, signed: bool, replacing: str
) -> Pushed:
    """It fails unless the branch is at the commit `replacing`, or is absent if that is empty."""
    if writer.dry_run:
        return Pushed(commits[-1].sha)
    pushed = _signed_by_github(git, remote, writer, branch, commits) if signed else Pushed(commits[-1].sha)
    create_branch(git, remote, branch, pushed.head, replacing=replacing)
    return pushed


def _signed_by_github(git: Git, remote: Remote, writer: Writer, branch: str, commits: Sequence[Commit]) -> Pushed:
    """GitHub signs an App's commit only if the API makes it, with no author given. So the author moves to a trailer."""
    staging = _STAGING + commits[-1].sha
    push_ref(git, remote, staging, commits[-1].sha)  # the API needs the trees to be there
    head, are_signed = commits[0].parent, True
    for commit in commits:
        message = with_trailer(commit.message, f"Co-authored-by: {commit.author} <{commit.email}>")
        with expected_shape():
            made = writer.perform(commit_write(message, commit.tree, head))
            head, are_signed = made["sha"], are_signed and made["verification"]["verified"]
    # The API cannot move a branch on condition that nobody else has, so git does that, and needs the commits.
    writer.perform(move_ref_write(staging, head))
    remote.reading(git, "fetch", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", remote.url, staging)
    delete_ref(git, remote, staging)
    return Pushed(head, not are_signed)
