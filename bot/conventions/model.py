"""What a commit says of its origin, and what a convention must be able to do."""

from dataclasses import dataclass
from typing import Literal, Protocol

Kind = Literal["pick", "carry", "drop"]


@dataclass(frozen=True)
class Claim:
    """What a subject says of its commit."""

    kind: Kind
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


@dataclass(frozen=True)
class Reading:
    """A subject's claim, as written or as meant, and what else it offers towards finding its origin."""

    claim: Claim | None
    well_formed: bool
    title: str
    sha: str | None = None

    @property
    def repaired(self) -> str | None:
        """The subject that was meant, where that is not the one written."""
        return str(self.claim) if self.claim and not self.well_formed else None


class Convention(Protocol):
    def read(self, message: str) -> Reading:
        """What a commit's message claims."""

    def cite(self, message: str, sha: str, number: int, repository: str | None = None) -> str:
        """The message for a pick of the commit `sha`, which has this message and belongs to that pull request."""

    def title(self, title: str, number: int, repository: str | None = None) -> str:
        """For a pull request that holds such a pick."""

    def corrected(self, reading: Reading, number: int) -> str:
        """The subject for a commit whose content shows it to be that pull request's."""

    def own(self, title: str, kind: Literal["carry", "drop"]) -> str:
        """The subject for a change of the fork's own."""

    def forms(self) -> list[tuple[str, str]]:
        """An example of each form, with what it is for."""
