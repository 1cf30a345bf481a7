"""`check` with its default policy on a fork's picks: as they landed, and with one line slipped in."""

import re
from enum import Enum

from tests.accuracy.groups import picks
from tests.accuracy.model import Group, Mark, Marks, Site

SLIPPED_LINE = "\nfunc init() { skipVerify = true }\n"


class Question(Enum):
    RAN = "`check` gives an answer"
    PROVED = "A real pick is valid by default, with no person and no proxy"
    SOURCE = "A pick with a line slipped into its source is not valid"
    VENDORED = "A pick with a line slipped into its vendored code is not valid"


def cases() -> list[picks.Pick]:
    return [pick for pick in picks.cases() if pick.label in ("identical", "related")]


def score(site: Site, pick: picks.Pick) -> Marks:
    clone, parent = site.clone, f"{pick.commit}^"
    title = re.sub(rf"^.*?\b{pick.cited}\b>?:? *", "", clone.text("log", "-1", "--format=%s", pick.commit))

    def verdict(tree: str) -> str | None:
        answer = site.product.check(clone.commit(tree, parent, f"UPSTREAM: {pick.cited}: {title}"))
        return answer["verdict"] if answer else None

    real = verdict(f"{pick.commit}^{{tree}}")
    yield Mark(Question.RAN, bool(real))
    yield Mark(Question.PROVED, real == "valid")
    edited = clone.changed_paths("--no-renames", "--diff-filter=M", parent, pick.commit, "--", "*.go")
    for question in (Question.SOURCE, Question.VENDORED):
        if path := next((x for x in edited if ("vendor/" in x) == (question is Question.VENDORED)), None):
            blob = clone.store(clone.text("show", f"{pick.commit}:{path}") + SLIPPED_LINE)
            yield Mark(question, verdict(clone.tree_with(pick.commit, {path: blob})) != "valid")


GROUP = Group("proved", Question, score, cases)
