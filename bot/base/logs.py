"""Logs on standard error: JSON lines for the server, plain ones for a terminal. Never a secret."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType

_fields: ContextVar[Mapping[str, object]] = ContextVar("fields", default=MappingProxyType({}))
_secrets: set[str] = set()
# Tokens that are minted while running, and passwords in URLs.
_SECRET_SHAPES = re.compile(
    r"\b(?:gh[psoru]_|github_pat_)[\w.-]{16,}|\beyJ[\w-]+\.[\w-]+\.[\w-]+|(?<=://)[^/\s:@]*:[^/\s]+(?=@)"
)


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, "[secret]")
    return _SECRET_SHAPES.sub("[secret]", text)


@contextmanager
def context(**fields: object) -> Iterator[None]:
    token = _fields.set({**_fields.get(), **{name: value for name, value in fields.items() if value}})
    try:
        yield
    finally:
        _fields.reset(token)


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            **_fields.get(),
            "message": redact(super().format(record)),
        }
        return json.dumps(line)


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields.get()
        where = f"{fields['repository']}#{fields['pull_request']}: " if "pull_request" in fields else ""
        return redact(where + super().format(record))


def configure(level: str, secrets: Iterable[str], *, as_json: bool) -> None:
    # A very short one would blank out ordinary words.
    _secrets.update(secret for secret in secrets if len(secret) >= 6)
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter() if as_json else _PlainFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("bot").setLevel(level.upper())
    # These would otherwise add handlers of their own, which neither redact nor write JSON.
    for name in ("dbos", "gunicorn.error", "github"):
        library = logging.getLogger(name)
        library.handlers = [handler]
        library.propagate = False
