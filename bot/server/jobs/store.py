"""What the bot remembers beside its queue. It saves work, and backs up what GitHub shows."""

import json
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from bot.base.errors import BotError

FORMAT = 1
# When GitHub last refused each credential.
UNAUTHENTICATED = "unauthenticated"
FOLLOWS = "follows "
_REACTED = "reacted "
_LASTING_SECONDS = 400 * 86400

_schema = sa.MetaData()
_format = sa.Table("bot_format", _schema, sa.Column("version", sa.Integer, primary_key=True))
_threads = sa.Table(
    "bot_threads",
    _schema,
    sa.Column("repository", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("is_open_pull", sa.Boolean, nullable=False),
    sa.Column("pulse", sa.Text, nullable=False, key="fingerprint"),
    sa.Column("watch", sa.Text, nullable=False),
    sa.Column("due", sa.Double),
    sa.Column("seen", sa.Double, nullable=False),
    sa.Column("summary", sa.Text, nullable=False),
    sa.Column("details", sa.Text, nullable=False),
)
_failures = sa.Table(
    "bot_failures",
    _schema,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("repository", sa.Text, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("retry_token", sa.Text, nullable=False),
    sa.Column("error", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)
# What a page shows that belongs to no one thread, as JSON.
_documents = sa.Table(
    "bot_documents",
    _schema,
    sa.Column("repository", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("content", sa.Text, nullable=False),
)
# Named moments: the end of a credential's pause, each replica's last sign of life, and each reaction given.
_moments = sa.Table(
    "bot_moments",
    _schema,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
)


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


def sqlite_url(path: Path) -> str:
    return sa.URL.create("sqlite", database=str(path.absolute())).render_as_string()


class Store:
    def __init__(self, url: str) -> None:
        self.url = url
        self.is_sqlite = url.startswith("sqlite")
        self._writing = threading.Lock()
        if self.is_sqlite:
            self._engine = sa.create_engine(url, connect_args={"timeout": 8}, hide_parameters=True)
        else:
            self._engine = sa.create_engine(
                sa.make_url(url).set(drivername="postgresql+psycopg"),
                pool_pre_ping=True,
                pool_timeout=5,
                connect_args={"connect_timeout": 5},
                hide_parameters=True,
            )

    def prepare(self) -> None:
        with self._engine.begin() as db:
            # Without WAL the queue manages five jobs a second. On PostgreSQL, replicas may start together.
            db.exec_driver_sql("PRAGMA journal_mode=WAL" if self.is_sqlite else "SELECT pg_advisory_xact_lock(8888)")
            _format.create(db, checkfirst=True)
            found = db.scalar(sa.select(sa.func.max(_format.c.version)))
            if found and found > FORMAT:
                raise BotError(f"the database has format {found}, from a later release; this one reads format {FORMAT}")
            _schema.create_all(db)
            if not found:
                db.execute(_format.insert().values(version=FORMAT))

    def ping(self) -> None:
        self._rows(sa.select(sa.literal(1).label("one")))

    def close(self) -> None:
        self._engine.dispose()

    def remember(self, thread: Remembered, details: dict[str, Any]) -> None:
        encoded = {"watch": thread.watch, "summary": thread.summary, "details": details}
        self._upsert(_threads, vars(thread) | {name: json.dumps(value) for name, value in encoded.items()})

    def unsettle(self, repository: str, number: int) -> None:
        self._run(_threads.update().where(*_one_thread(repository, number)).values(fingerprint=""))

    def threads(self, repository: str, number: int | None = None) -> dict[int, Remembered]:
        chosen = _one_thread(repository, number) if number else (_threads.c.repository == repository,)
        columns = [column.label(column.key) for column in _threads.c if column.name != "details"]
        rows = self._rows(sa.select(*columns).where(*chosen))
        decoded = (row | {name: json.loads(row[name]) for name in ("watch", "summary")} for row in rows)
        return {row["number"]: Remembered(**row) for row in decoded}

    def page(self, repository: str, number: int) -> dict[str, Any] | None:
        for row in self._rows(sa.select(_threads).where(*_one_thread(repository, number), _threads.c.is_open_pull)):
            return {**json.loads(row["summary"]), **json.loads(row["details"]), "seen": row["seen"]}
        return None

    def document(self, repository: str, name: str) -> dict[str, Any]:
        rows = self._rows(sa.select(_documents).where(_documents.c.repository == repository, _documents.c.name == name))
        return dict(json.loads(rows[0]["content"])) if rows else {}

    def keep_document(self, repository: str, name: str, content: dict[str, Any]) -> None:
        self._upsert(_documents, {"repository": repository, "name": name, "content": json.dumps(content)})

    def failure(self, key: str) -> Failure | None:
        return next((Failure(**row) for row in self._rows(sa.select(_failures).where(_failures.c.key == key))), None)

    def failures(self) -> list[Failure]:
        return [Failure(**row) for row in self._rows(sa.select(_failures).order_by(_failures.c.key))]

    def note_failure(self, failure: Failure) -> None:
        self._upsert(_failures, vars(failure))

    def clear_failure(self, key: str) -> None:
        self._run(_failures.delete().where(_failures.c.key == key))

    def moments(self, kind: str) -> dict[str, float]:
        return {row["name"]: row["at"] for row in self._rows(sa.select(_moments).where(_moments.c.kind == kind))}

    def set_moment(self, kind: str, name: str, at: float) -> None:
        self._upsert(_moments, {"kind": kind, "name": name, "at": at})

    def reactions(self, key: str) -> set[tuple[str, str]]:
        """Those given on one thread, each with its post."""
        names = (name.partition(" ") for name in self.moments(_REACTED + key))
        return {(post, content) for post, _, content in names}

    def note_reaction(self, key: str, post: str, content: str) -> None:
        self.set_moment(_REACTED + key, f"{post} {content}", time.time())

    def claim(self, kind: str, most: int) -> bool:
        """Take one of a limited number of places. Safe between threads and replicas."""
        for place in range(len(self.moments(kind)), most):
            with suppress(sa.exc.IntegrityError):
                self._run(_moments.insert().values(kind=kind, name=str(place), at=time.time()))
                return True
        return False

    def clear_moment(self, kind: str, name: str, up_to: float | None = None) -> None:
        """With `up_to`, a later moment stays."""
        chosen = _moments.delete().where(_moments.c.kind == kind, _moments.c.name == name)
        self._run(chosen if up_to is None else chosen.where(_moments.c.at <= up_to))

    def prune(self, repositories: Iterable[str], seconds: float) -> None:
        old, repositories = time.time() - seconds, list(repositories)
        self._run(_documents.delete().where(_documents.c.repository.not_in(repositories)))
        ended = ~_threads.c.is_open_pull & _threads.c.due.is_(None)
        unconfigured = _threads.c.repository.not_in(repositories)
        self._run(_threads.delete().where(_threads.c.seen < old, unconfigured | ended))
        self._run(_failures.delete().where(_failures.c.at < old))
        lasting = _moments.c.kind.startswith(_REACTED) | _moments.c.kind.startswith(FOLLOWS)
        expired = ~lasting | (_moments.c.at < time.time() - _LASTING_SECONDS)
        self._run(_moments.delete().where(_moments.c.kind.not_in(("replica", "hidden")), _moments.c.at < old, expired))

    def _upsert(self, table: sa.Table, values: dict[str, Any]) -> None:
        insert = (sqlite.insert if self.is_sqlite else postgresql.insert)(table).values(values)
        self._run(insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values))

    def _run(self, statement: sa.Executable) -> None:
        # SQLite has one writer, and the others sleep ever longer between tries, so our threads line up here instead.
        # One that gets no turn goes on all the same, and the database's own timeout decides whether it fails.
        has_turn = self.is_sqlite and self._writing.acquire(timeout=1)
        try:
            with self._engine.begin() as db:
                db.execute(statement)
        finally:
            if has_turn:
                self._writing.release()

    def _rows(self, statement: sa.Executable) -> list[dict[str, Any]]:
        with self._engine.connect() as db:
            return [dict(row) for row in db.execute(statement).mappings()]


@contextmanager
def cache_store(path: Path) -> Iterator[Store]:
    """For commands without a server. It only saves work, so one that cannot be read is started afresh."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(Store(sqlite_url(path))) as store:
        try:
            store.prepare()
        except (sa.exc.DatabaseError, BotError):
            store.close()
            path.unlink(missing_ok=True)
            store.prepare()
        yield store


def _one_thread(repository: str, number: int) -> tuple[sa.ColumnElement[bool], ...]:
    return _threads.c.repository == repository, _threads.c.number == number
