"""One HTTP exchange with GitHub, through PyGithub with its retries and throttles off."""

import json
import ssl
import threading
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests
from github import Auth, Github, GithubException
from github.Requester import Requester

from bot import __version__
from bot.base.errors import Unavailable

API_VERSION = "2022-11-28"
TIMEOUT_SECONDS = 30
_MOST_IDLE = 24


@dataclass(frozen=True)
class Response:
    status: int
    headers: dict[str, str]
    # None when the body is empty or is not JSON.
    data: Any

    @property
    def message(self) -> str:
        data = self.data if isinstance(self.data, dict) else {}
        errors = data.get("errors") if isinstance(data.get("errors"), list) else []
        details = [error.get("message") if isinstance(error, dict) else error for error in errors or []]
        return "; ".join(str(part) for part in (data.get("message"), *details[:3]) if part)[:300]


class Transport:
    """A PyGithub client mixes up concurrent requests, so each is lent to one thread at a time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[tuple[tuple[str, str | None], Requester]] = []

    def send(
        self, method: str, url: str, auth: Auth.Token | Auth.AppAuthToken | None, body: Any = None, etag: str = ""
    ) -> Response:
        parts = urlsplit(url)
        key = (f"{parts.scheme}://{parts.netloc}", auth.token if auth else None)
        requester = self._borrow(key) or _requester(key[0], auth)
        try:
            asked = {"If-None-Match": etag} if etag else None
            status, headers, text = requester.requestJson(method, url.removeprefix(key[0]), headers=asked, input=body)
        except (
            requests.RequestException,
            GithubException,
            RuntimeError,
            AssertionError,
            ValueError,
        ) as error:
            requester.close()
            raise Unavailable(f"could not reach {parts.netloc}: {_cause(error)}") from None
        with self._lock:
            self._idle.append((key, requester))
            if len(self._idle) > _MOST_IDLE:
                self._idle.pop(0)[1].close()
        try:
            return Response(status, headers, json.loads(text))
        except ValueError:
            return Response(status, headers, None)

    def _borrow(self, key: tuple[str, str | None]) -> Requester | None:
        with self._lock:
            for position in reversed(range(len(self._idle))):
                if self._idle[position][0] == key:
                    return self._idle.pop(position)[1]
        return None


def _requester(origin: str, auth: Auth.Auth | None) -> Requester:
    # PyGithub's own retry would repeat a POST that took effect, and sleep through rate limits.
    return Github(
        auth=auth,
        base_url=origin,
        timeout=TIMEOUT_SECONDS,
        user_agent=f"backport-bot/{__version__}",
        retry=None,
        lazy=True,
        seconds_between_requests=0,
        seconds_between_writes=0,
        api_version=API_VERSION,
    ).requester


def _cause(error: BaseException) -> str:
    """Why the request failed. The library's own words are not used, since they can quote a header."""
    inner: BaseException | None = error
    while inner and not isinstance(inner, ssl.SSLCertVerificationError):
        inner = inner.__cause__ or inner.__context__
    if not isinstance(inner, ssl.SSLCertVerificationError):
        return type(error).__name__
    return (
        f"its certificate is not trusted ({inner.verify_message}); for a private authority, "
        "name its PEM file in both REQUESTS_CA_BUNDLE and GIT_SSL_CAINFO"
    )
