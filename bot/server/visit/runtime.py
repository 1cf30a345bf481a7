"""What every job needs, whether a server or a single command runs it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from bot.base.errors import BotError
from bot.github.apply import Writer
from bot.github.auth import GitHub
from bot.github.lookup import GitHubLookup
from bot.github.people import KnownAccess
from bot.github.sources import Sources
from bot.project.config.policy import Config, Policy
from bot.server.features.feature import Read
from bot.server.features.registry import reads_of
from bot.server.visit.first_fetches import FirstFetches
from bot.server.visit.kept_reports import KeptReports
from bot.server.visit.newer_branches import KnownNewerBranches
from bot.server.visit.pull_files import TrialMerges

# How long a server's job waits for another job's fetch before it gives up its worker.
_PATIENCE_SECONDS = 5
_PUBLIC_SECONDS = 300


@dataclass
class Runtime:
    github: GitHub
    # A function, since a server follows the file's changes.
    config: Callable[[], Config]
    dry_run: bool = False
    # Processes that share the credential, and so its pace.
    replicas: int = 1
    clock: Callable[[], float] = time.time
    # Only a server has other work to do during a long fetch.
    first_fetches: FirstFetches | None = None
    # In GitHub Actions, other workflows comment under the bot's account.
    shares_account: bool = False
    # Only `backport-bot follow` runs the policy's `regenerate`.
    may_run_commands: bool = False
    # What one job leaves for the next.
    standings: KnownAccess = field(default_factory=lambda: KnownAccess(10_000))
    reports: KeptReports = field(default_factory=KeptReports)
    trial_merges: TrialMerges = field(default_factory=lambda: TrialMerges(50_000))
    newer: KnownNewerBranches = field(default_factory=lambda: KnownNewerBranches(20_000))
    _public_until: dict[str, float] = field(default_factory=dict)

    def sources(self, repository: str, policy: Policy, since: float | None = None, *, fresh: bool = False) -> Sources:
        """With `fresh`, descriptions that a feature reads are not taken from the cache."""
        patience = _PATIENCE_SECONDS if self.first_fetches else None
        fresh = fresh and Read.DESCRIPTIONS in reads_of(policy)
        return Sources(self.github, repository, policy, since, patience=patience, fresh_descriptions=fresh)

    def is_public(self, upstream: str, fork: str) -> bool:
        """Whether upstream is public. If GitHub does not say, it counts as private."""
        if self._public_until.get(upstream, 0) < time.monotonic():
            with suppress(BotError):
                if GitHubLookup(self.github.upstream_client(fork), self.github.anonymous()).is_public(upstream):
                    self._public_until[upstream] = time.monotonic() + _PUBLIC_SECONDS
        return self._public_until.get(upstream, 0) >= time.monotonic()

    def require_mirror(self, repository: str, policy: Policy) -> None:
        if self.first_fetches:
            self.first_fetches.require(repository, policy)

    def writer(self, repository: str) -> Writer:
        def pace() -> float:
            return self.config().writes_per_minute / self.replicas

        return Writer(self.github.client(repository), repository, pace, self.dry_run)

    def page_url(self, path: str) -> str:
        public = self.config().public_url
        return f"{public.rstrip('/')}/{path}" if public else ""
