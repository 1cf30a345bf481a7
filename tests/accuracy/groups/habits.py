"""`check` on commits of release branches, just as they landed, in projects that have their own ways of citing."""

from dataclasses import dataclass, replace
from enum import Enum

from tests.accuracy.model import Case, Group, Mark, Marks, Site, labelled
from tests.accuracy.product import RELATED, TRAILER


class Question(Enum):
    RAN = "`check` gives an answer about a release branch's commit, with no configuration"
    CITED = "A backport that cites its origin in the project's own way is accepted"
    UNCITED = "A backport that cites nothing, or only a ticket, is still compared with a change on the default branch"
    ORIGIN = "The commit that a backport came from is named"
    OWN = "A release branch's own commit is not called invalid"


@dataclass(frozen=True)
class Landed(Case):
    label: str
    origin: str | None = None

    @property
    def needed_commits(self) -> tuple[str, ...]:
        return (self.commit, self.origin) if self.origin else (self.commit,)


def cases() -> list[Landed]:
    return [Landed(**row) for row in labelled("habits")]


def score(site: Site, landed: Landed) -> Marks:
    # The command must see for itself that the project is its own upstream.
    answer = replace(site.product, upstream=None).check(landed.commit, *TRAILER, *RELATED)
    yield Mark(Question.RAN, bool(answer))
    if not answer:
        return
    if landed.label == "own":
        yield Mark(Question.OWN, answer["verdict"] != "invalid")
        return
    if landed.label in ("none", "same-issue-key"):
        yield Mark(Question.UNCITED, answer["content"] is not None)
    else:
        yield Mark(Question.CITED, answer["verdict"] == "valid")
    # If the origin is a merge, any commit that it brought in will do.
    origins = site.clone.lines("rev-list", f"{landed.origin}^..{landed.origin}")
    named = [*answer["upstream_commits"], answer["upstream_commit"], answer["suggested_commit"]]
    yield Mark(Question.ORIGIN, any(sha in origins for sha in named))


GROUP = Group("habits", Question, score, cases, seconds=None)
