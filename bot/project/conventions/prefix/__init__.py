"""OpenShift's convention: every subject starts with `UPSTREAM: `."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from bot.project.conventions.model import Claim, Reading
from bot.project.conventions.prefix.repair import read_subject
from bot.project.conventions.trailer.citations import cited_commits
from bot.project.conventions.trailers import with_origin

_FORMS = (
    ("UPSTREAM: 12345: Title", "a pick of upstream's pull request 12345"),
    ("UPSTREAM: <carry>: Title", "the fork's own change, to keep through every rebase"),
    ("UPSTREAM: <drop>: Title", "the fork's own change, to leave behind at the next rebase"),
)
_NUMBER_SUFFIX = re.compile(r"\s*\(#(\d{1,10})\)$")


@dataclass(frozen=True)
class PrefixConvention:
    # Further ones, which the fork allows.
    prefixes: Sequence[str] = ()
    upstream: str | None = None
    cites_commits: ClassVar[bool] = False

    def read(self, message: str) -> Reading:
        subject, _, body = message.partition("\n")
        return replace(read_subject(subject.rstrip("\r"), self.prefixes, self.upstream), mentioned=cited_commits(body))

    def cite(self, message: str, sha: str, number: int | None = None, repository: str | None = None) -> str:
        subject, _, body = message.partition("\n")
        return with_origin(f"{self.title(subject.strip(), number, repository)}\n{body}", sha)

    def title(self, title: str, number: int | None = None, repository: str | None = None) -> str:
        if number is None:
            return self.own(title, "carry")
        # On the fork, the suffix of a squash merge would link to one of the fork's own pull requests.
        if (suffix := _NUMBER_SUFFIX.search(title[-40:])) and int(suffix[1]) == number:
            title = title.removesuffix(suffix[0])
        return str(Claim("pick", title, number, repository))

    def corrected(self, reading: Reading, number: int) -> str:
        # Origins are looked for in the repository that the subject cites.
        cited = reading.claim.repository if reading.claim and reading.claim.kind == "pick" else None
        return self.title(reading.title, number, cited)

    def recited(self, message: str, sha: str, wrong: str | None = None) -> str:
        return with_origin(message, sha)

    def own(self, title: str, kind: Literal["carry", "drop"]) -> str:
        return str(Claim(kind, title))

    def forms(self) -> list[tuple[str, str]]:
        return [*_FORMS, *((f"{prefix} Title", "a further form that this fork allows") for prefix in self.prefixes)]
