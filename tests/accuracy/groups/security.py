"""`where` and `pick` on real security fixes, held against the backports that the maintainers made."""

from enum import Enum

from tests.accuracy.backportbench import Backport
from tests.accuracy.baseline import beyond_spacing, cherry_picked, is_code
from tests.accuracy.model import Group, Mark, Marks, Site
from tests.accuracy.product import TRAILER
from tests.accuracy.repository import Repository


class Question(Enum):
    RAN = "`where` and `pick` both give an answer about a security fix"
    ABSENT = "A fix is not called present before its backport"
    FOUND = "A fix is found, in whole or in part, after its backport"
    PRESENT = "A fix is called present after its backport"
    PICKED = "`pick` gives the same code as the maintainers' backport"
    GIT_PICKED = "For comparison, `git cherry-pick` gives that code"
    NO_WORSE = "`pick` gives that code, or else `git cherry-pick` does not either"
    SETTLED = "Where git stops at a conflict and `pick` settles it, the code is the maintainers'"


def score(site: Site, backport: Backport) -> Marks:
    branch = site.clone.text("rev-parse", f"{backport.commit}^")
    states = site.product.where(backport.fix, [branch, backport.commit], *TRAILER)
    picked = site.product.ask("pick", backport.fix, "--to", branch, *TRAILER)
    yield Mark(Question.RAN, bool(states and picked))
    if not (states and picked):
        return
    before, after = states
    yield Mark(Question.ABSENT, before != "present")
    yield Mark(Question.FOUND, after in ("partial", "present"), after)
    yield Mark(Question.PRESENT, after == "present", after)

    by_bot, by_git = picked["branches"][0]["created"], cherry_picked(site.clone, backport)
    bot_is_right = _has_same_code(site.clone, by_bot, backport.commit)
    git_is_right = _has_same_code(site.clone, by_git, backport.commit)
    yield Mark(Question.PICKED, bot_is_right)
    yield Mark(Question.GIT_PICKED, git_is_right)
    yield Mark(Question.NO_WORSE, bot_is_right >= git_is_right)
    if by_bot and not by_git:
        yield Mark(Question.SETTLED, bot_is_right)


def _has_same_code(clone: Repository, result: str | None, real: str) -> bool:
    if not result:
        return False
    paths = list(filter(is_code, clone.changed_paths(result, real)))
    diff = beyond_spacing(clone, result, real, *paths) if paths else []
    return not any(line.startswith(("@@", "Binary files")) for line in diff)


GROUP = Group("security", Question, score, cases=None)
