"""REST and GraphQL calls under one credential, with failures sorted into their kinds."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Protocol
from urllib.parse import quote, urlencode

from github import Auth

from bot.base.errors import Refused, Unauthenticated, Unavailable
from bot.github.etags import Answers
from bot.github.limits import Limits
from bot.github.transport import Response, Transport
from bot.project.config.environment import Settings

Json = dict[str, Any]
PAGE = 100


class Credential(Protocol):
    def auth(self) -> Auth.Token | Auth.AppAuthToken | None: ...

    def renew(self) -> bool:
        """Called after a 401. Returns whether asking again could give another token."""


@dataclass(frozen=True)
class Client:
    settings: Settings
    transport: Transport
    credential: Credential
    limits: Limits
    answers: Answers = field(default_factory=Answers)

    def token(self) -> str | None:
        auth = self.credential.auth()
        return auth.token if auth else None

    def request(self, method: str, path: str, body: Any = None, tolerate: tuple[int, ...] = ()) -> Response:
        url = self.settings.api_url + path
        if method == "GET":
            response = self.answers.get(url, lambda etag: self._send(method, url, body, etag))
        else:
            response = self._send(method, url, body)
        moved = response.headers.get("location", "")
        if response.status == 307 and moved.startswith(f"{self.settings.api_url}/"):
            response = self._send(method, moved, body)  # a renamed repository
        if response.status not in tolerate:
            _raise_for_status(response, f"{method} {path.partition('?')[0]}")
        return response

    def get(self, path: str, **query: object) -> Any:
        response = self.request("GET", f"{path}?{urlencode(query)}" if query else path)
        if response.data is None:
            raise Unavailable(f"GitHub's answer to GET {path} is not JSON; check GITHUB_API_URL")
        return response.data

    def pages(self, path: str, key: str | None = None, **query: object) -> Iterator[Json]:
        for page in count(1):
            data = self.get(path, per_page=PAGE, page=page, **query)
            with expected_shape():
                items = data[key] if key else data
                yield from map(dict, items)
            if len(items) < PAGE:
                return

    def graphql_partial(self, query: str, variables: Mapping[str, object]) -> tuple[Json, list[Json]]:
        """The data, and the errors that GraphQL sends beside it."""
        response = self._send("POST", self.settings.graphql_url, {"query": query, "variables": variables})
        _raise_for_status(response, "a GraphQL request")
        if not isinstance(response.data, dict):
            raise Unavailable("GitHub's answer to a GraphQL request is not JSON; check GITHUB_GRAPHQL_URL")
        return response.data.get("data") or {}, response.data.get("errors") or []

    def graphql(self, query: str, optional: tuple[str, ...] = (), /, **variables: object) -> Json:
        """Any error fails it, unless it concerns one of the optional fields."""
        data, errors = self.graphql_partial(query, variables)
        errors = [error for error in errors if not any(step in optional for step in error.get("path") or ())]
        if not errors:
            return data
        message = f"GitHub said: {str(errors[0].get('message'))[:300]}"
        status = {"NOT_FOUND": 404, "FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "UNPROCESSABLE": 422}
        if errors[0].get("type") in status:
            raise Refused(message, status[errors[0]["type"]])
        raise Unavailable(message)

    def _send(self, method: str, url: str, body: Any, etag: str = "") -> Response:
        self.limits.check()
        response = self.transport.send(method, url, self.credential.auth(), body, etag)
        if response.status == 401 and self.credential.renew():
            response = self.transport.send(method, url, self.credential.auth(), body, etag)
        self.limits.observe(response.headers, _is_rate_limit(response))
        return response


def route(*segments: object) -> str:
    """A path below /repos, from a repository's name and segments that may hold anything."""
    return "/".join(["/repos", str(segments[0]), *(quote(str(segment), safe="") for segment in segments[1:])])


def owner_and_name(repository: str) -> dict[str, str]:
    owner, _, name = repository.partition("/")
    return {"owner": owner, "name": name}


@contextmanager
def expected_shape() -> Iterator[None]:
    """An answer that lacks what was asked for is no answer."""
    try:
        yield
    except (KeyError, TypeError, AttributeError, IndexError, ValueError) as error:
        raise Unavailable(f"GitHub's answer has an unexpected shape ({type(error).__name__}: {error})") from error


def _is_rate_limit(response: Response) -> bool:
    errors = response.data.get("errors") if isinstance(response.data, dict) else None
    # GitHub's limit on creating things looks like any invalid input, but for these words.
    if response.status in (200, 422) and "was submitted too quickly" in response.message:
        return True
    if response.status == 200:
        return any(str(error.get("type")).startswith("RATE_LIMIT") for error in errors or [])
    spent = response.headers.get("x-ratelimit-remaining") == "0" or "retry-after" in response.headers
    return response.status == 429 or (response.status == 403 and (spent or "rate limit" in response.message.lower()))


def _raise_for_status(response: Response, what: str) -> None:
    if 200 <= response.status < 300:
        return
    message = f"GitHub answered {response.status} to {what}" + (f": {response.message}" if response.message else "")
    if response.status == 401:
        raise Unauthenticated(f"{message}; check GITHUB_TOKEN, or the App's id and key")
    if 400 <= response.status < 500 and response.status != 408:
        raise Refused(message, response.status)
    raise Unavailable(message)
