"""The ways in which people name a pull request or a commit."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

_REFERENCE = re.compile(
    r"(?:(?P<server>https?://[^/@\s]+)/(?P<linked>[\w-]+/[\w.-]+)/pull/|(?P<named>[\w-]+/[\w.-]+)?#)?"
    r"(?P<number>[0-9]{1,9})(?(server)(?:[/?#]\S*)?)",
    re.ASCII,
)

_COMMIT = re.compile(r"(?:https?://[^/@\s]+/[\w-]+/[\w.-]+/commit/)?([0-9a-fA-F]{7,40})", re.ASCII)


@dataclass(frozen=True)
class PullReference:
    number: int
    # In lower case; None for a bare number.
    repository: str | None = None
    # The scheme and host of a URL.
    server: str | None = None

    def may_be_on(self, server_url: str) -> bool:
        host = urlsplit(server_url).netloc.lower()
        return not self.server or urlsplit(self.server).netloc.lower() in (host, f"www.{host}", f"redirect.{host}")


def parse_pull_reference(text: str) -> PullReference | None:
    """`12`, `#12`, `owner/name#12`, or the URL of any of a pull request's pages."""
    match = _REFERENCE.fullmatch(text)
    if not match:
        return None
    repository = match["named"] or match["linked"]
    return PullReference(int(match["number"]), repository.lower() if repository else None, match["server"])


def parse_commit_id(text: str) -> str | None:
    """An id of seven digits or more, or a commit's URL. No project has a million pull requests."""
    match = _COMMIT.fullmatch(text)
    return match[1].lower() if match else None


def is_advisory_name(text: str) -> bool:
    """Such as `CVE-2024-0874`, `GO-2024-2785` or `GHSA-m9w6-wp3h-vq8g`, in any letter case."""
    return bool(
        re.fullmatch(r"[a-z]{2,16}(?:-[a-z]+)?-\d{4}[-:]\d{1,9}|ghsa(?:-[0-9a-z]{4}){3}", text, re.I | re.ASCII)
    )


def without_credentials(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", url)
