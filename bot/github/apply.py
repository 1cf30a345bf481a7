"""The only place that writes to GitHub."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bot.base.errors import Paused, Refused, Unavailable
from bot.github.client import Client, route
from bot.github.writes import Write

log = logging.getLogger(__name__)


class Writer:
    """No write is retried here: it may have taken effect. The job runs again, and rereads first."""

    def __init__(self, client: Client, repository: str, writes_per_minute: Callable[[], float], dry_run: bool) -> None:
        self._client = client
        self._repository = repository
        self._pace = writes_per_minute
        self.dry_run = dry_run
        self.made: list[Write] = []
        # Writes that lack a permission, which trying again would not give them.
        self.forbidden: list[Write] = []
        # Writes that GitHub turned down for another reason, with that reason.
        self.refused: list[tuple[str, str]] = []
        # Writes that were not sent, since one that they require failed.
        self.held_back: list[Write] = []

    def apply(self, stages: Sequence[Sequence[Write]]) -> None:
        """A stage's writes go out together. A failed one stops no other, and is raised at the end."""
        self._reserve(sum(map(len, stages)))
        failures: list[BaseException] = []
        failed: list[Write] = []
        for stage in stages:
            held_back = [write for write in stage if any(earlier in failed for earlier in write.requires)]
            self.held_back += held_back
            chosen = filter(None, (write.otherwise if write in held_back else write for write in stage))
            with ThreadPoolExecutor(4) as pool:
                outcomes = [(write, pool.submit(self._send, write)) for write in chosen]
            for write, outcome in outcomes:
                if not (error := outcome.exception()):
                    self._note(write)
                    continue
                failed.append(write)
                if isinstance(error, Refused) and error.status == 403:
                    self._note_refusal(write, error)
                else:
                    failures.append(error)
        if failures:
            raise next((error for error in failures if isinstance(error, Paused)), failures[0])

    def perform(self, write: Write) -> Any:
        """Send one write, and return GitHub's answer."""
        self._reserve(1)
        answer = self._send(write)
        self._note(write)
        return answer

    def act(self, action: Write, *, patient: bool = False) -> str | None:
        """A write that GitHub may well turn down, such as a merge. If `patient`, returns a refusal that may pass."""
        try:
            self.perform(action)
        except Refused as error:
            if error.status == 409 or "was modified" in str(error):
                raise Unavailable(str(error)) from None
            if patient and error.status in action.passing:
                return str(error)
            self._note_refusal(action, error)
        return None

    def _note_refusal(self, write: Write, error: Refused) -> None:
        if lacks_permission(error):
            log.warning("not allowed to %s, which needs '%s: write': %s", write.description, write.permission, error)
            self.forbidden.append(write)
        else:
            log.warning("GitHub would not let me %s: %s", write.description, error)
            self.refused.append((write.description, str(error).partition(": ")[2] or str(error)))

    def _reserve(self, count: int) -> None:
        # A job that has begun to write may finish, or it could be cut off at the same place for ever.
        if count and not self.dry_run:
            self._client.limits.reserve_writes(count, self._pace(), begun=bool(self.made))

    def _note(self, write: Write) -> None:
        self.made.append(write)
        given = write.body or {}
        texts = [str(given[key]) for key in ("title", "description", "body") if self.dry_run and given.get(key)]
        log.info("%s %s", "would" if self.dry_run else "done:", ":\n".join([write.description, *texts]))

    def _send(self, write: Write) -> Any:
        if self.dry_run:
            return None
        try:
            if write.method == "GRAPHQL":
                return self._client.graphql(str(write.path[0]), **(write.body or {}))
            path = route(self._repository, *write.path)
            return self._client.request(write.method, path, write.body, write.harmless).data
        except Refused as error:
            if not write.fallback or (write.fallback_on and error.status not in write.fallback_on):
                raise
            refusal = error
        try:
            return self._send(write.fallback)
        except Refused as error:
            # An older server does not have the other way, which says less than the first refusal.
            raise refusal if error.status == 404 else error from None


def lacks_permission(error: Refused) -> bool:
    """GitHub also answers 403 to what no permission would allow, such as rerunning a run that is under way."""
    words = ("not accessible", "permission", "must have", "scope", "push access", "admin rights")
    return error.status == 403 and any(word in str(error).lower() for word in words)
