"""The one place that pushes a branch and opens its pull request, for the server and for a terminal."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol
from urllib.parse import urlsplit

from bot.git.claims import BranchClaim, branch_names, claim_branch
from bot.git.clone_remote import CloneRemote
from bot.git.message import with_trailer
from bot.git.objects import Commit
from bot.git.push import PushRefused, create_branch, delete_ref, push_ref
from bot.git.remote import Remote
from bot.git.run import Git
from bot.git.trees import top_entries
from bot.github.apply import Writer
from bot.github.client import Client, expected_shape
from bot.github.pulls import pull_from
from bot.github.repository import find_pull_from
from bot.github.writes import commit_write, draft_write, edit_pull_write, move_ref_write, open_pull_write, tree_write
from bot.messages.text import code
from bot.threads.proposals import Proposal, Pull, Pushed

# Outside `refs/heads`, so that no ruleset applies and no workflow starts.
_STAGING = "refs/backport-bot/unsigned/"


def identity_of(login: str, server_url: str) -> str:
    """An account's name in a commit, with the address that GitHub gives it, since a sign-off needs a real one."""
    return f"{login} <{login}@users.noreply.{urlsplit(server_url).hostname}>"


class Pusher(Protocol):
    def push(self, branch: str, commits: Sequence[Commit], replacing: str) -> Pushed:
        """It fails unless the branch is at the commit `replacing`, or is absent if that is empty."""


class Publisher:
    def __init__(
        self, client: Client, writer: Writer, repository: str, pusher: Pusher, heads: Mapping[str, str], copy: str = ""
    ) -> None:
        """`heads` are the branches where the pusher pushes: in the repository itself, or in its fork `copy`."""
        self._client = client
        self._writer = writer
        self._repository = repository
        self._pusher = pusher
        self._heads = heads
        self._copy = copy if copy != repository else ""
        self._pull_from = cache(self._find_pull_from)

    def latest_pull(self, stem: str, base: str) -> Pull | None:
        """The open one, or else the newest. One that somebody has retargeted is theirs now.

        A branch is called `stem`, or has a number after that if the name was taken.
        """
        latest = None
        for branch in branch_names(stem):
            pull = self._pull_from(branch)
            if pull and pull.base == base and (pull.state == "open" or not latest or pull.number > latest.number):
                latest = pull
            if (latest and latest.state == "open") or not (pull or branch in self._heads):
                break
        return latest

    def pull_of(self, branch: str) -> Pull | None:
        """The pull request that moving the branch would change, or keep from being reopened."""
        pull = self._pull_from(branch) if branch in self._heads else None
        return pull if pull and (pull.state == "open" or pull.head == self._heads[branch]) else None

    def claim(
        self, stem: str, base: str, is_current: Callable[[str], bool], is_ours: Callable[[str], bool] = lambda _: False
    ) -> BranchClaim:
        """A branch for some commits. The tests get a head, and say if it has those commits, or if we made it."""
        if folder := next((name for name in self._heads if stem.startswith(f"{name}/")), None):
            raise PushRefused(f"git cannot hold a branch {code(stem)} beside {code(folder)}. Rename that one", 409)

        def is_spoken_for(branch: str) -> bool:
            pull = self.pull_of(branch)
            return bool(pull and (pull.base != base or pull.state == "merged" or not is_current(self._heads[branch])))

        return claim_branch(stem, self._heads, is_current, is_ours, is_spoken_for)

    def push(self, claim: BranchClaim, commits: Sequence[Commit]) -> Pushed:
        if claim.is_current:
            return Pushed(claim.head)
        return Pushed(commits[-1].sha) if self._writer.dry_run else self._pusher.push(claim.branch, commits, claim.head)

    def propose(self, proposal: Proposal, existing: Pull | None = None) -> Pull | None:
        """Open the pull request, or write what differs in the existing one. None in a dry run that would open it."""
        if not existing:
            write = open_pull_write(
                proposal.title, proposal.branch, proposal.base, proposal.body, draft=proposal.is_draft, copy=self._copy
            )
            made = self._writer.perform(write)
            return pull_from(made) if made else None
        texts = {"title": (existing.title, proposal.title), "body": (existing.body, proposal.body)}
        if changed := {name: new for name, (old, new) in texts.items() if old != new}:
            self._writer.perform(edit_pull_write(existing.number, changed))
        if existing.is_draft != proposal.is_draft:
            self._writer.act(draft_write(existing.node_id, is_draft=proposal.is_draft))
        return replace(existing, title=proposal.title, body=proposal.body, is_draft=proposal.is_draft)

    def close(self, pull: Pull, body: str) -> None:
        self._writer.perform(edit_pull_write(pull.number, {"body": body, "state": "closed"}))

    def _find_pull_from(self, branch: str) -> Pull | None:
        found = find_pull_from(self._client, self._repository, branch, self._copy)
        return pull_from(found) if found else None


@dataclass(frozen=True)
class AsAPerson:
    """Pushes from somebody's clone, with their credentials and hooks."""

    remote: CloneRemote

    def push(self, branch: str, commits: Sequence[Commit], replacing: str) -> Pushed:
        self.remote.set_branch(branch, commits[-1].sha, replacing)
        return Pushed(commits[-1].sha)


@dataclass(frozen=True)
class AsTheBot:
    git: Git
    remote: Remote
    writer: Writer
    # Whether GitHub is to sign the commits.
    signed: bool = False

    def push(self, branch: str, commits: Sequence[Commit], replacing: str) -> Pushed:
        pushed = self._signed_by_github(commits) if self.signed else Pushed(commits[-1].sha)
        create_branch(self.git, self.remote, branch, pushed.head, replacing=replacing)
        return pushed

    def _signed_by_github(self, commits: Sequence[Commit]) -> Pushed:
        """GitHub signs an App's commit only if the API makes it, with no author. So the author moves to a trailer."""
        git = self.git
        remote = self.remote
        staging = _STAGING + commits[-1].sha
        push_ref(git, remote, staging, commits[-1].sha)  # the API needs the files to be there
        head = commits[0].parent
        are_signed = True
        for commit in commits:
            message = with_trailer(commit.message, f"Co-authored-by: {commit.author} <{commit.email}>")
            with expected_shape():
                # Renovate's authors found that the API takes no tree that was only pushed, so it makes that one again.
                if self.writer.perform(tree_write(top_entries(git, commit.tree)))["sha"] != commit.tree:
                    raise PushRefused("GitHub could not sign the commit, because it read its files otherwise", 422)
                made = self.writer.perform(commit_write(message, commit.tree, head))
                head = made["sha"]
                are_signed = are_signed and made["verification"]["verified"]
        # The API cannot move a branch on condition that nobody else has, so git does that, and needs the commits.
        self.writer.perform(move_ref_write(staging, head))
        remote.reading(git, "fetch", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", remote.url, staging)
        delete_ref(git, remote, staging)
        return Pushed(head, not are_signed)
