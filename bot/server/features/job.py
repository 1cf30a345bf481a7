"""What a feature declares when it has work to do on a whole repository, and what that work may use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from bot.changes import Locator
from bot.project.config.policy import Policy
from bot.threads.checklist import Checklist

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


class JobContext(Protocol):
    """All that a job can reach. It does not see GitHub's client or the database."""

    @property
    def repository(self) -> str: ...

    @property
    def policy(self) -> Policy: ...

    @property
    def page_url(self) -> str:
        """The address of the job's page. It is empty if the server has no public address."""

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
    # From the document and the query of the URL, to the template's values. None if the query names nothing.
    view: Callable[[Document, Mapping[str, str], Policy], Mapping[str, Any] | None]
    # It takes the password, even for a public repository.
    is_secret: bool = False


@dataclass(frozen=True)
class RepositoryJob:
    """It runs at every sweep, and when its issue is edited."""

    # It is stored with queued jobs, with the document and in the issue's marker, so it must never change.
    name: str
    run: Callable[[JobContext], None]
    # Whether a push to a branch calls for it too. It gets the policy, that branch and the default branch.
    follows_branch: Callable[[Policy, str, str], bool]
    page: Page | None = None
