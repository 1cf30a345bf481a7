"""Choosing the database and getting it ready."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import SecretStr
from sqlalchemy import make_url
from sqlalchemy.exc import SQLAlchemyError

from bot.base.errors import BotError
from bot.server.jobs.queue import migrate
from bot.server.jobs.store import Store
from bot.server.jobs.tables import sqlite_url


def database_url(configured: SecretStr | None, stem: Path) -> str:
    if not configured:
        return sqlite_url(stem.with_suffix(".sqlite"))
    try:
        url = make_url(configured.get_secret_value().strip())
    except (SQLAlchemyError, ValueError):
        url = None
    if not url or url.get_backend_name() not in ("postgres", "postgresql") or not url.database:
        raise BotError("BACKPORT_BOT_DATABASE_URL must look like postgresql://user:password@host/database")
    return url.set(drivername="postgresql").render_as_string(hide_password=False)


def prepare_database(url: str) -> None:
    with _explained(url):
        with closing(Store(url)) as store:
            store.prepare()
        migrate(url)


def try_database(url: str) -> None:
    with _explained(url), closing(Store(url)) as store:
        store.ping()


@contextmanager
def _explained(url: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise BotError("PostgreSQL needs its driver: install backport-bot with the 'postgres' extra") from None
    except SQLAlchemyError as error:
        reason = str(getattr(error, "orig", error)).splitlines()[0]
        raise BotError(f"cannot use the database {make_url(url).render_as_string()}: {reason}") from None
