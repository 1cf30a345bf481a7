"""The least that a GitHub App needs for each feature. The manifest, the docs and `doctor` derive from this."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from bot.config import Feature, Policy

LEVELS = ("read", "write", "admin")


@dataclass(frozen=True)
class Needs:
    permissions: Mapping[str, str]
    events: tuple[str, ...] = ()


_CHECK_EVENTS = ("check_run", "status", "workflow_run")

VALIDATION = Needs(
    {"metadata": "read", "contents": "read", "issues": "read", "pull_requests": "write", "statuses": "write"},
    ("pull_request", "issue_comment", "push"),
)
# Wherever a branch has GitHub's merge queue, with or without the feature `merge`.
MERGE_QUEUE = Needs({"merge_queues": "read"}, ("merge_group",))
FEATURES: dict[Feature, Needs] = {
    "approve": Needs({"members": "read"}, ("pull_request_review",)),
    "ci": Needs({"members": "read", "actions": "write", "checks": "read"}, (*_CHECK_EVENTS, "pull_request_review")),
    "needs-rebase": Needs({}),
    "lifecycle": Needs({"members": "read", "issues": "write"}, ("issues", "pull_request_review")),
    "release-note": Needs({"members": "read"}),
    "cherry-pick": Needs({"members": "read", "contents": "write", "issues": "write"}, ("issues",)),
    "merge": Needs({"contents": "write", "actions": "read", "checks": "read"}, _CHECK_EVENTS),
}


def needs_of(policies: Iterable[Policy], *further: Needs) -> Needs:
    each = [VALIDATION, *further, *(FEATURES[feature] for policy in policies for feature in policy.features)]
    grants = sorted((item for needs in each for item in needs.permissions.items()), key=lambda g: LEVELS.index(g[1]))
    return Needs(dict(sorted(dict(grants).items())), tuple(sorted({event for needs in each for event in needs.events})))


def lacking(needs: Needs, granted: Mapping[str, str]) -> dict[str, str]:
    return {
        name: level
        for name, level in needs.permissions.items()
        if granted.get(name) not in LEVELS[LEVELS.index(level) :]
    }


def registration_url(server_url: str, organisation: str, needs: Needs, public_url: str | None) -> str:
    """GitHub's form for a new App, filled in."""
    fields = {"name": f"{organisation}-backport-bot", "url": public_url or server_url, "public": "false"}
    fields |= {"webhook_active": "true"} | ({"webhook_url": f"{public_url.rstrip('/')}/hook"} if public_url else {})
    query = urlencode([*fields.items(), *needs.permissions.items(), *(("events[]", event) for event in needs.events)])
    return f"{server_url}/organizations/{organisation}/settings/apps/new?{query}"
