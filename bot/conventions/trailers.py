"""The lines at the end of a message."""

import re
from collections.abc import Sequence

from bot.git.objects import Commit

_TRAILER = re.compile(r"[\w-]+: \S|\(cherry picked from commit ")


def origin_line(sha: str) -> str:
    return f"(cherry picked from commit {sha})"


def with_origin(message: str, sha: str) -> str:
    """As `git cherry-pick -x` words and places it."""
    text = message.rstrip()
    _, gap, last = text.rpartition("\n\n")
    separator = "\n" if gap and all(map(_TRAILER.match, last.split("\n"))) else "\n\n"
    return f"{text}{separator}{origin_line(sha)}\n"


def co_authors(commits: Sequence[Commit]) -> str:
    """For one commit that stands for these, and has the first one's author."""
    authors = {commit.email: commit.author for commit in commits if commit.email != commits[0].email}
    return "\n".join(f"Co-authored-by: {name} <{email}>" for email, name in authors.items())
