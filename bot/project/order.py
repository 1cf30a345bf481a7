"""Branches in the order of their versions. No I/O."""

import re
from collections.abc import Iterable

from bot.base.names import matches_branch
from bot.project.config.policy import Policy

_VERSION = re.compile(r"\d{1,9}(?:[._-]\d{1,9})*")

_ACTIVE_RELEASES = 3


def age_key(name: str) -> tuple[bool, tuple[int, ...], str]:
    """Sorts branches from the oldest. One without a version, such as the default branch, comes last."""
    version = _VERSION.search(name)
    return not version, tuple(map(int, re.split("[._-]", version[0]))) if version else (), name


def newer_than(branch: str, releases: Iterable[str], default: str | None) -> list[str]:
    """The later releases of the branch's series, oldest first, and then the default branch."""
    if branch == default:
        return []
    later = [name for name in releases if _series(name) == _series(branch) and age_key(name) > age_key(branch)]
    return [*sorted(set(later) - {default}, key=age_key), *filter(None, [default])]


def _series(name: str) -> str:
    """A fork may have upstream's `release-3.5` beside its own `openshift-4.9`."""
    return _VERSION.split(name, 1)[0].rstrip("_")


def active_branches(policy: Policy, names: Iterable[str], default_branch: str) -> list[str]:
    """The branches that the team still works on, with the default branch first and then the newest."""
    newest_first = sorted(names, key=lambda name: (name == default_branch, age_key(name)), reverse=True)
    if policy.active_branches:
        return [name for name in newest_first if matches_branch(name, policy.active_branches)]
    releases = [name for name in newest_first if policy.is_release(name) and name != default_branch]
    chosen = {default_branch, *policy.follow.branches, *releases[:_ACTIVE_RELEASES]}
    return [name for name in newest_first if name in chosen]
