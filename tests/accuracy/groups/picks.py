"""`check` on a fork's picks. Each is committed again under its own number, under wrong ones, or under none."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import cache

from tests.accuracy.model import Case, Group, LeftOut, Mark, Marks, Site, labelled
from tests.accuracy.product import RELATED, Answer
from tests.accuracy.repository import Repository

# It gives no hint of where a change came from.
BLAND_TITLE = "Take one more change"


class Question(Enum):
    RAN = "`check` gives an answer"
    EXACT = "An exact pick is recognised as its pull request, or as a part of it"
    ADAPTED = "A pick that was adapted to the fork is accepted under `content: related`"
    UNRELATED = "A pick that cites an unrelated pull request is stopped"
    MISTYPED = "A pick under a mistyped number is stopped"
    OTHER_BUMP = "A dependency bump under the number of another module's bump is stopped"
    SUGGESTED = "The right number is suggested for a pick with a wrong one, or none"
    REVERTED = "A pick of a change that upstream has reverted is stopped"


@dataclass(frozen=True)
class Pick(Case):
    label: str
    cited: int | None = None
    origin: int | None = None
    other_bump: int | None = None


def cases() -> list[Pick]:
    return [Pick(**row) for row in labelled("picks")]


def score(site: Site, pick: Pick) -> Marks:
    if not pick.cited:
        yield from _as_labelled(site, pick, BLAND_TITLE)
        return
    subject, _, body = site.clone.text("log", "-1", "--format=%s%n%b", pick.commit).partition("\n")
    title = re.sub(rf"^.*?\b{pick.cited}\b>?:? *", "", subject)
    yield from _as_labelled(site, pick, f"UPSTREAM: {pick.cited}: {title}\n\n{body}")
    if pick.label == "identical":
        yield from _mistyped(site, pick, pick.cited, title)
    if pick.other_bump:
        answer = _checked(site, pick, f"UPSTREAM: {pick.other_bump}: {title}")
        yield Mark(Question.RAN, bool(answer), "under another bump's number")
        if answer:
            yield Mark(Question.OTHER_BUMP, answer["verdict"] != "valid")


def _as_labelled(site: Site, pick: Pick, message: str) -> Marks:
    answer = _checked(site, pick, message)
    yield Mark(Question.RAN, bool(answer))
    if not answer:
        return
    accepted = answer["verdict"] == "valid"
    match pick.label:
        case "identical":
            yield Mark(Question.EXACT, answer["content"] in ("identical", "partial"))
        case "related" if not accepted and _needs_a_later_commit(site.clone, pick.commit):
            yield LeftOut("It has conflict markers or stale vendoring, so it is right to stop it when it is alone.")
        case "related":
            yield Mark(Question.ADAPTED, accepted)
        case "unrelated":
            yield Mark(Question.UNRELATED, not accepted)
        case "reverted":
            yield Mark(Question.REVERTED, not accepted)
    if pick.origin:
        yield Mark(Question.SUGGESTED, _suggests(site, pick, answer, pick.origin))


def _mistyped(site: Site, pick: Pick, cited: int, title: str) -> Marks:
    # A slip in the tens digit, which lands on a pull request that has merged too.
    others = sorted(_merged_numbers(site.upstream) - {cited})
    typo = min(others, key=lambda number: min(abs(number - cited - 10), abs(number - cited + 10)))
    answer = _checked(site, pick, f"UPSTREAM: {typo}: {title}")
    detail = f"as {typo}"
    yield Mark(Question.RAN, bool(answer), detail)
    if not answer:
        return
    accepted = answer["verdict"] == "valid"
    if accepted and _has_same_patch(site, pick, answer["upstream_pr"]):
        yield LeftOut(f"Its mistyped number, {typo}, happens to name the same patch.")
        return
    yield Mark(Question.MISTYPED, not accepted, detail)
    yield Mark(Question.SUGGESTED, _suggests(site, pick, answer, cited), detail)


def _checked(site: Site, pick: Pick, message: str) -> Answer | None:
    return site.product.check(site.clone.reworded(pick.commit, message), *RELATED)


def _suggests(site: Site, pick: Pick, answer: Answer, origin: int) -> bool:
    if not (prefix := re.match(r"UPSTREAM: (\d+): ", answer["suggested_subject"] or "")):
        return False
    number = int(prefix[1])
    return number == origin or _has_same_patch(site, pick, number)


def _merge_pattern(number: str) -> str:
    """GitHub's subjects for a merge and for a squash. Python and git both read this pattern."""
    return rf"^Merge pull request #({number}) |\(#({number})\)$"


@cache
def _merged_numbers(upstream: Repository) -> set[int]:
    subjects = upstream.text("log", "--branches", "--format=%s")
    return {int(found[1] or found[2]) for found in re.finditer(_merge_pattern("[0-9]+"), subjects, re.MULTILINE)}


def _has_same_patch(site: Site, pick: Pick, number: int) -> bool:
    """Upstream may merge one patch twice, as when it backports it, and then either number is right."""
    patches = ("log", "--patch", "--diff-merges=first-parent")
    ours = site.clone.patch_ids(*patches, "-1", pick.commit)
    merges = site.upstream.lines("rev-list", "--branches", "-E", f"--grep={_merge_pattern(str(number))}")
    return any(ours & site.upstream.patch_ids(*patches, f"{merge}^..{merge}") for merge in merges)


def _needs_a_later_commit(clone: Repository, commit: str) -> bool:
    changed = clone.changed_paths("--no-renames", f"{commit}^", commit)
    for path in changed:
        folder, slash, name = path.rpartition("/")
        listing = f"{folder}{slash}vendor/modules.txt"
        if name == "go.mod" and listing not in changed and clone.blob(commit, listing):
            return True
    own = [path for path in changed if "vendor/" not in path]
    return bool(own and clone.changed_paths("-G^<<<<<<< ", f"{commit}^", commit, "--", *own))


GROUP = Group("picks", Question, score, cases, seconds=None)
