"""Whether the pages may show a fork to anybody."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from bot.base.errors import Paused, Refused, Unauthenticated, Unavailable
from bot.github.repository import read_repository
from bot.server.jobs.store import Remembered, Store
from bot.server.visit.runtime import Runtime

_HIDDEN = "hidden"
_PUBLIC = "public"


def is_public(store: Store, repository: str, threads: Iterable[Remembered]) -> bool:
    """Only if the latest look showed that, and nothing since has said otherwise."""
    latest = max((thread for thread in threads if thread.summary), key=lambda thread: thread.seen, default=None)
    shown_at = store.moments(_PUBLIC).get(repository, 0)
    was_public = not latest.summary["private"] if latest and latest.seen > shown_at else bool(shown_at)
    return was_public and not is_hidden(store, repository)


def is_hidden(store: Store, repository: str) -> bool:
    return repository in store.moments(_HIDDEN)


def hide(store: Store, repository: str) -> None:
    store.set_moment(_HIDDEN, repository, time.time())


def note_public(store: Store, repository: str, looked_at: float) -> None:
    store.clear_moment(_HIDDEN, repository, up_to=looked_at)
    store.set_moment(_PUBLIC, repository, looked_at)


def look_again(runtime: Runtime, store: Store, repository: str) -> None:
    """One refusal may concern a single write, so the repository itself is asked for."""
    began = time.time()
    with suppress(Unavailable, Paused):
        try:
            public = not read_repository(runtime.github.client(repository), repository).get("private", True)
        except (Refused, Unauthenticated):
            public = False
        if public:
            note_public(store, repository, began)
        else:
            hide(store, repository)


def closed_by(event: str, payload: Any, configured: Iterable[str]) -> set[str]:
    """The forks that a delivery shows to be private, gone, or out of the bot's reach."""
    match event, payload:
        case "installation", {"action": "deleted" | "suspend", "installation": {"account": {"login": str(owner)}}}:
            return {fork for fork in configured if fork.startswith(f"{owner.lower()}/")}
        case "installation_repositories", {"repositories_removed": list(removed)}:
            names = {str(entry.get("full_name")).lower() for entry in removed if isinstance(entry, dict)}
        case ("repository", {"action": "deleted" | "privatized", "repository": {"full_name": str(name)}}) | (
            _,
            {"repository": {"full_name": str(name), "private": True}},
        ):
            names = {name.lower()}
        case _:
            names = set()
    return names.intersection(configured)
