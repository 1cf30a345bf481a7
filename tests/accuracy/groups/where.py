"""`where` on a fork's picks, asked of the branch just before each and just after it."""

from enum import Enum

from tests.accuracy.groups import picks
from tests.accuracy.model import Group, Mark, Marks, Site


class Question(Enum):
    RAN = "`where` gives an answer about an exact or adapted pick"
    EXACT = "An exact pick is found on a branch, although its message cites nothing"
    ADAPTED = "An adapted pick is found on a branch"
    RAN_UNRELATED = "`where` gives an answer about a wrongly cited number, which may name no merged pull request"
    UNRELATED = "A commit that cites a pull request but makes another change is not taken for it"


def cases() -> list[picks.Pick]:
    return [pick for pick in picks.cases() if pick.cited and pick.label in ("identical", "related", "unrelated")]


def score(site: Site, pick: picks.Pick) -> Marks:
    citation = "<carry>" if pick.label == "identical" else pick.cited
    tip = site.clone.reworded(pick.commit, f"UPSTREAM: {citation}: {picks.BLAND_TITLE}")
    states = site.product.where(str(pick.cited), [f"{tip}^", tip])
    yield Mark(Question.RAN_UNRELATED if pick.label == "unrelated" else Question.RAN, bool(states))
    if not states:
        return
    before, after = states
    improved = _extent(after) > _extent(before)
    detail = f"{before}, then {after}"
    if pick.label == "unrelated":
        yield Mark(Question.UNRELATED, not improved, detail)
    else:
        # A pull request may be picked in several commits, and a middle one leaves it partial.
        found = improved or before == after == "partial"
        yield Mark(Question.EXACT if pick.label == "identical" else Question.ADAPTED, found, detail)


def _extent(state: str) -> int:
    return {"present": 2, "partial": 1}.get(state, 0)


GROUP = Group("where", Question, score, cases)
