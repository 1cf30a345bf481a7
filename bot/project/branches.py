"""The fork's branches in a clone, from the words that a person types for them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property

from bot.base.errors import BadArgument, BotError
from bot.git.clone import FETCH
from bot.git.objects import is_ancestor, read_refs, resolve
from bot.project.order import age_key, newer_than
from bot.project.project import Project


@dataclass(frozen=True)
class Branch:
    # As a person typed it, or as git lists it.
    name: str
    sha: str


class BranchNames:
    """The fork's branches in a clone. A remote's branch may be named without the remote."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._clone = project.clone

    @classmethod
    def settled(cls, project: Project) -> "BranchNames":
        """The names under the default branch's policy, since an old release branch may have none."""
        usual = cls(project).usual()
        project.settle(usual[-1].sha if usual else project.clone.commit("HEAD"))
        return cls(project)

    def usual(self) -> list[Branch]:
        """The release branches, oldest first, and the default branch."""
        found = self._clone.long_lived_branches(self._project.upstream_remotes)
        # A contributor's own copy repeats the fork's branches.
        distinct = {(self.short(name), sha): Branch(name, sha) for name, sha in reversed(found.items())}
        return self.in_order(distinct.values())

    def in_order(self, branches: Iterable[Branch]) -> list[Branch]:
        return sorted(branches, key=lambda branch: age_key(self.short(branch.name)))

    def newer(self, branch: Branch) -> list[Branch]:
        """The nearest first."""
        usual = self.usual()
        names = [self.short(other.name) for other in usual]
        releases = list(filter(self._project.policy.is_release, names))
        default = next((name for name in names if name not in releases), None)
        wanted = newer_than(self.short(branch.name), releases, default)
        return [other for other, name in zip(usual, names, strict=True) if name in wanted]

    def named(self, words: Sequence[str]) -> list[Branch]:
        """The branches that the words name, in the order given, and each once."""
        return list(dict.fromkeys(branch for word in words for branch in self._matching(word)))

    def of_remote(self, remote: str, words: Sequence[str]) -> list[Branch]:
        """As `named`, but only that remote's branches: a local one may have commits that nobody has pushed."""
        found = self.named([f"{remote}/{self.short(word)}" for word in words])
        if stray := next((branch for branch in found if branch.name not in self._remote), None):
            raise BadArgument(f"{stray.name} is not a branch of {remote}, so no pull request can go into it")
        return found

    def one(self, word: str) -> Branch:
        if not word:
            raise BadArgument("a branch's name is empty; is a variable unset?")
        if sha := resolve(self._clone.git, word):
            return self._unless_stale(Branch(word, sha))
        having = {sha: name for name, sha in reversed(self._remote.items()) if self.short(name) == word}
        if len(having) > 1:
            raise BadArgument(
                f"{word} could be {' or '.join(sorted(having.values()))}; name one",
                correct=(word, min(having.values())),
            )
        for sha, name in having.items():
            return Branch(name, sha)
        raise self._unknown(f"there is no branch {word!r}", word)

    def short(self, name: str) -> str:
        remote, _, rest = name.partition("/")
        return rest if rest and remote in self._clone.remotes else name

    def _unless_stale(self, branch: Branch) -> Branch:
        """A branch that was checked out once, and has only fallen behind since, stands for the remote's."""
        ignored = self._project.upstream_remotes
        if not (copy := self._clone.newer_copy(branch.name, ignored) if branch.name in self._local else None):
            return branch
        if is_ancestor(self._clone.git, branch.sha, copy[1]):
            return Branch(*copy)
        self._clone.warn_if_behind(branch.name, ignored)
        return branch

    def _matching(self, word: str) -> list[Branch]:
        if not re.search(r"[*?\[]", word):
            return [self.one(word)]
        for known in (self._remote, self._local):
            names = [name for name in known if fnmatchcase(name, word) or fnmatchcase(self.short(name), word)]
            distinct = {(self.short(name), known[name]): Branch(name, known[name]) for name in reversed(names)}
            if distinct:
                return self.in_order(distinct.values())
        raise self._unknown(f"no branch matches {word!r}", word)

    def _unknown(self, problem: str, word: str) -> BotError:
        names = (
            [*self._remote, *self._local]
            if self.short(word) != word
            else [*map(self.short, self._remote), *self._local]
        )
        near = get_close_matches(word, names, n=1, cutoff=0.5)
        if near:
            return BadArgument(f"{problem}; did you mean {near[0]}?", correct=(word, near[0]))
        return BotError(f"{problem}; check its spelling", remedy=FETCH)

    @cached_property
    def _remote(self) -> dict[str, str]:
        ignored = self._project.upstream_remotes
        refs = {
            ref.removeprefix("refs/remotes/"): sha for ref, sha in read_refs(self._clone.git, "refs/remotes").items()
        }
        return {
            name: sha
            for name, sha in refs.items()
            if name.partition("/")[0] not in ignored and self.short(name) != "HEAD"
        }

    @cached_property
    def _local(self) -> dict[str, str]:
        return {ref.removeprefix("refs/heads/"): sha for ref, sha in read_refs(self._clone.git, "refs/heads").items()}
