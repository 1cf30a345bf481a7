"""git's own convention: subjects are free, and a line of the message names the commit that was picked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Literal

from bot.project.conventions.model import Claim, Reading, claim_with_prefix
from bot.project.conventions.trailer.citations import cited_commits, hints_in, pull_url_in, with_id_replaced
from bot.project.conventions.trailers import origin_line, with_origin

_REVERTS = re.compile(r'(?:(?:Revert|Reapply) ")*')


@dataclass(frozen=True)
class TrailerConvention:
    # These mark the branch's own changes.
    prefixes: Sequence[str] = ()
    # A pick's subject gets this. It proves nothing, and nothing requires it.
    pick_prefix: str = ""
    cites_commits: ClassVar[bool] = True

    def read(self, message: str) -> Reading:
        subject = message.partition("\n")[0].strip()
        # Rebases leave `-x` lines in own changes too, and those say nothing of upstream.
        if own := self._marked(subject):
            return Reading(own, True, own.title)
        commits = cited_commits(message)
        if commits:
            return Reading(Claim("pick", subject), True, subject, commits=commits)
        return Reading(None, True, subject, find_hints=partial(hints_in, message), pull_url=pull_url_in(message))

    def cite(self, message: str, sha: str, number: int | None = None, repository: str | None = None) -> str:
        return with_origin(self.title(message), sha)

    def title(self, title: str, number: int | None = None, repository: str | None = None) -> str:
        return title if title.startswith(self.pick_prefix) else f"{self.pick_prefix} {title}"

    def corrected(self, reading: Reading, number: int) -> None:
        return None

    def recited(self, message: str, sha: str, wrong: str | None = None) -> str:
        return with_id_replaced(message, wrong, sha) or with_origin(message, sha)

    def own(self, title: str, kind: Literal["carry", "drop"]) -> str:
        marks = (prefix for prefix in self.prefixes if claim_with_prefix(prefix, title).kind == kind)
        return f"{next(marks, '')} {title}".strip()

    def forms(self) -> list[tuple[str, str]]:
        return [
            (origin_line("ID"), "a backport, as `git cherry-pick -x` writes it"),
            *((f"{prefix} Title", "the branch's own change") for prefix in self.prefixes),
        ]

    def _marked(self, subject: str) -> Claim | None:
        reverts = match[0] if (match := _REVERTS.match(subject)) else ""
        for prefix in sorted(self.prefixes, key=len, reverse=True):
            if subject.startswith(prefix):
                return claim_with_prefix(prefix, subject.removeprefix(prefix))
            if subject.startswith(prefix, len(reverts)):
                claim = claim_with_prefix(prefix, subject[len(reverts) + len(prefix) :].rstrip('"'))
                return replace(claim, revert=reverts.count("Revert") % 2 == 1)
        return None
