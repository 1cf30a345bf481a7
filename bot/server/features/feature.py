"""What a feature declares, and the decision that features build up between them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from bot.messages.report import ReportContext
from bot.project.config.policy import FeatureName, Policy
from bot.server.commands.authorise import Restriction
from bot.server.commands.declaration import Command, Who
from bot.server.commands.result import Handler, Unmet
from bot.server.features.job import RepositoryJob
from bot.threads.backports import Request
from bot.threads.facts import Facts
from bot.threads.model import Post, Thread
from bot.threads.needs import Needs
from bot.threads.plan import Plan


class Read(Enum):
    """Facts that cost requests or git processes, and so are read only for a feature that asks."""

    OWNERS = auto()
    CHECKS = auto()
    CONFLICTS = auto()
    MERGE_QUEUE = auto()
    # Upstream's descriptions as they are now, although their pull requests have merged.
    DESCRIPTIONS = auto()
    # How the change stands on the branches that are newer than its base.
    BRANCHES = auto()


@dataclass
class Decision:
    plan: Plan = field(default_factory=Plan)
    context: ReportContext | None = None
    # What keeps the pull request from merging.
    blockers: list[str] = field(default_factory=list)
    # People whom it would name or ask, and who may have left the project.
    named: list[str] = field(default_factory=list)

    # The rest is what features leave for later ones.
    commands_outstanding: bool = False
    # For each commit that needs approval, who accepted it; None to go by the label.
    accepters: dict[str, list[str]] | None = None
    how_to_accept: str = ""
    how_to_review: str = ""
    missing_sign_offs: list[str] = field(default_factory=list)
    release_notes: list[tuple[str, Sequence[str]]] = field(default_factory=list)
    # Those whose /override covers the change as it stands.
    overriders: list[str] = field(default_factory=list)
    unmet: Unmet = field(default_factory=Unmet)
    # What else keeps it from merging, and is only shown.
    other_blockers: list[str] = field(default_factory=list)

    @property
    def accepted(self) -> bool:
        return bool(self.context and self.context.accepted_by)


@dataclass(frozen=True)
class BaseInterest:
    """Which pushes to a pull request's base can change what a feature decides, beside one that changes its commits."""

    # From the paths that the pull request changes, to the files of the base that the feature reads.
    files: Callable[[Iterable[str], Policy], Iterable[str]] | None = None
    # Whether it goes by the files that conflict with the base.
    conflicts: bool = False


@dataclass(frozen=True)
class Feature:
    # The name under the policy's `features` that turns it on; None if it is always on.
    switch: FeatureName | None
    # Called for an open pull request; with `on_any_thread`, also for issues and after closing.
    decide: Callable[[Facts, Decision], None] | None = None
    on_any_thread: bool = False
    commands: Mapping[Command, Handler] = field(default_factory=dict)
    # For each restriction of its commands that depends on the thread.
    rules: Mapping[Who, Restriction] = field(default_factory=dict)
    # The App's permissions and events.
    needs: Needs = field(default_factory=lambda: Needs({}))

    reads: Collection[Read] = ()
    # Whose permissions it goes by, beside those who gave its commands.
    people: Callable[[Thread, Policy], Iterable[str | None]] = field(default=lambda _thread, _policy: ())
    # The posts about which it will ask `Facts.covers`.
    sign_offs: Callable[[Thread], Iterable[Post]] = field(default=lambda _thread: ())
    # The pull requests whose descriptions it wants as `Facts.parent_bodies`.
    parents: Callable[[Thread], Iterable[int]] = field(default=lambda _thread: ())
    # The copies of a pull request that its commands and labels ask for.
    requests: Callable[[Facts], Iterable[Request]] = field(default=lambda _facts: ())
    # Whether it opens backports under this policy, so that their tables must be kept true.
    opens_backports: Callable[[Policy], bool] = field(default=lambda _policy: False)

    # Its work on the repository as a whole.
    jobs: Sequence[RepositoryJob] = ()

    # What calls for a visit, beside a change to the pull request, a command, and a check if it reads those.
    base: BaseInterest | None = None
    follows_comments: bool = False
    follows_issues: Callable[[Policy], bool] = field(default=lambda _policy: False)
    # The most threads that one sweep may close for it.
    closures: Callable[[Policy], int] = field(default=lambda _policy: 0)
