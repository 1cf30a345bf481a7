"""`advisories` on real records of Go's database whose links to their fixes are taken out."""

import json
import tempfile
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from tests.accuracy.fixed_releases import DATABASE
from tests.accuracy.model import Case, Group, Mark, Marks, Site, labelled
from tests.accuracy.product import TRAILER


class Question(Enum):
    RAN = "`advisories` gives an answer"
    FIRST = "The fix is the first candidate, in projects that the ranking was tuned on"
    FIVE = "It is among the five"
    NEW_FIRST = "The fix is the first candidate, in other projects"
    NEW_FIVE = "It is among the five there"


@dataclass(frozen=True)
class Flaw(Case):
    record: str
    fixes: list[str]
    tuned: bool

    @property
    def other_repositories(self) -> tuple[str, ...]:
        return (DATABASE,)


def score(site: Site, flaw: Flaw) -> Marks:
    record = json.loads(site.others[DATABASE].text("show", f"HEAD:data/osv/{flaw.record}.json"))
    # A record's list of functions is worked out from its fix, so that goes too.
    record["affected"] = [{"package": each["package"], "ranges": each["ranges"]} for each in record["affected"]]
    del record["references"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "record.json").write_text(json.dumps(record))
        answer = site.product.ask(
            "advisories", flaw.commit, "--upstream", flaw.upstream, *TRAILER, "--advisories", folder
        )
    yield Mark(Question.RAN, bool(answer))
    proposed = [each["sha"] for advisory in (answer["advisories"] if answer else ()) for each in advisory["candidates"]]
    is_fix = [not set(flaw.fixes).isdisjoint(site.upstream.lines("rev-list", sha, f"^{sha}^")) for sha in proposed]
    yield Mark(Question.FIRST if flaw.tuned else Question.NEW_FIRST, any(is_fix[:1]), flaw.record)
    yield Mark(Question.FIVE if flaw.tuned else Question.NEW_FIVE, any(is_fix), flaw.record)


def cases() -> list[Flaw]:
    return [Flaw(**row) for row in labelled("fixes")]


GROUP = Group("candidates", Question, score, cases)
