"""Which labels and which milestone a backport takes from its original. No I/O."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from bot.base.names import APPROVED, LGTM, NEEDS_OK_TO_TEST, NEEDS_REBASE, OK_TO_TEST
from bot.project.config.policy import CherryPickOptions
from bot.project.order import age_key

# These say how far the review of one pull request has come, so no pattern copies them.
_NEVER_COPIED = (APPROVED, LGTM, OK_TO_TEST, NEEDS_OK_TO_TEST, NEEDS_REBASE, "backports/*", "lifecycle/*")


def labels_to_copy(labels: Iterable[str], options: CherryPickOptions) -> list[str]:
    def matches(label: str, patterns: Iterable[str]) -> bool:
        return any(fnmatchcase(label.lower(), pattern) for pattern in patterns)

    chosen = (label for label in labels if matches(label, options.copy_labels) and not matches(label, _NEVER_COPIED))
    return sorted(label for label in chosen if not options.branch_in(label))


def milestone_for(branch: str, original: tuple[int, str], open_ones: list[tuple[int, str]]) -> int | None:
    """The earliest open milestone of the branch, such as `v1.2.4`. One that names no version is kept."""
    series = age_key(branch)[1]
    own = [(age_key(title)[1], number) for number, title in open_ones if age_key(title)[1][: len(series)] == series]
    names_version = len(age_key(original[1])[1]) > 1
    if names_version:
        return min(own)[1] if series and own else None
    return original[0] if original in open_ones else None
