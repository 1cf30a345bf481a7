"""The one rule by which a backport gets a branch, on the server and in a terminal. Nobody's commits are replaced."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from bot.git.objects import Commit


@dataclass(frozen=True)
class BranchClaim:
    branch: str
    # Its head, if it exists. Whoever writes the branch must do so on condition that it is still there.
    head: str = ""
    # That head is the backport already.
    is_current: bool = False


def branch_names(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}-{n}" for n in count(2))


def claim_branch(
    stem: str,
    heads: Mapping[str, str],
    is_current: Callable[[str], bool],
    is_ours: Callable[[str], bool] = lambda _head: False,
    is_spoken_for: Callable[[str], bool] = lambda _branch: False,
) -> BranchClaim:
    """The first name that is free, that holds this backport on the target's tip, or whose head we provably made."""

    def claim(branch: str) -> BranchClaim | None:
        if is_spoken_for(branch) or any(other.startswith(f"{branch}/") for other in heads):
            return None
        if not (head := heads.get(branch)):
            return BranchClaim(branch)
        if is_current(head):
            return BranchClaim(branch, head, is_current=True)
        return BranchClaim(branch, head) if is_ours(head) else None

    return next(filter(None, map(claim, branch_names(stem))))


def are_alike(found: Sequence[Commit], made: Sequence[Commit]) -> bool:
    """Whether the commits have the same base, trees and messages. Signing by GitHub adds a co-author."""

    def substance(commits: Sequence[Commit]) -> list[object]:
        words = ([x for x in c.message.splitlines() if x and not x.startswith("Co-authored-by: ")] for c in commits)
        return [commits[0].parents, *((commit.tree, len(commit.parents)) for commit in commits), *words]

    return bool(found and made) and substance(found) == substance(made)
