"""What a feature declares when it has work to do on a whole repository, and what that work may use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from bot.base.errors import BotError
from bot.changes import Locator
from bot.git.claims import BranchClaim
from bot.git.objects import Commit
from bot.messages.text import Markdown
from bot.project.config.policy import Policy
from bot.project.repository import ForkRepository, UpstreamFor
from bot.threads.checklist import Checklist
from bot.threads.facts import Facts
from bot.threads.proposals import Proposal, Pull, Pushed

T = TypeVar("T")

# What a job stores between its runs, as JSON. Its page is drawn from that.
Document = dict[str, Any]


@dataclass(frozen=True)
class FetchedFork:
    """The fork and its upstream, as the mirror has them after a fetch."""

    locator: Locator
    # The commit of each of the fork's branches, by the branch's name.
    tips: Mapping[str, str]
    default_branch: str
    cache_dir: Path
    repository: ForkRepository
    upstream_for: UpstreamFor
    publisher: "Publishing"
    is_private: bool


class Publishing(Protocol):
    """The part of `github.publisher.Publisher` that a job may use. It is described there."""

    def latest_pull(self, stem: str, base: str) -> Pull | None: ...

    def claim(self, stem: str, base: str, is_current: Callable[[str], bool]) -> BranchClaim: ...

    def push(self, claim: BranchClaim, commits: Sequence[Commit]) -> Pushed: ...

    def propose(self, proposal: Proposal, existing: Pull | None = None) -> Pull | None: ...

    def close(self, pull: Pull, body: str) -> None: ...


@dataclass(frozen=True)
class Remark:
    """One sentence on what a job did, for whoever ran it from a terminal."""

    text: str
    needs_a_person: bool = False
    # The job failed at this part of its work. Another try may help, unless GitHub refused it.
    error: BotError | None = None


class JobContext(Protocol):
    """All that a job can reach. It does not see GitHub's client or the database."""

    @property
    def repository(self) -> str: ...

    @property
    def policy(self) -> Policy: ...

    @property
    def page_url(self) -> str:
        """The address of the job's page. It is empty if the server has no public address."""

    @property
    def may_run_commands(self) -> bool:
        """True only under `backport-bot follow`. The server never runs a command."""

    def now(self) -> float: ...

    def identity(self) -> str:
        """The bot's name and address, for its commits."""

    def markup(self) -> Markdown:
        """How to write for the repository's readers, who may not be allowed to read upstream."""

    def with_fork(self, work: Callable[[FetchedFork], T]) -> T:
        """Fetch the branches as they are now, and do the work."""

    def issue(self) -> Facts | None:
        """The job's issue, if there is one yet."""

    def keep_comment(self, number: int, purpose: str, text: str | None) -> None:
        """Have one comment with this purpose on a pull request, or none if the text is None."""

    def update_document(self, work: Callable[[FetchedFork, Document], Document]) -> Document:
        """Store the fields that `work` returns, and return the whole document. `work` gets the one that was stored."""

    def keep_issue(self, checklist: Checklist) -> None:
        """Keep the job's one issue as the checklist says, and open the backports whose boxes are ticked."""


@dataclass(frozen=True)
class Page:
    """It is served at /PATH/OWNER/NAME, from the template `PATH.html`."""

    path: str
    # The words of the overview's link to it.
    title: str
    # The template's values, or None if the query names nothing. It gets the document, the query of the URL, the
    # policy, and whether the reader has given the password.
    view: Callable[[Document, Mapping[str, str], Policy, bool], Mapping[str, Any] | None]
    # It takes the password, even for a public repository.
    is_secret: bool = False


@dataclass(frozen=True)
class RepositoryJob:
    """It runs at every sweep, and when its issue is edited or gets a command."""

    # It is stored with queued jobs, with the document and in the issue's marker, so it must never change.
    name: str
    run: Callable[[JobContext], Sequence[Remark] | None]
    # Whether a push to a branch calls for it too. It gets the policy, that branch and the default branch.
    follows_branch: Callable[[Policy, str, str], bool]
    page: Page | None = None
