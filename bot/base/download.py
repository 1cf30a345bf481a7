"""One HTTP request to a server that the user has named, with a limit on its size and on its whole time."""

import threading
from concurrent.futures import Future
from dataclasses import dataclass
from typing import IO, Any
from urllib.parse import urlsplit

import requests
import urllib3

from bot.base.errors import Unavailable

_MOST_REDIRECTS = 10


@dataclass(frozen=True)
class Downloaded:
    status: int
    is_too_large: bool = False


def download(
    url: str, file: IO[bytes], largest: int, seconds: float, *, post: Any = None, follow: bool = False
) -> Downloaded:
    """Only the body of a 200 is written. With `follow`, redirects are followed, and no credentials go along."""
    outcome = Future[Downloaded]()
    given_up = threading.Event()

    def work() -> None:
        try:
            with _request(url, post, follow) as response:
                outcome.set_result(_save(response, file, largest, given_up))
        except Exception as error:
            outcome.set_exception(error)

    # A server that sends a byte now and then never trips a socket's timeout, so the deadline is kept from outside.
    threading.Thread(target=work, daemon=True).start()
    try:
        return outcome.result(seconds)
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise Unavailable(f"could not reach {urlsplit(url).netloc}: {type(error).__name__}") from None
    except TimeoutError:
        raise Unavailable(f"{urlsplit(url).netloc} took over {seconds:.0f} s to answer") from None
    finally:
        given_up.set()


class _Session(requests.Session):
    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        """After a redirect, requests itself would keep credentials for the same host, and look up others."""
        for header in ("Authorization", "Cookie"):
            prepared_request.headers.pop(header, None)


def _request(url: str, post: Any, follow: bool) -> requests.Response:
    session = _Session()
    session.max_redirects = _MOST_REDIRECTS
    method = "GET" if post is None else "POST"
    return session.request(method, url, json=post, stream=True, allow_redirects=follow, timeout=30)


def _save(response: requests.Response, file: IO[bytes], largest: int, given_up: threading.Event) -> Downloaded:
    if response.status_code != 200:
        return Downloaded(response.status_code)
    stated = response.headers.get("content-length", "")
    size = 0
    is_too_large = stated.isdecimal() and int(stated) > largest
    while not is_too_large and (chunk := response.raw.read1(1 << 16, decode_content=True)) and not given_up.is_set():
        size += file.write(chunk)
        is_too_large = size > largest
    return Downloaded(200, is_too_large)
