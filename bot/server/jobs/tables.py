"""The database's tables, and the connection through which they are made, read and written."""

import threading
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from bot.base.errors import BotError

FORMAT = 1

_SCHEMA = sa.MetaData()
_FORMATS = sa.Table("bot_format", _SCHEMA, sa.Column("version", sa.Integer, primary_key=True))
THREADS = sa.Table(
    "bot_threads",
    _SCHEMA,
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
FAILURES = sa.Table(
    "bot_failures",
    _SCHEMA,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("repository", sa.Text, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("retry_token", sa.Text, nullable=False),
    sa.Column("error", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)
# What a page shows that belongs to no one thread, as JSON.
DOCUMENTS = sa.Table(
    "bot_documents",
    _SCHEMA,
    sa.Column("repository", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("content", sa.Text, nullable=False),
)
# Named moments: the end of a credential's pause, each replica's last sign of life, and each reaction given.
MOMENTS = sa.Table(
    "bot_moments",
    _SCHEMA,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
)


def sqlite_url(path: Path) -> str:
    return sa.URL.create("sqlite", database=str(path.absolute())).render_as_string()


class Tables:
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
            _FORMATS.create(db, checkfirst=True)
            found = db.scalar(sa.select(sa.func.max(_FORMATS.c.version)))
            if found and found > FORMAT:
                raise BotError(f"the database has format {found}, from a later release; this one reads format {FORMAT}")
            _SCHEMA.create_all(db)
            if not found:
                db.execute(_FORMATS.insert().values(version=FORMAT))

    def ping(self) -> None:
        self.rows(sa.select(sa.literal(1).label("one")))

    def close(self) -> None:
        self._engine.dispose()

    def upsert(self, table: sa.Table, values: dict[str, Any]) -> None:
        insert = (sqlite.insert if self.is_sqlite else postgresql.insert)(table).values(values)
        self.run(insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values))

    def run(self, statement: sa.Executable) -> None:
        # SQLite has one writer, and the others sleep ever longer between tries, so our threads line up here instead.
        # One that gets no turn goes on all the same, and the database's own timeout decides whether it fails.
        has_turn = self.is_sqlite and self._writing.acquire(timeout=1)
        try:
            with self._engine.begin() as db:
                db.execute(statement)
        finally:
            if has_turn:
                self._writing.release()

    def rows(self, statement: sa.Executable) -> list[dict[str, Any]]:
        with self._engine.connect() as db:
            return [dict(row) for row in db.execute(statement).mappings()]
