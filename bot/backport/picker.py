"""The one picker, behind `pick`, `/pick` and `/cherry-pick`. It writes only to a workbench."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from bot.backport.landed import what_landed
from bot.backport.steps import Step, apply_steps, steps_for, title_of
from bot.base.errors import BotError
from bot.changes import Change, Locator
from bot.config.policy import Policy
from bot.conventions import convention_of
from bot.conventions.model import Convention, Reading
from bot.conventions.trailers import with_origin
from bot.git.lineage import own_commits
from bot.git.objects import Commit, is_ancestor
from bot.git.run import EMPTY_TREE
from bot.git.workbench import Workbench
from bot.upstream.history import LaterCommit
from bot.upstream.model import Landing, UpstreamPull
from bot.upstream.source import Upstream
from bot.validate.examine import UNNAMED, UpstreamFor

# Whether the branch has taken the change in. Asked only at a conflict.
HasIt = Callable[[], bool]


class NotLanded(BotError):
    """The pull request has put nothing on a branch that vouches."""

    def __init__(self, upstream: str | None, pull: UpstreamPull) -> None:
        super().__init__(f"pull request {pull.number} of {upstream or 'upstream'} has not landed")
        self.upstream, self.pull = upstream, pull


@dataclass(frozen=True)
class Wanted:
    """An upstream pull request to pick, or one commit."""

    upstream: Upstream
    landing: Landing
    # Set for a further upstream, which citations must name.
    repository: str | None
    # Set if it was asked for by its id. The pull request is then the one that it belongs to, with the number 0 if none.
    commit: Commit | None = None
    # That commit is the fork's own, and keeps its subject.
    is_own: bool = False

    @property
    def number(self) -> int:
        return self.landing.pull.number

    @property
    def reference(self) -> str:
        """As `pick` takes it."""
        if self.commit:
            return self.commit.sha[:12]
        return f"{self.repository}#{self.number}" if self.repository else str(self.number)


@dataclass(frozen=True)
class FollowUps:
    """What upstream did about a change later."""

    reverts: tuple[LaterCommit, ...]
    fixes: tuple[LaterCommit, ...]


def look_up(upstream_for: UpstreamFor, repository: str | None, number: int) -> Wanted:
    upstream = upstream_for(repository or UNNAMED)
    upstream.open()
    pull = upstream.pulls([number])[number]
    if landing := upstream.landings([pull]).get(number):
        return Wanted(upstream, landing, repository)
    raise NotLanded(upstream.name, pull)


def wanted_commit(upstream: Upstream, commit: Commit) -> Wanted:
    return wanted_commits(upstream, [commit])[0]


def wanted_commits(upstream: Upstream, commits: Sequence[Commit]) -> list[Wanted]:
    """Upstream's or the fork's. A merge stands for what it landed."""
    entries = [upstream.history.get(commit.sha) for commit in commits]
    numbers, found = upstream.numbers_of(filter(None, entries)), []
    for commit, entry in zip(commits, entries, strict=True):
        title = title_of(commit)
        if commit.is_merge and title == commit.subject:
            title = next((e.subject for e in upstream.history.members(commit.sha) if len(e.parents) < 2), title)
        pull = UpstreamPull(numbers.get(commit.sha, 0), "merged", title, merge_commit=commit.sha)
        landing = Landing(pull, commit.parent, (commit.sha,), commit.is_merge, bool(entry and entry.on_default))
        is_whole_pull = entry and entry.number and upstream.history.landing_of(entry.number) == entry
        found.append(Wanted(upstream, landing, None, None if is_whole_pull else commit, is_own=not entry))
    return found


def change_of(locator: Locator, wanted: Wanted) -> Change:
    landing, last = wanted.landing, locator.commit(wanted.landing.after)
    whole = replace(last, parents=() if landing.before == EMPTY_TREE else (landing.before,))
    number = None if wanted.is_own else wanted.number or None
    return Change(whole, landing.pull.title or title_of(last), number, None if wanted.commit else landing)


def has_original(locator: Locator, wanted: Wanted, tip: str) -> bool:
    """Whether the branch has taken the change in. A further upstream's is known only by a trial."""
    if wanted.repository:
        return False
    return locator.locate([change_of(locator, wanted)], [tip], explain=False)[0][tip].was_taken_in


def later_commits(wanted: Wanted) -> FollowUps:
    """Of one commit, only what is said of that commit or of its whole pull request."""
    history, number, landed = wanted.upstream.history, wanted.number or None, wanted.landing.commits
    if entry := history.get(wanted.commit.sha) if wanted.commit else None:
        reverts, fixes = history.reverts_of(entry), history.fixes_of(entry)
    else:
        number = None if wanted.is_own else number
        reverts, fixes = history.reverts(number, landed), history.fixes(number, landed)
    return FollowUps(tuple(reverts), tuple(fix for fix in fixes if fix not in reverts))


def steps_of(bench: Workbench, wanted: Wanted, convention: Convention) -> list[Step]:
    if not wanted.commit or not wanted.is_own:
        return steps_for(wanted.upstream, wanted.landing, wanted.repository, convention)
    commit = wanted.commit
    if not commit.is_merge:
        return [Step(commit, with_origin(commit.message, commit.sha))]
    return what_landed(bench, title_of(commit), commit.parent, commit.parents[1], commit.sha, lambda _: ()).steps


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

    def pick(self, wanted: Wanted, has_it: HasIt | None = None) -> bool:
        """False if the branch already has the change."""
        locator = Locator(self._bench, self._upstream, self._policy)
        has_it = has_it or partial(has_original, locator, wanted, self._start)
        return self.apply(steps_of(self._bench, wanted, self._convention), has_it)

    def copy(self, commits: Iterable[Commit]) -> bool:
        """The fork's own commits, under their own subjects. False if the branch already has them."""
        return self.apply([Step(commit, with_origin(commit.message, commit.sha)) for commit in commits])

    def apply(self, steps: list[Step], has_it: HasIt = lambda: False) -> bool:
        """False if the branch already has the change."""
        applied = apply_steps(self._bench, steps, self.head, self._committer)
        if has_it() if applied.failed else applied.head == self.head:
            return False
        if self.pending:
            self.pending += steps
        else:
            self.head, self.conflicts = applied.head, applied.conflicts
            self.pending = steps[steps.index(applied.failed) :] if applied.failed else []
        return True

    def earlier_picks(self, repository: str | None, number: int) -> list[Commit]:
        """The branch's picks of the pull request, since it last reverted one."""
        main = self._policy.upstream or ""
        found: list[Commit] = []
        for commit, reading in self._own_readings:
            claim = reading.claim
            if claim and claim.number == number and (claim.repository or main).lower() == (repository or main):
                found = [] if claim.revert else [*found, commit]
        return found

    def citing(self, wanted: Wanted) -> list[Commit]:
        """The branch's commits that cite it, by number or by id."""
        members = (entry.sha for sha in wanted.landing.commits for entry in wanted.upstream.history.members(sha))
        by_number = self.earlier_picks(wanted.repository, wanted.number) if not wanted.commit else []
        return by_number or self._citing_any([*wanted.landing.commits, *members])

    def follow_ups(self, wanted: Wanted, along: Collection[Wanted] = ()) -> FollowUps:
        """Without the fixes that the branch has. `along` is what is picked at the same time."""
        later = later_commits(wanted)
        numbers = {other.number for other in along if other.repository == wanted.repository and not other.commit}

        def is_there(fix: LaterCommit) -> bool:
            picked = fix.number and (fix.number in numbers or self.earlier_picks(wanted.repository, fix.number))
            picked = picked or any(fix.sha in other.landing.commits for other in along) or self._citing_any([fix.sha])
            return bool(picked) or is_ancestor(self._bench.git, fix.sha, self._start)

        return replace(later, fixes=tuple(fix for fix in later.fixes if not is_there(fix)))

    @cached_property
    def _own_readings(self) -> list[tuple[Commit, Reading]]:
        own = own_commits(self._bench.git, self._start, self._upstream.tips.all).commits
        return [(commit, self._convention.read(commit.message)) for commit in own if not commit.is_merge]

    def _citing_any(self, shas: Collection[str]) -> list[Commit]:
        return [c for c, reading in self._own_readings if any(sha.startswith(reading.commits) for sha in shas)]
