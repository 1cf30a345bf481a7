"""`rebase`, unattended, on those real rebases in which a plain merge leaves nothing in the source to decide."""

from dataclasses import replace
from enum import Enum

from tests.accuracy.groups import rebases
from tests.accuracy.model import Group, LeftOut, Mark, Marks, Site
from tests.accuracy.product import ANSWERED
from tests.accuracy.repository import GitFailed, Repository

# The merge base and upstream have the file, and the fork has deleted it.
_DELETED_IN_FORK = {1, 3}


class Question(Enum):
    RAN = "`rebase` finishes, or stops at a conflict, without an error"
    FINISHED = "A past rebase that has no conflict in source is redone without a person"
    SAME_FILES = "It gives the maintainers' files, where git's plain merge gives them"


def score(site: Site, rebase: rebases.Rebase) -> Marks:
    try:
        merged, conflicts = _plain_merge(site.clone, rebase)
    except GitFailed as error:
        yield LeftOut(f"git cannot merge it: {error}")
        return
    if any(stages != _DELETED_IN_FORK for stages in conflicts.values()):
        yield LeftOut("git's plain merge has a conflict in source.")
        return
    with site.clone.scratch_clone() as work:
        if not (_checks_out(work, rebase.target) and _checks_out(work, rebase.before)):
            yield LeftOut("It cannot be checked out cleanly. The mirror may lack a file.")
            return
        status, _ = replace(site.product, folder=work.path).run("rebase", rebase.before, "--onto", rebase.target)
        yield Mark(Question.RAN, status in ANSWERED)
        yield Mark(Question.FINISHED, status == 0)
        # Otherwise the maintainers made further edits, which no tool could foresee.
        if _differing_source(site.clone, merged, rebase.head).issubset(conflicts):
            yield Mark(Question.SAME_FILES, status == 0 and not _differing_source(work, "HEAD", rebase.head))


def is_source(path: str) -> bool:
    *folders, name = path.split("/")
    return "vendor" not in folders and name not in ("go.mod", "go.sum", "go.work", "go.work.sum")


def _plain_merge(clone: Repository, rebase: rebases.Rebase) -> tuple[str, dict[str, set[int]]]:
    """The merged tree, and the stages of each source file that conflicts."""
    output = clone.text("merge-tree", "--write-tree", "--no-messages", "-z", rebase.before, rebase.target, ok=(0, 1))
    tree, *entries = output.rstrip("\0").split("\0")
    conflicts: dict[str, set[int]] = {}
    for entry in entries:
        facts, _, path = entry.partition("\t")
        if is_source(path):
            conflicts.setdefault(path, set()).add(int(facts.split()[2]))
    return tree, conflicts


def _checks_out(work: Repository, commit: str) -> bool:
    try:
        # git may complain of a blob that it lacks, and still exit with 0.
        return not work.run("checkout", "--quiet", "--detach", commit).stderr
    except GitFailed:
        return False


def _differing_source(clone: Repository, ours: str, theirs: str) -> set[str]:
    return set(filter(is_source, clone.changed_paths(ours, theirs)))


GROUP = Group("replays", Question, score, rebases.cases, seconds=None)
