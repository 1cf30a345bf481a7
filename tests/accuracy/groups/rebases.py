"""The review that `check` gives of a real rebase, and of the same rebase with two faults planted in it."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum

from tests.accuracy.model import Case, Group, LeftOut, Mark, Marks, Site, labelled
from tests.accuracy.product import Answer
from tests.accuracy.repository import GitFailed, Repository

_NOT_GENERATED = ("--", ".", ":(exclude,glob)**/go.sum", ":(exclude,glob)**/vendor/**")
_STRAY_LINE = "This line came from neither side."


class Question(Enum):
    RAN = "`check` gives an answer about a rebase"
    RECOGNISED = "A rebase is recognised, with the upstream commit that it moves to"
    KNOWN_LOSS = "A commit of the fork's that a rebase really lost is named"
    REMOVED = "A line of the fork's that is taken out during a rebase is shown as lost"
    ADDED = "A line that is slipped into a rebase is shown as new"
    BRIEF = "The review is at most a tenth and 20 lines longer than a plain comparison of the fork's two diffs"


@dataclass(frozen=True)
class Rebase(Case):
    before: str
    head: str
    target: str
    lost: list[str] = field(default_factory=list)

    @property
    def needed_commits(self) -> tuple[str, ...]:
        return self.commit, self.before, self.head, self.target


def cases() -> list[Rebase]:
    return [Rebase(**row) for row in labelled("rebases")]


def score(site: Site, rebase: Rebase) -> Marks:
    answer = site.product.ask("check", f"{rebase.before}..{rebase.head}")
    yield Mark(Question.RAN, bool(answer))
    if not answer:
        return
    review = answer.get("rebase") or {}
    yield Mark(Question.RECOGNISED, review.get("target") == rebase.target)
    if not review:
        return
    if rebase.lost:
        fates = [carry["fate"] for carry in review["carries"] if carry["sha"] in rebase.lost]
        yield Mark(Question.KNOWN_LOSS, "lost" in fates or "changed" in fates)
    try:
        base = site.clone.text("merge-base", rebase.before, rebase.target)
        plain = _plain_length(site.clone, rebase, base)
        spoilt = _spoil(site.clone, rebase, base)
    except GitFailed as error:
        yield LeftOut(f"Its length is not measured, and no fault is planted, because {error}")
        return
    length = len(_shown(review, "lost_lines") + _shown(review, "new_lines"))
    yield Mark(Question.BRIEF, length <= 1.1 * plain + 20, f"{length} lines against {plain}")
    if not spoilt:
        yield LeftOut("It has no line whose removal would surely be a loss, so no fault is planted.")
        return
    head, removed = spoilt
    review = (site.product.ask("check", f"{rebase.before}..{head}") or {}).get("rebase") or {}
    yield Mark(Question.REMOVED, any(removed in line for line in _shown(review, "lost_lines")))
    yield Mark(Question.ADDED, any(_STRAY_LINE in line for line in _shown(review, "new_lines")))


def _shown(review: Answer, key: str) -> list[str]:
    return [line for excerpt in review.get(key, ()) for line in excerpt["lines"]]


def _plain_length(clone: Repository, rebase: Rebase, base: str) -> int:
    """How many lines are in only one of the fork's diffs from upstream: the old one and the new."""
    balance: Counter[tuple[str, str]] = Counter()
    for weight, span in ((1, (base, rebase.before)), (-1, (rebase.target, rebase.commit))):
        file = ""
        for line in clone.lines("diff", "--unified=0", "--no-renames", *span, *_NOT_GENERATED):
            if line.startswith("diff --git"):
                file = line
            elif line[:1] in ("+", "-") and line[:4] not in ("+++ ", "--- "):
                balance[file, line] += weight
    return sum(map(abs, balance.values()))


def _spoil(clone: Repository, rebase: Rebase, base: str) -> tuple[str, str] | None:
    """A head that has lost one line and gained another, and the line that it has lost."""
    if clone.run("merge-base", "--is-ancestor", rebase.before, rebase.head, ok=(0, 1)).returncode:
        return None  # merging such a head might restore the line
    for path in _untouched_own_files(clone, rebase, base):
        lines = clone.lines("cat-file", "blob", f"{rebase.head}:{path}")
        longest = max(lines, key=len, default="")
        if len(longest) in range(11, 200) and lines.count(longest) == 1:
            lines.remove(longest)
            blobs = {path: clone.store("\n".join(lines) + "\n"), "stray.txt": clone.store(f"{_STRAY_LINE}\n")}
            tree = clone.tree_with(rebase.head, blobs)
            return clone.commit(tree, rebase.head, "UPSTREAM: <carry>: Adjust two files"), longest.strip()
    return None


def _untouched_own_files(clone: Repository, rebase: Rebase, base: str) -> list[str]:
    """Code and build files that only the fork has, and that came through the rebase as they were."""

    def paths(kinds: str, old: str, new: str) -> set[str]:
        return set(clone.changed_paths("--no-renames", f"--diff-filter={kinds}", old, new, *_NOT_GENERATED))

    own = paths("A", base, rebase.before) & paths("A", rebase.target, rebase.head)
    touched = paths("M", rebase.before, rebase.head) | paths("ADM", rebase.head, rebase.commit)
    endings = (".go", ".sh", ".yaml", "OWNERS")
    return sorted(path for path in own - touched if path.endswith(endings) or "Dockerfile" in path)


GROUP = Group("rebases", Question, score, cases)
