"""Names of repositories, branches, labels and statuses."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from bot.base.references import without_credentials

VALIDATED = "backports/validated-commits"
UNVALIDATED = "backports/unvalidated-commits"
APPROVED = "approved"
LGTM = "lgtm"
HOLD = "do-not-merge/hold"
WORK_IN_PROGRESS = "do-not-merge/work-in-progress"
INVALID_OWNERS = "do-not-merge/invalid-owners-file"
NEEDS_REBASE = "needs-rebase"
OK_TO_TEST = "ok-to-test"
NEEDS_OK_TO_TEST = "needs-ok-to-test"

COMMITS_STATUS = "backport-bot/commits"
READY_STATUS = "backport-bot/ready"

# Among the patterns for branches, this one stands for every name like a release's.
RELEASES = "<releases>"

# Branches that the bot pushes.
OWN_BRANCHES = "backport-bot/"
PICK_BRANCH = f"{OWN_BRANCHES}pick-"
CHERRY_PICK_BRANCH = f"{OWN_BRANCHES}cherry-pick-"
FOLLOW_BRANCH = f"{OWN_BRANCHES}follow-"

# Of a commit's abbreviated id, as git prints it at the least.
SHORTEST_ID = 7

# GraphQL's Int has 32 bits, and one larger literal spoils a whole query.
LARGEST_NUMBER = 2**31 - 1

_REPOSITORY = re.compile(
    r"(?:[a-z][a-z+]*://[^/]+/|[\w.-]+@[^:/]+:|[\w-]+(?:\.[\w-]+)+/)?([\w-]+)/([\w.-]+?)(?:\.git)?/?",
    re.ASCII | re.IGNORECASE,
)
_SERIES = r"(?:release|releases|release-branch|rel|stable|maint|maintenance|support|lts|openshift)"
_VERSION = r"\d+(?:\.\d+)*(?:\.[xyz])?"
_RELEASE_BRANCH = re.compile(
    rf"{_SERIES}[-/_.]?(?:v|go)?{_VERSION}(?:-lts)?"
    rf"|(?:v{_VERSION}|\d+\.(?:{_VERSION}|x))(?:[-_](?:{_SERIES}|branch))?"
    # 8-1-stable, REL_16_STABLE, branch-3.9, engine-1.51.x
    r"|(?:rel_?)?\d+(?:[-_]\d+)*[-_]stable|branch[-_]\d+\.\d+(?:\.\d+)?|[a-z]+-\d+(?:\.\d+)?\.x"
    r"|stable|release",
    re.IGNORECASE,
)


def repository_name(text: str) -> str:
    """`owner/name` in lower case, from that form or from any URL of the repository."""
    match = _REPOSITORY.fullmatch(text.strip())
    if not match or not match[2].strip("."):
        raise ValueError(f"{without_credentials(text)!r} is not a repository: write owner/name, or its URL")
    return f"{match[1]}/{match[2]}".lower()


def is_release_branch(name: str) -> bool:
    """True for `release-1.2`, but not for a scratch branch such as `bump-go-release-1.2`."""
    return bool(_RELEASE_BRANCH.fullmatch(name))


def matches_branch(name: str, patterns: Iterable[str]) -> bool:
    return any(is_release_branch(name) if pattern == RELEASES else fnmatchcase(name, pattern) for pattern in patterns)


def matches_label(label: str, pattern: str) -> bool:
    return label == pattern or fnmatchcase(label, pattern)


def is_kept_by_the_bot(label: str) -> bool:
    """Whether the label stands for a sign-off, a hold or a finding, so that setting it would forge that."""
    own = (APPROVED, LGTM, HOLD, WORK_IN_PROGRESS, INVALID_OWNERS, NEEDS_REBASE, OK_TO_TEST, NEEDS_OK_TO_TEST)
    return label in (VALIDATED, UNVALIDATED, *own)


def looks_like_a_robot(login: str) -> bool:
    """A guess, for advice. Many robots have ordinary accounts."""
    return bool(re.search(r"(?:^|[-_\[])(?:ro)?bot(?:$|[-_\]])|robot$", login))


def is_long_lived(branch: str) -> bool:
    return branch in ("main", "master") or is_release_branch(branch)
