"""Who may do what in a repository. `author_association` is not used: it misreports private members."""

import logging
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from bot.base.errors import BotError
from bot.base.memo import Memo
from bot.github.client import Client, expected_shape, route
from bot.threads.model import People

log = logging.getLogger(__name__)

Access = Literal["admin", "writer", "trusted", "outsider", "unknown"]


# By repository and login: the answer, and when it was given.
KnownAccess = Memo[tuple[Access, float]]
SHARED_SECONDS = 300


class PeopleReader:
    """Looks up people's access for one job. It shares recent answers with other jobs through `shared`."""

    def __init__(
        self, client: Client, repository: str, shared: KnownAccess | None = None, *, recall_outsiders: bool = True
    ) -> None:
        self._client = client
        self._repository = repository
        self._shared = shared or KnownAccess(0)
        self._recall_outsiders = recall_outsiders
        self._known: dict[str, Access] = {}
        # Those whom this job has not asked about itself.
        self.recalled: set[str] = set()

    def read(self, logins: Iterable[str], me: str, afresh: Iterable[str] = ()) -> People:
        self._known[me] = "trusted"
        new = {login for login in set(logins) - self._known.keys() if not self._recall(login)}
        if asked := sorted(new | self.recalled.intersection(afresh)):
            with ThreadPoolExecutor(4) as pool:
                self._known |= zip(asked, pool.map(self._standing, asked), strict=True)
            self.recalled.difference_update(asked)

        def having(*standings: Access) -> frozenset[str]:
            return frozenset(login for login, standing in self._known.items() if standing in standings)

        writers = having("admin", "writer")
        return People(writers, writers | having("trusted"), having("outsider"), having("unknown"), having("admin"))

    def _recall(self, login: str) -> bool:
        kept = self._shared.get((self._repository, login))
        if not kept or time.monotonic() - kept[1] > SHARED_SECONDS:
            return False
        if kept[0] == "outsider" and not self._recall_outsiders:
            return False
        self._known[login] = kept[0]
        self.recalled.add(login)
        return True

    def _standing(self, login: str) -> Access:
        try:
            with expected_shape():
                standing = self._ask(login)
        except BotError as error:
            log.warning("could not look up %s: %s", login, error)
            return "unknown"
        self._shared.put((self._repository, login), (standing, time.monotonic()))
        return standing

    def _ask(self, login: str) -> Access:
        collaborator = route(self._repository, "collaborators", login)
        permission = self._client.request("GET", f"{collaborator}/permission", tolerate=(404,))
        if permission.status == 404:
            return "outsider"
        if permission.data["permission"] == "admin":
            return "admin"
        if permission.data["permission"] in ("maintain", "write"):
            return "writer"
        # Everybody has `read` on a public repository, so that answer says nothing.
        if self._client.request("GET", collaborator, tolerate=(404,)).status == 204:
            return "trusted"
        member = f"/orgs/{self._repository.partition('/')[0]}/members/{collaborator.rpartition('/')[2]}"
        # 302 and 403: this credential can never see members, so only collaborators count.
        return "trusted" if self._client.request("GET", member, tolerate=(302, 403, 404)).status == 204 else "outsider"
