"""Which commits count on which branch. A rebase ties the old history on, and takes nothing from it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from bot.git.lineage import Lineage
from bot.git.objects import is_ancestor
from bot.git.patches import Span
from bot.git.run import EMPTY_TREE, Git, lines


class Ancestry:
    """Knows nothing of what came before all of `starts`, which is most of a history."""

    def __init__(self, git: Git, lineages: Mapping[str, Lineage], starts: Collection[str]) -> None:
        self._git = git
        self._lineages = lineages
        self._bits = {tip: 1 << place for place, tip in enumerate(lineages)}
        floor = "" if EMPTY_TREE in starts else git.text("merge-base", "--octopus", *starts, ok=(0, 1))
        revisions = lines([*lineages, *(set(starts) - {EMPTY_TREE}), *(f"^{sha}" for sha in floor.split())])
        listed = git.text("rev-list", "--topo-order", "--parents", "--stdin", stdin=revisions).splitlines()
        # Newest first.
        self._parents = {sha: parents for sha, *parents in map(str.split, listed)}
        self._ages = {sha: age for age, sha in enumerate(self._parents)}
        self._under: dict[str, dict[str, int]] = {}
        self._reached = self._spread((tip, bit) for tip, bit in self._bits.items())
        self._live = self._spread((base, self._bits[tip]) for tip, own in lineages.items() for base in own.bases)
        for tip, own in lineages.items():
            for commit in own.commits:
                self._live[commit.sha] |= self._bits[tip]

    def has(self, tip: str, sha: str) -> bool:
        return sha in self._ages and bool(self._live.get(sha, 0) & self._bits[tip])

    def has_own_commits(self, tip: str) -> bool:
        return bool(self._lineages[tip].commits)

    def left_behind(self, tip: str, sha: str) -> bool:
        return sha in self._ages and bool(self._reached.get(sha, 0) & self._bits[tip]) and not self.has(tip, sha)

    def precedes(self, sha: str, start: str) -> bool:
        """Whether one of the `starts` descends from the commit."""
        if start not in self._under:
            self._under[start] = self._spread([(start, 1)])
        return bool(self._under[start].get(sha))

    def is_ancestor(self, older: str, newer: str) -> bool:
        """This is for any two commits. git is asked only about those that are not known here."""
        are_known = older in self._ages and newer in self._ages
        return self.precedes(older, newer) if are_known else is_ancestor(self._git, older, newer)

    def age(self, sha: str) -> int:
        """Greater than that of any commit which descends from it."""
        return self._ages[sha]

    @property
    def spans(self) -> list[Span]:
        """The changes of the commits that count on any branch, without the merges."""
        return [
            (parents[0] if parents else EMPTY_TREE, sha)
            for sha, parents in self._parents.items()
            if len(parents) < 2 and self._live.get(sha)
        ]

    def _spread(self, seeds: Iterable[tuple[str, int]]) -> dict[str, int]:
        bits: dict[str, int] = defaultdict(int)
        for sha, bit in seeds:
            bits[sha] |= bit
        for sha, parents in self._parents.items():
            for parent in parents if sha in bits else ():
                bits[parent] |= bits[sha]
        return bits
