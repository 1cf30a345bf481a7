"""The one picker, behind `pick`, `/pick` and `/cherry-pick`. It writes only to a workbench."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from bot.base.errors import BotError
from bot.config.policy import Policy
from bot.conventions import convention_of
from bot.conventions.model import Claim
from bot.conventions.trailers import with_origin
from bot.git.lineage import own_commits
from bot.git.objects import Commit, is_ancestor
from bot.git.workbench import Workbench
from bot.picks.compare.comparer import Case, Comparer
from bot.picks.compare.paths import PathRules
from bot.picks.examine import UNNAMED, UpstreamFor
from bot.picks.steps import Step, apply_steps, steps_for
from bot.upstream.history import LaterCommit
from bot.upstream.model import Landing, UpstreamPull
from bot.upstream.source import Upstream


class NotLanded(BotError):
    """The pull request has put nothing on a branch that vouches."""

    def __init__(self, upstream: str | None, pull: UpstreamPull) -> None:
        super().__init__(f"pull request {pull.number} of {upstream or 'upstream'} has not landed")
        self.upstream, self.pull = upstream, pull


@dataclass(frozen=True)
class Wanted:
    """An upstream pull request to pick."""

    upstream: Upstream
    landing: Landing
    # Set for a further upstream, which citations must name.
    repository: str | None

    @property
    def number(self) -> int:
        return self.landing.pull.number


@dataclass(frozen=True)
class Sequels:
    """What upstream did later, and the branch will lack."""

    reverts: tuple[LaterCommit, ...]
    fixes: tuple[LaterCommit, ...]


def look_up(upstream_for: UpstreamFor, repository: str | None, number: int) -> Wanted:
    upstream = upstream_for(repository or UNNAMED)
    upstream.open()
    pull = upstream.pulls([number])[number]
    if landing := upstream.landings([pull]).get(number):
        return Wanted(upstream, landing, repository)
    raise NotLanded(upstream.name, pull)


class Picker:
    """Adds to one branch. After a conflict, further commits only queue up behind it."""

    def __init__(
        self, bench: Workbench, upstream: Upstream, policy: Policy, onto: str, committer: str | None = None
    ) -> None:
        """The bench sees the fork and every upstream in use. `upstream` is the main one, and is open."""
        self._bench, self._upstream, self._policy, self._committer = bench, upstream, policy, committer
        self._convention = convention_of(policy)
        self._start = self.head = onto
        # The step that conflicts at `head`, and all after it.
        self.pending: list[Step] = []
        self.conflicts: tuple[str, ...] = ()

    def pick(self, wanted: Wanted) -> bool:
        """False if the branch already has the change."""
        steps = steps_for(wanted.upstream, wanted.landing, wanted.repository, self._convention)
        return self._add(steps, lambda: self._was_adapted(wanted, steps))

    def copy(self, commits: Iterable[Commit]) -> bool:
        """The fork's own commits, under their own subjects. False if the branch already has them."""
        return self.apply([Step(commit, with_origin(commit.message, commit.sha)) for commit in commits])

    def apply(self, steps: list[Step]) -> bool:
        """False if the branch already has the change."""
        return self._add(steps, lambda: False)

    def earlier_picks(self, repository: str | None, number: int) -> list[Commit]:
        """The branch's picks of the pull request, since it last reverted one."""
        main = self._policy.upstream or ""
        found: list[Commit] = []
        for commit, claim in self._own_claims:
            if claim.number == number and (claim.repository or main).lower() == (repository or main):
                found = [] if claim.revert else [*found, commit]
        return found

    def sequels(self, wanted: Wanted, along: Collection[Wanted] = ()) -> Sequels:
        """`along` is what is picked at the same time."""
        history, landed = wanted.upstream.history, wanted.landing.commits
        numbers = {other.number for other in along if other.repository == wanted.repository}

        def is_there(fix: LaterCommit) -> bool:
            picked = fix.number and (fix.number in numbers or self.earlier_picks(wanted.repository, fix.number))
            return bool(picked) or is_ancestor(self._bench.git, fix.sha, self._start)

        reverts = history.reverts(wanted.number, landed)
        fixes = [fix for fix in history.fixes(wanted.number, landed) if fix not in reverts and not is_there(fix)]
        return Sequels(tuple(reverts), tuple(fixes))

    @cached_property
    def _own_claims(self) -> list[tuple[Commit, Claim]]:
        own = own_commits(self._bench.git, self._start, self._upstream.tips.all).commits
        return [(c, claim) for c in own if not c.is_merge and (claim := self._convention.read(c.message).claim)]

    def _add(self, steps: list[Step], was_adapted: Callable[[], bool]) -> bool:
        applied = apply_steps(self._bench, steps, self.head, self._committer)
        already_there = was_adapted() if applied.failed else applied.head == self.head
        if already_there:
            return False
        if self.pending:
            self.pending += steps
        else:
            self.head, self.conflicts = applied.head, applied.conflicts
            self.pending = steps[steps.index(applied.failed) :] if applied.failed else []
        return True

    def _was_adapted(self, wanted: Wanted, steps: list[Step]) -> bool:
        """A pick whose conflicts were resolved would only conflict again."""
        earlier = self.earlier_picks(wanted.repository, wanted.number)
        if not earlier:
            return False
        if all(any(f"from commit {step.commit.sha}" in commit.message for commit in earlier) for step in steps):
            return True
        comparer = Comparer(self._bench.git, wanted.upstream, PathRules(self._policy.generated), self._bench)
        [found] = comparer.compare([Case(earlier, wanted.landing.span, wanted.landing)])
        return all(one.related and one.content != "partial" and not one.missing_commits for one in found)
