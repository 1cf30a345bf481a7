"""Finding the copies that somebody has made of a change: on other branches, and in open pull requests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Protocol

from bot.base.names import SHORTEST_ID
from bot.changes import Locator, Presence
from bot.git.diffs import changed_paths
from bot.git.objects import Commit, ancestors_among, iter_commits, merge_base
from bot.git.patches import Span, iter_changed_files
from bot.tasks.pick.own import locate_own
from bot.tasks.pick.steps import Step
from bot.tasks.pick.wanted import Wanted, change_of

# A pull request with more commits is a rebase, and no backport.
_MOST_COMMITS = 250


@dataclass(frozen=True)
class OpenPull:
    number: int
    base: str
    head: str
    author: str | None
    # Its branch is in the repository itself, so only people with write access can have pushed to it.
    is_own_branch: bool


class OpenPulls(Protocol):
    """A repository's open pull requests, whose commits have been fetched by the time that they are returned."""

    def into(self, branch: str) -> list[OpenPull]: ...

    def is_trusted(self, pull: OpenPull) -> bool:
        """Whether its commits may be pushed elsewhere. An outsider's would reach workflows that have secrets."""


class Copies:
    """`steps` are the commits to backport. Give `wanted` if they are one change of upstream's."""

    def __init__(self, locator: Locator, steps: Sequence[Step], wanted: Wanted | None = None) -> None:
        self.locator = locator
        self.steps = steps
        self.wanted = wanted if wanted and not wanted.is_own else None
        self.blobs_changed_by = cache(self._read_blobs)

    @property
    def span(self) -> Span:
        return self.wanted.landing.span if self.wanted else (self.steps[0].commit.parent, self.steps[-1].commit.sha)

    def presences(self, tips: Iterable[str]) -> list[dict[str, Presence]]:
        """For each part of the change, how it stands at each tip. A further upstream's change cannot be traced."""
        if not self.wanted:
            return [own.presences for own in locate_own(self.locator, [s.commit for s in self.steps], set(tips))]
        return [] if self.wanted.repository else self.locator.locate([change_of(self.locator, self.wanted)], set(tips))

    def was_undone(self, merge: str | None, tip: str) -> bool:
        """Whether the backport that landed as the commit `merge` was pushed off the branch, or reverted there."""
        bench = self.locator.bench
        if merge and not ancestors_among(bench.git, [merge], tip):
            return True
        if merge and bench.changes_nothing(bench.change_between(merge, f"{merge}^"), tip):
            return True
        return any(each[tip].state == "reverted" for each in self.presences([tip]))

    def citing(self, commits: Iterable[Commit]) -> list[Commit]:
        """The commits that cite the change, or the same origin as it does."""
        origins = set().union(*self._origins)
        return [commit for commit in commits if not commit.is_merge and origins & self._cited(commit.message)]

    def open_copy(self, pulls: Iterable[OpenPull], base_tip: str) -> OpenPull | None:
        """The oldest of the pull requests that would bring the change to their base."""
        return next((p for p in sorted(pulls, key=lambda p: p.number) if self._is_brought_by(p.head, base_tip)), None)

    def _is_brought_by(self, head: str, base_tip: str) -> bool:
        git = self.locator.bench.git
        commits = list(iter_commits(git, [head, f"^{base_tip}"], "--no-merges", f"--max-count={_MOST_COMMITS + 1}"))
        if not 0 < len(commits) <= _MOST_COMMITS or not (start := merge_base(git, base_tip, head)):
            return False
        cited = set().union(*(self._cited(commit.message) for commit in commits))
        is_cited = all(origins & cited for origins in self._origins)
        if not is_cited and self.file_names.isdisjoint(map(_file_name, changed_paths(git, start, head))):
            return False
        found = [each[head] for each in self.presences([head])]
        own = {commit.sha for commit in commits}
        if is_cited:
            return not any(p.state == "reverted" or (p.impostors and not p.has_any) for p in found)
        if not any(own.intersection(commit.sha for commit in presence.commits) for presence in found):
            return False
        return all(p.is_proved or (p.has_any and p.how == "pick") for p in found)

    @cached_property
    def _origins(self) -> list[set[object]]:
        """For each step: its own id, and whatever it is a pick of."""
        return [{step.commit.sha[:SHORTEST_ID], *self._cited(step.message)} for step in self.steps]

    @cached_property
    def file_names(self) -> set[str]:
        changed = iter_changed_files(self.locator.bench.git, [step.commit.span for step in self.steps])
        return {_file_name(file.path) for _, files in changed for file in files}

    def _read_blobs(self, commits: tuple[Commit, ...]) -> object:
        """The same for two copies that make the same files of the same files."""
        changed = iter_changed_files(self.locator.bench.git, [commit.span for commit in commits])
        return tuple((file.path, file.entries) for _, files in changed for file in files)

    def _cited(self, message: str) -> set[object]:
        reading = self.locator.convention.read(message)
        cited: set[object] = {sha[:SHORTEST_ID] for sha in (*reading.commits, *reading.mentioned)}
        if (claim := reading.claim) and claim.number:
            cited.add((claim.repository, claim.number, claim.revert))
        return cited


def _file_name(path: str) -> str:
    """A file may be in another folder on an older branch."""
    return path.rpartition("/")[2]
