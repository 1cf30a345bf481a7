"""The branches that earlier attempts at a backport left at GitHub, and their pull requests."""

from collections.abc import Callable, Mapping
from functools import cache

from bot.git.claims import BranchClaim, are_alike, branch_names, claim_branch
from bot.git.objects import Commit, iter_commits
from bot.git.push import PushRefused
from bot.git.run import Git
from bot.github.client import Client
from bot.github.pulls import Pull, pull_from
from bot.github.repository import find_pull_from
from bot.messages.text import code


class BackportBranches:
    """A backport's branch is called `stem`, or has a number after that if the name was taken."""

    def __init__(self, client: Client, repository: str, git: Git, heads: Mapping[str, str]) -> None:
        self._client, self._repository, self._git, self._heads = client, repository, git, heads
        self._pull_from = cache(self._find_pull_from)

    def latest_pull(self, stem: str, target: str) -> Pull | None:
        """The open one, or else the newest. One that somebody has retargeted is theirs now."""
        latest = None
        for branch in branch_names(stem):
            pull = self._pull_from(branch)
            if pull and pull.base == target and (pull.state == "open" or not latest or pull.number > latest.number):
                latest = pull
            if (latest and latest.state == "open") or not (pull or branch in self._heads):
                break
        return latest

    def claim(self, stem: str, commits: list[Commit], pick_onto: Callable[[str], list[Commit]]) -> BranchClaim:
        """Where the commits go. `pick_onto` makes the same backport on another base."""
        if folder := next((name for name in self._heads if stem.startswith(f"{name}/")), None):
            raise PushRefused(f"git cannot hold a branch {code(stem)} beside {code(folder)}. Rename that one", 409)

        def last_of(head: str) -> list[Commit]:
            return list(iter_commits(self._git, [head], "--first-parent", "--reverse", f"--max-count={len(commits)}"))

        def is_ours(head: str) -> bool:
            """Picking onto its base again gives the same commits, so they hold nothing of anybody's."""
            found = last_of(head)
            return bool(found[0].parents) and are_alike(found, pick_onto(found[0].parent))

        def is_spoken_for(branch: str) -> bool:
            """Moving its branch would change a pull request, or keep it from being reopened."""
            pull = self._pull_from(branch)
            return bool(pull and (pull.state == "open" or pull.head == self._heads.get(branch)))

        return claim_branch(stem, self._heads, lambda head: are_alike(last_of(head), commits), is_ours, is_spoken_for)

    def _find_pull_from(self, branch: str) -> Pull | None:
        found = find_pull_from(self._client, self._repository, branch)
        return pull_from(found) if found else None
