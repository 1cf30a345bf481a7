"""The link at which a person registers the bot as a GitHub App."""

from urllib.parse import urlencode

from bot.threads.needs import Needs

_APP_SUFFIX = "-backport-bot"
_LONGEST_APP_NAME = 34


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
