"""What the bot remembers beside its queue. It saves work, and backs up what GitHub shows."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from bot.server.jobs.tables import DOCUMENTS, FAILURES, MOMENTS, THREADS, Tables

# When GitHub last refused each credential.
UNAUTHENTICATED = "unauthenticated"
FOLLOWS = "follows "
_REACTED = "reacted "
_LASTING_SECONDS = 400 * 86400


@dataclass(frozen=True)
class Remembered:
    repository: str
    number: int
    is_open_pull: bool
    # Empty unless the thread was left with nothing to do.
    fingerprint: str
    # What its verdicts took from upstream; see `watch`.
    watch: dict[str, str]
    due: float | None
    seen: float
    summary: dict[str, Any]


@dataclass(frozen=True)
class Failure:
    key: str
    repository: str
    attempts: int
    # Empty once the job is parked.
    retry_token: str
    error: str
    at: float

    @property
    def parked(self) -> bool:
        return not self.retry_token


class Store(Tables):
    def remember(self, thread: Remembered, details: dict[str, Any]) -> None:
        encoded = {"watch": thread.watch, "summary": thread.summary, "details": details}
        self.upsert(THREADS, vars(thread) | {name: json.dumps(value) for name, value in encoded.items()})

    def unsettle(self, repository: str, number: int) -> None:
        self.run(THREADS.update().where(*_one_thread(repository, number)).values(fingerprint=""))

    def threads(self, repository: str, number: int | None = None) -> dict[int, Remembered]:
        chosen = _one_thread(repository, number) if number else (THREADS.c.repository == repository,)
        columns = [column.label(column.key) for column in THREADS.c if column.name != "details"]
        rows = self.rows(sa.select(*columns).where(*chosen))
        decoded = (row | {name: json.loads(row[name]) for name in ("watch", "summary")} for row in rows)
        return {row["number"]: Remembered(**row) for row in decoded}

    def page(self, repository: str, number: int) -> dict[str, Any] | None:
        for row in self.rows(sa.select(THREADS).where(*_one_thread(repository, number), THREADS.c.is_open_pull)):
            return {**json.loads(row["summary"]), **json.loads(row["details"]), "seen": row["seen"]}
        return None

    def document(self, repository: str, name: str) -> dict[str, Any]:
        rows = self.rows(sa.select(DOCUMENTS).where(DOCUMENTS.c.repository == repository, DOCUMENTS.c.name == name))
        return dict(json.loads(rows[0]["content"])) if rows else {}

    def keep_document(self, repository: str, name: str, content: dict[str, Any]) -> None:
        self.upsert(DOCUMENTS, {"repository": repository, "name": name, "content": json.dumps(content)})

    def failure(self, key: str) -> Failure | None:
        return next((Failure(**row) for row in self.rows(sa.select(FAILURES).where(FAILURES.c.key == key))), None)

    def failures(self) -> list[Failure]:
        return [Failure(**row) for row in self.rows(sa.select(FAILURES).order_by(FAILURES.c.key))]

    def note_failure(self, failure: Failure) -> None:
        self.upsert(FAILURES, vars(failure))

    def clear_failure(self, key: str) -> None:
        self.run(FAILURES.delete().where(FAILURES.c.key == key))

    def moments(self, kind: str) -> dict[str, float]:
        return {row["name"]: row["at"] for row in self.rows(sa.select(MOMENTS).where(MOMENTS.c.kind == kind))}

    def set_moment(self, kind: str, name: str, at: float) -> None:
        self.upsert(MOMENTS, {"kind": kind, "name": name, "at": at})

    def reactions(self, key: str) -> set[tuple[str, str]]:
        """The reactions that the bot gave on one thread, each with its post."""
        names = (name.partition(" ") for name in self.moments(_REACTED + key))
        return {(post, content) for post, _, content in names}

    def note_reaction(self, key: str, post: str, content: str) -> None:
        self.set_moment(_REACTED + key, f"{post} {content}", time.time())

    def claim(self, kind: str, most: int) -> bool:
        """Take one of a limited number of places. Safe between threads and replicas."""
        for place in range(len(self.moments(kind)), most):
            with suppress(sa.exc.IntegrityError):
                self.run(MOMENTS.insert().values(kind=kind, name=str(place), at=time.time()))
                return True
        return False

    def clear_moment(self, kind: str, name: str, up_to: float | None = None) -> None:
        """Remove the moment, unless it is later than `up_to`."""
        chosen = MOMENTS.delete().where(MOMENTS.c.kind == kind, MOMENTS.c.name == name)
        self.run(chosen if up_to is None else chosen.where(MOMENTS.c.at <= up_to))

    def prune(self, repositories: Iterable[str], seconds: float) -> None:
        old = time.time() - seconds
        repositories = list(repositories)
        self.run(DOCUMENTS.delete().where(DOCUMENTS.c.repository.not_in(repositories)))
        ended = ~THREADS.c.is_open_pull & THREADS.c.due.is_(None)
        unconfigured = THREADS.c.repository.not_in(repositories)
        self.run(THREADS.delete().where(THREADS.c.seen < old, unconfigured | ended))
        self.run(FAILURES.delete().where(FAILURES.c.at < old))
        lasting = MOMENTS.c.kind.startswith(_REACTED) | MOMENTS.c.kind.startswith(FOLLOWS)
        expired = ~lasting | (MOMENTS.c.at < time.time() - _LASTING_SECONDS)
        self.run(MOMENTS.delete().where(MOMENTS.c.kind.not_in(("replica", "hidden")), MOMENTS.c.at < old, expired))


def _one_thread(repository: str, number: int) -> tuple[sa.ColumnElement[bool], ...]:
    return THREADS.c.repository == repository, THREADS.c.number == number
