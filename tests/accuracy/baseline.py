"""What plain git makes of a security fix, and which of a backport's files are worth comparing."""

import re

from tests.accuracy.backportbench import Backport
from tests.accuracy.repository import GitFailed, Repository

_NOT_CODE_FOLDERS = {"test", "tests", "__tests__", "doc", "docs", "releasenotes", "playground"}


def is_code(path: str) -> bool:
    """False for tests, documents and release notes, which maintainers tend to write anew for each branch."""
    path = path.lower()
    is_prose = path.endswith((".md", ".rst", ".txt")) or "changes" in path or "changelog" in path
    is_test = re.search(r"[-_.](spec|test)\.", path)
    return not (is_prose or is_test or _NOT_CODE_FOLDERS.intersection(path.split("/")[:-1]))


def cherry_picked(clone: Repository, backport: Backport) -> str | None:
    """The tree that `git cherry-pick` gives in the backport's place, or None if it gives up."""
    # This parent makes the fix's parent the merge base, as it is in a cherry-pick.
    branch = clone.commit(f"{backport.commit}^", f"{backport.fix}^", "The branch before the backport")
    try:
        return clone.text("merge-tree", "--write-tree", branch, backport.fix)
    except GitFailed:
        return None


def beyond_spacing(clone: Repository, ours: str, theirs: str, *paths: str) -> list[str]:
    """The lines of a diff that ignores whitespace and blank lines."""
    literal = (f":(literal){path}" for path in paths)
    return clone.lines("diff", "--ignore-all-space", "--ignore-blank-lines", ours, theirs, "--", *literal)
