"""A GitHub App's permissions and events. Each feature declares the least that it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

LEVELS = ("read", "write", "admin")
_APP_SUFFIX, _LONGEST_APP_NAME = "-backport-bot", 34


@dataclass(frozen=True)
class Needs:
    permissions: Mapping[str, str]
    events: tuple[str, ...] = ()


CHECK_EVENTS = ("check_run", "status", "workflow_run")

# Wherever a branch has GitHub's merge queue, with or without the feature `merge`.
MERGE_QUEUE = Needs({"merge_queues": "read"}, ("merge_group",))


def combined(each: Sequence[Needs]) -> Needs:
    grants = sorted((item for needs in each for item in needs.permissions.items()), key=lambda g: LEVELS.index(g[1]))
    return Needs(dict(sorted(dict(grants).items())), tuple(sorted({event for needs in each for event in needs.events})))


def lacking(needs: Needs, granted: Mapping[str, str]) -> dict[str, str]:
    return {
        name: level
        for name, level in needs.permissions.items()
        if granted.get(name) not in LEVELS[LEVELS.index(level) :]
    }


def registration_url(
    server_url: str, organisation: str, needs: Needs, public_url: str | None, *, personal: bool = False
) -> str:
    """GitHub's form for a new App, filled in."""
    name = organisation[: _LONGEST_APP_NAME - len(_APP_SUFFIX)].rstrip("-") + _APP_SUFFIX
    fields = {"name": name, "url": public_url or server_url, "public": "false"}
    fields |= {"webhook_active": "true"} | ({"webhook_url": f"{public_url.rstrip('/')}/hook"} if public_url else {})
    query = urlencode([*fields.items(), *needs.permissions.items(), *(("events[]", event) for event in needs.events)])
    account = "" if personal else f"/organizations/{organisation}"
    return f"{server_url}{account}/settings/apps/new?{query}"
