"""The permissions and events that the bot needs of GitHub. Each feature declares the least that will do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

LEVELS = ("read", "write", "admin")


@dataclass(frozen=True)
class Needs:
    permissions: Mapping[str, str]
    events: tuple[str, ...] = ()


CHECK_EVENTS = ("check_run", "status", "workflow_run")

# Wherever a branch has GitHub's merge queue, with or without the feature `merge`.
MERGE_QUEUE = Needs({"merge_queues": "read"}, ("merge_group",))
# To open a backport that somebody asks for in a pull request or an issue.
BACKPORTS = Needs({"members": "read", "contents": "write", "issues": "write"}, ("issues",))


def combined(each: Sequence[Needs]) -> Needs:
    grants = sorted((item for needs in each for item in needs.permissions.items()), key=lambda g: LEVELS.index(g[1]))
    return Needs(dict(sorted(dict(grants).items())), tuple(sorted({event for needs in each for event in needs.events})))


def lacking(needs: Needs, granted: Mapping[str, str]) -> dict[str, str]:
    return {
        name: level
        for name, level in needs.permissions.items()
        if granted.get(name) not in LEVELS[LEVELS.index(level) :]
    }
