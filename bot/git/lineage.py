"""Which of a branch's commits are the fork's own, and still count."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from bot.git.objects import Commit, iter_commits, read_commits
from bot.git.run import Git


@dataclass(frozen=True)
class Lineage:
    # Parents first, merges included.
    commits: tuple[Commit, ...]
    # The merges that took one parent's files and nothing of the other's.
    one_sided: frozenset[str]
    # How many commits those merges left behind.
    superseded: int
    # The commits, not the fork's own, that these stand on.
    bases: frozenset[str]

    @classmethod
    def empty(cls, head: str) -> "Lineage":
        """For a head that is not the fork's own."""
        return cls((), frozenset(), 0, frozenset([head]))


def own_commits(git: Git, head: str, excluded: Iterable[str]) -> Lineage:
    """What `head` adds to the excluded tips, without the history that a `merge -s ours` only ties on."""
    return lineages(git, [head], excluded)[head]


def lineages(git: Git, heads: Collection[str], excluded: Iterable[str]) -> dict[str, Lineage]:
    """`own_commits` for several heads, in one walk."""
    commits = list(iter_commits(git, [*heads, *(f"^{sha}" for sha in excluded)], "--topo-order", "--reverse"))
    trees = {commit.sha: commit.tree for commit in commits}
    outside = {parent for commit in commits for parent in commit.parents} - trees.keys()
    trees |= {sha: commit.tree for sha, commit in read_commits(git, outside).items()}
    found = {}
    for head in heads:
        own = _reached(commits, head) if len(heads) > 1 else commits
        found[head] = _trace(own, trees) if own else Lineage.empty(head)
    return found


def _reached(commits: Sequence[Commit], head: str) -> list[Commit]:
    wanted = {head}
    for commit in reversed(commits):
        if commit.sha in wanted:
            wanted.update(commit.parents)
    return [commit for commit in commits if commit.sha in wanted]


def _trace(commits: Sequence[Commit], trees: Mapping[str, str]) -> Lineage:
    # Ancestors as the bits of a number: a fork of many rebases has thousands of commits.
    reach: dict[str, int] = {}
    for position, commit in enumerate(commits):
        reach[commit.sha] = 1 << position
        for parent in commit.parents:
            reach[commit.sha] |= reach.get(parent, 0)
    live: list[Commit] = []
    one_sided: set[str] = set()
    bases: set[str] = set()
    dead = 0
    for position, commit in reversed(list(enumerate(commits))):
        if dead >> position & 1:
            continue
        live.append(commit)
        same = [parent for parent in commit.parents if trees[parent] == commit.tree] if commit.is_merge else []
        if same:
            one_sided.add(commit.sha)
            dead |= reach[commit.sha] & ~reach.get(same[0], 0) & ~(1 << position)
        bases.update(parent for parent in same[:1] or commit.parents if parent not in reach)
    return Lineage(tuple(reversed(live)), frozenset(one_sided), dead.bit_count(), frozenset(bases))
