"""The repositories that one job reads: a fork's mirror and its upstreams."""

import time
from typing import Self

from bot.base.names import is_long_lived
from bot.git.mirror import Mirror
from bot.git.remote import Remote
from bot.git.run import GitError
from bot.github.auth import GitHub
from bot.github.lookup import GitHubLookup
from bot.project.config.policy import Policy
from bot.project.upstream.source import MirroredUpstream


class Sources:
    def __init__(
        self,
        github: GitHub,
        fork: str | None,
        policy: Policy,
        since: float | None = None,
        *,
        patience: float | None = None,
        fresh_descriptions: bool = False,
    ) -> None:
        """Upstream is fetched unless that has happened after the time `since`.

        After waiting `patience` seconds for another job's fetch, Busy is raised.
        """
        assert policy.upstream
        self._github = github
        self._fork = fork
        self._policy = policy
        self.since = min(since or time.time(), time.time())
        self._upstreams: dict[str, MirroredUpstream] = {}
        self.cache_dir = github.settings.cache_dir
        self._patience = patience
        self._fresh_descriptions = fresh_descriptions
        # The fork's, once a read has shown it.
        self.default_branch = ""
        self.mirror = self._mirror_of(policy.upstream)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._upstreams:
            self._upstreams.popitem()[1].close()

    @property
    def fork_remote(self) -> Remote:
        assert self._fork
        return Remote(self._github.settings.server_url, self._fork, self._github.client(self._fork).token)

    def has_commit(self, sha: str) -> bool:
        """Fetches one of the fork's commits. False if GitHub no longer has it, as some time after a forced push."""
        try:
            self.mirror.fetch_commits(self.fork_remote, [sha])
        except GitError as error:
            if "not our ref" not in str(error) and "unadvertised" not in str(error):
                raise
            return False
        return True

    def fork_branches(self) -> dict[str, str]:
        """The commit of each branch, as last fetched."""
        refs = self.mirror.refs(self.fork_remote)
        return {ref.removeprefix("heads/"): sha for ref, sha in refs.items() if ref.startswith("heads/")}

    def fork_branch_tips(self) -> list[str]:
        return [
            sha
            for name, sha in self.fork_branches().items()
            if is_long_lived(name) or self._policy.is_release(name) or name == self.default_branch
        ]

    def upstream(self, name: str | None = None) -> MirroredUpstream:
        name = name or self._policy.upstream or ""
        if name not in self._upstreams:
            client = self._github.upstream_client(self._fork)
            remote = Remote(self._github.settings.server_url, name, client.token)
            lookup = GitHubLookup(client, self._github.anonymous())
            self._upstreams[name] = MirroredUpstream(
                self._mirror_of(name),
                remote,
                self._policy.trusted_branches,
                lookup,
                self.since,
                self._fresh_descriptions,
                own=self._policy.is_own_upstream and name == self._policy.upstream,
            )
        return self._upstreams[name]

    @property
    def upstreams_in_use(self) -> dict[str, MirroredUpstream]:
        return dict(self._upstreams)

    def tidy(self, open_pulls: list[int]) -> None:
        self.mirror.tidy(self.fork_remote, open_pulls)
        for name in set(self._policy.upstreams) - {self._fork}:
            self.upstream(name).tidy()

    def _mirror_of(self, name: str) -> Mirror:
        return Mirror(self._github.settings.cache_dir, self._github.settings.server_url, name, self._patience)
