"""The lines at the end of a message."""

import re

_TRAILER = re.compile(r"[\w-]+: \S|\(cherry picked from commit ")


def with_origin(message: str, sha: str) -> str:
    """As `git cherry-pick -x` words and places it."""
    text = message.rstrip()
    _, gap, last = text.rpartition("\n\n")
    separator = "\n" if gap and all(map(_TRAILER.match, last.split("\n"))) else "\n\n"
    return f"{text}{separator}(cherry picked from commit {sha})\n"
