"""What somebody asks to have picked: a pull request of upstream's, or a commit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.base.errors import BotError
from bot.changes import Change, Locator
from bot.git.objects import Commit
from bot.git.run import EMPTY_TREE
from bot.git.workbench import Workbench
from bot.project.conventions.model import Convention
from bot.project.conventions.trailers import with_origin
from bot.project.repository import UNNAMED, UpstreamFor
from bot.project.upstream.history import LaterCommit
from bot.project.upstream.model import Landing, UpstreamPull
from bot.project.upstream.source import Upstream
from bot.tasks.pick.landed import what_landed
from bot.tasks.pick.steps import Step, naming_upstream, retitled, steps_for, title_of

_NOT_LANDED = {
    "open": "has not yet merged",
    "closed": "has not yet merged, and was closed",
    "issue": "is an issue; give the pull request that fixed it",
    "absent": "does not exist",
    "unlisted": "has not yet merged as far as the clone shows; fetch it, or work online, which also sees rebase merges",
    "merged": "went into a branch that is neither a release branch nor the default branch",
}


class NotLanded(BotError):
    """The pull request has put nothing on a trusted upstream branch."""

    def __init__(self, upstream: str | None, pull: UpstreamPull) -> None:
        super().__init__(f"pull request {pull.number} of {upstream or 'upstream'} has not landed")
        self.upstream = upstream
        self.pull = pull
        # To follow the pull request's name.
        self.why = _NOT_LANDED.get(pull.state, f"could not be looked up: {pull.problem}")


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
    def title(self) -> str:
        """For a pull request of the fork, whose title may become a commit's subject."""
        return self.landing.pull.title if self.is_own else naming_upstream(self.landing.pull.title, self.upstream)

    @property
    def reference(self) -> str:
        """The change's name as `pick` takes it."""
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
    numbers = upstream.numbers_of(filter(None, entries))
    found = []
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
    landing = wanted.landing
    last = locator.commit(wanted.landing.after)
    whole = replace(last, parents=() if landing.before == EMPTY_TREE else (landing.before,))
    number = None if wanted.is_own else wanted.number or None
    return Change(whole, landing.pull.title or title_of(last), number, None if wanted.commit else landing)


def later_commits(wanted: Wanted) -> FollowUps:
    """Of one commit, only what is said of that commit or of its whole pull request."""
    history = wanted.upstream.history
    number = wanted.number or None
    landed = wanted.landing.commits
    if entry := history.get(wanted.commit.sha) if wanted.commit else None:
        reverts = history.reverts_of(entry)
        fixes = history.fixes_of(entry)
    else:
        number = None if wanted.is_own else number
        reverts = history.reverts(number, landed)
        fixes = history.fixes(number, landed)
    return FollowUps(tuple(reverts), tuple(fix for fix in fixes if fix not in reverts))


def steps_of(bench: Workbench, wanted: Wanted, convention: Convention) -> list[Step]:
    if not wanted.commit or not wanted.is_own:
        return steps_for(wanted.upstream, wanted.landing, wanted.repository, convention)
    commit = wanted.commit
    if not commit.is_merge:
        return [Step(commit, with_origin(retitled(commit.exact_message), commit.sha))]
    return what_landed(bench, title_of(commit), commit.parent, commit.parents[1], commit.sha, lambda _: ()).steps
