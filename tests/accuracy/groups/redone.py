"""`pick`, unattended, on the commit that each real pick was made on. Regenerating needs a network, and is left out."""

from enum import Enum

from tests.accuracy.groups import picks, proved
from tests.accuracy.groups.replays import is_source
from tests.accuracy.model import Group, LeftOut, Mark, Marks, Site


class Question(Enum):
    RAN = "`pick` finishes, or stops at a conflict, without an error"
    FINISHED = "A real pick is redone without a person"
    SOURCE = "It then has the maintainers' source"


def score(site: Site, pick: picks.Pick) -> Marks:
    answer = site.product.ask("pick", str(pick.cited), "--to", site.clone.text("rev-parse", f"{pick.commit}^"))
    if not answer:
        yield LeftOut("It cannot be picked offline, or the mirror lacks one of its files.")
        return
    [row] = answer["branches"]
    if row["already_there"]:
        yield LeftOut("The branch has the change already.")
        return
    yield Mark(Question.FINISHED, bool(row["created"]), " ".join(row["conflicts"][:3]))
    if row["created"]:
        yield Mark(Question.SOURCE, not any(map(is_source, site.clone.changed_paths(row["created"], pick.commit))))


GROUP = Group("redone", Question, score, proved.cases)
