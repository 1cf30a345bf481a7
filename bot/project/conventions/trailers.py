"""The lines at the end of a message."""

from collections.abc import Sequence

from bot.git.message import with_trailer
from bot.git.objects import Commit


def origin_line(sha: str) -> str:
    return f"(cherry picked from commit {sha})"


def with_origin(message: str, sha: str) -> str:
    """The message with the line that `git cherry-pick -x` adds."""
    return with_trailer(message, origin_line(sha))


def signed_off(message: str, committer: str) -> str:
    """`committer` is a line from `git var`. As in git, a sign-off that is the last line already is not repeated."""
    line = f"Signed-off-by: {committer.rsplit(' ', 2)[0]}"
    return message if message.rstrip().endswith(f"\n{line}") else with_trailer(message, line)


def co_authors(commits: Sequence[Commit]) -> str:
    """For one commit that stands for these, and has the first one's author."""
    authors = {commit.email: commit.author for commit in commits if commit.email != commits[0].email}
    return "\n".join(f"Co-authored-by: {name} <{email}>" for email, name in authors.items())
