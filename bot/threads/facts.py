"""Everything that the decisions about one thread may use."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.base.names import PICK_BRANCH
from bot.project.config.policy import Policy
from bot.tasks.branches.model import NewerBranch
from bot.tasks.validate.model import Report
from bot.threads.backports import Provenance
from bot.threads.model import Check, People, Post, Thread
from bot.threads.owners.tree import Owners
from bot.threads.record import PullChange, Record


@dataclass(frozen=True)
class Facts:
    thread: Thread
    policy: Policy
    now: float
    server_url: str
    # This pull request's status page, if the server has a public address.
    page_url: str
    people: People
    # As stored, plus the present head.
    record: Record
    # Only for a pull request that is open, or looked at in a dry run.
    report: Report | None = None
    change: PullChange | None = None
    # The author, or for a pick that the bot opened, whoever asked for it.
    author: str | None = None
    # Who committed its own commits, once somebody has signed. They stand for pushers whose deliveries were lost.
    committers: frozenset[str | None] = frozenset()
    # Ids of the posts whose commands this job has carried out.
    handled: frozenset[int] = frozenset()

    # With `approve`: the owners files, every changed path, and the paths of each commit that needs approval.
    owners: Owners | None = None
    paths: tuple[str, ...] = ()
    commit_paths: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Earlier versions that somebody signed off, and of which the present one is a clean rebase or rewording.
    equivalent: frozenset[PullChange] = frozenset()
    # For each earlier version that was signed off: the files whose change is another now, if that is known.
    differing: Mapping[PullChange, frozenset[str] | None] = field(default_factory=dict)
    # With `ci` or `merge`: the head's checks, other than ours.
    checks: tuple[Check, ...] = ()
    # With `needs-rebase` or `merge`: the paths that conflict with the base; None if that is not known.
    conflicts: tuple[str, ...] | None = None
    # With `release-note`: the descriptions of the pull requests that this one says it is a cherry-pick of.
    parent_bodies: tuple[str, ...] = ()
    # The base's commit, if it matters only for the merge base, the owners files and the conflicts.
    plain_base: str | None = None
    # With `approve`: the paths of the invalid commits, and what the pull request newly breaks in owners files.
    invalid_paths: tuple[str, ...] = ()
    broken_owners: tuple[str, ...] = ()
    # With `newer-first`: the branches after the base, oldest first; None if they could not be looked at.
    newer: tuple[NewerBranch, ...] | None = ()

    @property
    def contributors(self) -> set[str]:
        """Whoever opened the pull request, asked for it, or is known to have pushed or committed to it."""
        return set(
            filter(None, {self.thread.author, self.author, *pushers(self.thread, self.record), *self.committers})
        )

    def covers(self, post: Post) -> bool:
        """Whether what the post's writer saw is the change as it stands."""
        seen = self.record.seen_by(post)
        return seen is not None and (seen == self.change or seen in self.equivalent)

    def covered_paths(self, post: Post) -> frozenset[str]:
        """The changed files whose change is the one that the post's writer saw."""
        if not (seen := self.record.seen_by(post)):
            return frozenset()
        differing = frozenset() if seen == self.change else self.differing.get(seen)
        return frozenset() if differing is None else frozenset(self.paths) - differing


def author_of(thread: Thread) -> str | None:
    """Whoever asked for a pick counts as its author. The timeline keeps that name if the description loses it."""
    if not thread.opening.mine or not thread.head_ref.startswith(PICK_BRANCH):
        return thread.author
    assigned = next((event.subject for event in thread.events if event.kind == "Assigned" and event.mine), None)
    return (None if thread.opening.tampered else Provenance.of(thread.opening.body).requester) or assigned


def is_robots_alone(thread: Thread, policy: Policy, record: Record) -> bool:
    """Whether a listed robot opened it, and nobody else is known to have pushed."""
    return thread.author in policy.automation and pushers(thread, record) <= {thread.author}


def pushers(thread: Thread, record: Record) -> set[str | None]:
    return {*record.pushers, *(event.actor for event in thread.events if event.kind == "HeadRefForcePushed")}


def authors(thread: Thread) -> list[str | None]:
    """Whoever opened a pull request, and whoever counts as its author."""
    return [thread.author, author_of(thread)] if thread.is_pull else []
