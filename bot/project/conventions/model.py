"""What a commit says of its origin, and what a convention must be able to do."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol

ClaimKind = Literal["pick", "carry", "drop"]

_DROP = re.compile(r"(?<![\w-])drop(?![\w-])", re.IGNORECASE)


@dataclass(frozen=True)
class Claim:
    """What a message says of its commit. As a string, it is the subject that says so by a prefix."""

    kind: ClaimKind
    title: str
    number: int | None = None
    repository: str | None = None
    revert: bool = False
    # One of the fork's own prefixes, which stands in place of `UPSTREAM: <kind>:`.
    prefix: str | None = None

    def __str__(self) -> str:
        if self.prefix and not self.revert:
            return f"{self.prefix} {self.title}".rstrip()
        target = str(self.number) if self.kind == "pick" else f"<{self.kind}>"
        parts = ("UPSTREAM", "revert" if self.revert else None, self.repository, target)
        return f"{': '.join(filter(None, parts))}: {self.title}".rstrip()


def claim_with_prefix(prefix: str, title: str) -> Claim:
    return Claim("drop" if _DROP.search(prefix) else "carry", title.strip(), prefix=prefix)


@dataclass(frozen=True)
class Reading:
    """A message's claim, as written or as meant, and what else it offers towards finding its origin.

    Where a convention leaves subjects free, a message without a claim is well formed too.
    """

    claim: Claim | None
    well_formed: bool
    title: str
    sha: str | None = None
    # The commits that it cites as its origin, in lower case and perhaps abbreviated.
    commits: tuple[str, ...] = ()
    # Where subjects cite: the commits that its trailers name. They validate nothing, but are compared.
    mentioned: tuple[str, ...] = ()
    # Put off until `hints` is read, because a search through a whole branch needs only the claims.
    find_hints: Callable[[], tuple[str, ...]] = field(default=tuple, compare=False, repr=False)
    # The number in a `PR-URL:` line, which the original may have too.
    pull_url: int | None = None

    @cached_property
    def hints(self) -> tuple[str, ...]:
        """What may be a citation in other words: `#50`, or a commit's id. One counts only if content bears it out."""
        return self.find_hints()

    @property
    def repaired(self) -> str | None:
        """The subject that was meant, where that is not the one written."""
        return str(self.claim) if self.claim and not self.well_formed else None


class Convention(Protocol):
    @property
    def cites_commits(self) -> bool:
        """Whether a pick names a commit in its message, and not a pull request in its subject."""

    def read(self, message: str) -> Reading:
        """What a commit's message claims."""

    def cite(self, message: str, sha: str, number: int | None = None, repository: str | None = None) -> str:
        """The message for a pick of the commit `sha`, which has this message and belongs to that pull request."""

    def title(self, title: str, number: int | None = None, repository: str | None = None) -> str:
        """The title of a pull request that holds such a pick."""

    def corrected(self, reading: Reading, number: int) -> str | None:
        """The subject for a commit whose content shows it to be that pull request's, if subjects say that."""

    def recited(self, message: str, sha: str, wrong: str | None = None) -> str:
        """The message for a commit whose content shows it to be a pick of `sha`, and not of `wrong`."""

    def own(self, title: str, kind: Literal["carry", "drop"]) -> str:
        """The subject for a change of the fork's own."""

    def forms(self) -> list[tuple[str, str]]:
        """An example of each form, with what it is for."""
