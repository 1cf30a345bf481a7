"""Telling a project's own clone, whose default branch is its upstream, from a fork's."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bot.base.errors import BotError
from bot.git.clone import Clone
from bot.git.objects import read_file
from bot.git.run import Git, lines
from bot.project.config.discovery import CONFIG_IN_REPOSITORY, Choices, own_policy
from bot.project.config.policy import Policy
from bot.project.upstream.tips import own_default_branch


@dataclass(frozen=True)
class Home:
    """Where the project itself is, as opposed to a contributor's copy of it."""

    # None if the clone has no remote for it.
    remote: str | None
    name: str | None


class HomeFinder:
    def __init__(self, clone: Clone, remote_names: Mapping[str, str | None], choices: Choices) -> None:
        self._clone = clone
        self._names = remote_names
        self._choices = choices

    def find(self, described: Policy, commit: str) -> Home | None:
        """The project's home, or None in a fork. `described` is the policy before the command line overrides it."""
        choices = self._choices
        if not choices.override(described, None).may_be_own_upstream:
            return None
        named = choices.upstream or described.upstream
        remote = self._remote(named)
        home = Home(remote, named or self._names.get(remote or ""))
        if named == described.upstream and (described.is_own_upstream or (not named and described.may_be_own_upstream)):
            return home
        if choices.upstream_dir:
            if self._is_this_repository(choices.upstream_dir):
                return home
            if not named:
                return None
        if not named and remote != "upstream":
            return home
        if not remote or self._names[remote] != home.name:
            return None
        is_only_one = all(name == home.name for other, name in self._names.items() if other != remote)
        return home if (home.name and is_only_one) or self._works_on_branches_of(remote, commit) else None

    def policy_on_default_branch(self, commit: str) -> Policy | None:
        """A release branch may be older than the project's file, which then counts from its default branch."""
        remote = self._remote(self._choices.upstream)
        folder = self._choices.upstream_dir
        if (self._choices.upstream and not remote) or (folder and not self._is_this_repository(folder)):
            return None
        policy = self._own_policy_at(remote)
        return policy if policy and (not remote or self._no_fork_adds_to(remote, commit)) else None

    def _remote(self, name: str | None) -> str | None:
        if name and any(self._names.values()):
            return next((remote for remote, its in self._names.items() if its == name), None)
        return next((remote for remote in ("upstream", "origin", *self._names) if remote in self._names), None)

    def _is_this_repository(self, folder: Path) -> bool:
        origin = Path(self._clone.remotes.get("origin", "-").removeprefix("file://"))
        with suppress(BotError):
            ours = [self._clone.git, *([Git.find(origin)] if origin.is_absolute() and origin.is_dir() else [])]
            return Git.find(folder).directory in [git.directory for git in ours]
        return False

    def _works_on_branches_of(self, remote: str, commit: str) -> bool:
        """Remotes look the same in a fork's clone and in a contributor's, so the history must tell."""
        if not self._no_fork_adds_to(remote, commit):
            return False
        branches = self._branches_of(remote)
        mainline = [sha for name, sha in branches.items() if not self._clone.is_release(name.partition("/")[2])]
        is_on_a_release = self._beyond(commit, branches.values()) < self._beyond(commit, mainline)
        return is_on_a_release or bool(self._own_policy_at(remote))

    def _no_fork_adds_to(self, remote: str, commit: str) -> bool:
        """Whether all of the commit's history that any long-lived branch has is that remote's."""
        everyones = self._clone.long_lived_branches(set()).values()
        return self._beyond(commit, self._branches_of(remote).values()) == self._beyond(commit, everyones)

    def _own_policy_at(self, remote: str | None) -> Policy | None:
        with suppress(BotError):
            _, tip = own_default_branch(self._clone.git, remote)
            return own_policy(read_file(self._clone.git, tip, CONFIG_IN_REPOSITORY), self._names.get(remote or ""))
        return None

    def _branches_of(self, remote: str) -> dict[str, str]:
        branches = self._clone.long_lived_branches(self._names.keys() - {remote})
        return {name: sha for name, sha in branches.items() if name.startswith(f"{remote}/")}

    def _beyond(self, commit: str, tips: Iterable[str]) -> int:
        revisions = lines([commit, *(f"^{sha}" for sha in tips)])
        return int(self._clone.git.text("rev-list", "--count", "--stdin", stdin=revisions))
