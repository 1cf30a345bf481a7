"""Who may do what in a repository. `author_association` is not used: it misreports private members."""

import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from bot.base.errors import BotError
from bot.github.client import Client, expected_shape, route
from bot.thread.model import People

log = logging.getLogger(__name__)

Standing = Literal["writer", "trusted", "outsider", "unknown"]


class PeopleReader:
    """Remembers answers for one job only, so that a revoked right ends at once."""

    def __init__(self, client: Client, repository: str) -> None:
        self._client, self._repository = client, repository
        self._known: dict[str, Standing] = {}

    def read(self, logins: Iterable[str], me: str) -> People:
        self._known[me] = "trusted"
        if new := sorted(set(logins) - self._known.keys()):
            with ThreadPoolExecutor(4) as pool:
                self._known |= zip(new, pool.map(self._standing, new), strict=True)

        def having(*standings: Standing) -> frozenset[str]:
            return frozenset(login for login, standing in self._known.items() if standing in standings)

        return People(having("writer"), having("writer", "trusted"), having("outsider"), having("unknown"))

    def _standing(self, login: str) -> Standing:
        try:
            with expected_shape():
                return self._ask(login)
        except BotError as error:
            log.warning("could not look up %s: %s", login, error)
            return "unknown"

    def _ask(self, login: str) -> Standing:
        collaborator = route(self._repository, "collaborators", login)
        permission = self._client.request("GET", f"{collaborator}/permission", tolerate=(404,))
        if permission.status == 404:
            return "outsider"
        if permission.data["permission"] in ("admin", "maintain", "write"):
            return "writer"
        # Everybody has `read` on a public repository, so that answer says nothing.
        if self._client.request("GET", collaborator, tolerate=(404,)).status == 204:
            return "trusted"
        member = f"/orgs/{self._repository.partition('/')[0]}/members/{collaborator.rpartition('/')[2]}"
        # 302 and 403: this credential can never see members, so only collaborators count.
        return "trusted" if self._client.request("GET", member, tolerate=(302, 403, 404)).status == 204 else "outsider"
