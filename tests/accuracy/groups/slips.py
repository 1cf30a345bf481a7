"""`check` and `where` on backports of security fixes that have been spoilt on purpose."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

from tests.accuracy.backportbench import Backport
from tests.accuracy.baseline import beyond_spacing, cherry_picked
from tests.accuracy.model import Group, Mark, Marks, Site
from tests.accuracy.product import TRAILER, Answer
from tests.accuracy.spoiling import Spoiler


class Question(Enum):
    RAN = "`check` and `where` give an answer about a backport and all its spoilt copies"
    ONLY_GITS = "Nothing is called identical unless `git cherry-pick` gives the same files"
    CLEAN = "A backport that is just what `git cherry-pick` gives is called identical"
    NOTICED = "A forgotten hunk or a blindly resolved conflict is stopped, or changes what the reviewer is shown"
    HALF_VALID = "A fix that lacks one hunk is not valid"
    HALF = "A fix that lacks one hunk is not called present"
    TESTS_ALONE = "A fix of which only the tests and notes were backported is not called present"
    UNDONE = "A fix whose code a later commit undid is not called present"


def score(site: Site, backport: Backport) -> Marks:
    clone, spoiler = site.clone, Spoiler(site.clone, backport)

    def commit(tree: str) -> str:
        message = f"Backport a fix\n\n(cherry picked from commit {backport.fix})"
        return clone.commit(tree, f"{backport.commit}^", message)

    real = clone.text("rev-parse", f"{backport.commit}^{{tree}}")
    half, tests = spoiler.without_a_hunk(), spoiler.without_code()
    # A blind resolution is no slip if the maintainers chose the same.
    slips = [
        tree
        for tree in dict.fromkeys([half, *spoiler.with_blind_resolutions()])
        if tree and any(line.startswith("@@") for line in beyond_spacing(clone, tree, real))
    ]
    answers = {tree: site.product.check(commit(tree), *TRAILER) or {} for tree in (real, *slips)}
    yield from _mark_checks(answers, real, cherry_picked(clone, backport))

    if half in answers:
        yield Mark(Question.HALF_VALID, answers[half].get("verdict") != "valid")

    tips = {Question.HALF: commit(half)} if half else {}
    if tests:
        tips[Question.TESTS_ALONE] = commit(tests)
        tips[Question.UNDONE] = clone.commit(tests, commit(real), "Simplify the code")
    states = site.product.where(backport.fix, list(tips.values()), *TRAILER) if tips else []
    yield Mark(Question.RAN, states is not None and all(answers.values()))
    if states:
        for question, state in zip(tips, states, strict=True):
            yield Mark(question, state != "present")


def _mark_checks(answers: Mapping[str, Answer], real: str, by_git: str | None) -> Marks:
    """The answer for a tree is empty if `check` failed. That lets nothing through, and RAN counts it as wrong."""
    identical = {tree for tree, answer in answers.items() if answer.get("content") == "identical"}
    yield Mark(Question.ONLY_GITS, identical <= {by_git})
    if real == by_git and answers[real].get("content"):
        yield Mark(Question.CLEAN, real in identical)
    if spoilt := [answer for tree, answer in answers.items() if tree != real]:
        yield Mark(Question.NOTICED, not any(_goes_unnoticed(answer, answers[real]) for answer in spoilt))


def _goes_unnoticed(spoilt: Answer, real: Answer) -> bool:
    shown = _shown(spoilt)
    return spoilt.get("verdict") == "valid" and (not any(shown) or shown == _shown(real))


def _shown(answer: Answer) -> list[Any]:
    return [answer.get(key) for key in ("differences", "missing_files", "generated_files", "modules")]


GROUP = Group("slips", Question, score, cases=None)
