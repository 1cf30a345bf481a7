"""`--open`: publishing what a person has made in their clone, in that person's name."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from bot.base.errors import BadArgument, BotError, Remedy
from bot.git.clone_remote import CloneRemote
from bot.git.objects import Commit, existing, read_commits
from bot.github.apply import Writer
from bot.github.auth import GitHub
from bot.github.cli_token import with_cli_token
from bot.github.people import PeopleReader
from bot.github.publisher import AsAPerson, Publisher
from bot.github.pulls import read_open_pulls
from bot.messages.backports import backport_title
from bot.messages.branches.picked import warnings_for
from bot.messages.picking import about_stale, name_of
from bot.messages.render import render
from bot.messages.text import Markdown, listed
from bot.project.branches import BranchNames
from bot.project.conventions import convention_of
from bot.project.project import Project
from bot.tasks.pick.copies import OpenPull
from bot.tasks.pick.onto_branches import Backported, Backports, Picking, pick_onto_each
from bot.threads.description import read_note
from bot.threads.proposals import Proposal, Pull

# GitHub's limit for creating content.
_WRITES_PER_MINUTE = 80


def pick_and_open(
    project: Project, folder: Path, picking: Picking, targets: Sequence[str], remote: str | None
) -> Backports:
    """`remote` is where the branches go, by default the repository that gets the pull requests."""
    BranchNames.settled(project)
    opener = _Opener(project, folder, remote)
    # A backport that has merged since the last fetch would be made again.
    opener.base.fetch()
    names = BranchNames(project)
    chosen = names.of_remote(opener.base.name, targets)
    done = pick_onto_each(project, names, picking, chosen, opener)
    for result in done.branches:
        result.pull = next((why.open_pull for why in result.skipped.values() if why.open_pull), None)
        try:
            if result.commits:
                opener.open_backport(done, result, names.short(result.branch.name))
        except BotError as error:
            result.problem = str(error)
    return done


def rebase_base(project: Project, folder: Path, branch: str, remote: str | None) -> str:
    """The branch at GitHub that a rebase's pull request goes into. What would keep it from opening is raised now."""
    project.settle(project.clone.commit(branch))
    opener = _Opener(project, folder, remote)
    if not (word := project.clone.branch if branch == "HEAD" else branch):
        raise BadArgument("--open needs the branch that gets the pull request, as in `rebase origin/main`")
    names = BranchNames(project)
    [base] = names.of_remote(opener.base.name, [word])
    return names.short(base.name)


def open_rebase(project: Project, folder: Path, remote: str | None, proposal: Proposal, head: str) -> Pull:
    commits = list(read_commits(project.clone.git, [head]).values())
    return _Opener(project, folder, remote).publish(proposal, commits)


class _Opener:
    def __init__(self, project: Project, folder: Path, remote: str | None) -> None:
        self._project = project
        base = project.own_remote
        self.base = CloneRemote(folder, base)
        self._own = CloneRemote(folder, remote or base)
        self._repository = self._name_of(base)
        self._copy = self._name_of(remote or base)
        self._client = GitHub(with_cli_token(project.settings)).client(self._repository)
        if not self._client.token():
            raise BotError(
                "--open needs to know who you are at GitHub; set GITHUB_TOKEN",
                remedy=Remedy("Or, with GitHub's own tool", "gh auth login"),
            )
        self._writer = Writer(self._client, self._repository, lambda: _WRITES_PER_MINUTE, dry_run=False)
        self._people = PeopleReader(self._client, self._repository)

    def into(self, branch: str) -> list[OpenPull]:
        pulls = self._open_pulls.get(branch, [])
        there = existing(self._project.clone.git, [pull.head for pull in pulls])
        if lacking := [f"refs/pull/{pull.number}/head" for pull in pulls if pull.head not in there]:
            self.base.fetch_commits(lacking)
        return pulls

    def is_trusted(self, pull: OpenPull) -> bool:
        is_mine = pull.author == self._copy.partition("/")[0]
        return (
            pull.is_own_branch or is_mine or pull.author in self._people.read(filter(None, [pull.author]), "").trusted
        )

    def publish(self, proposal: Proposal, commits: Sequence[Commit]) -> Pull:
        """If the proposal's branch is taken, another name is used. A pull request that it has already is returned."""
        publisher = self._publisher
        claim = publisher.claim(proposal.branch, proposal.base, lambda head: head == commits[-1].sha)
        publisher.push(claim, commits)
        pull = publisher.pull_of(claim.branch) or publisher.propose(replace(proposal, branch=claim.branch))
        assert pull
        return pull

    def open_backport(self, done: Backports, result: Backported, target: str) -> None:
        pull = self.publish(self._proposal(done, result, result.name, target), result.commits)
        result.pull = pull.number
        result.pull_url = pull.url
        if pull.state == "closed":
            result.problem = f"that pull request was closed; for a new one, delete the branch {pull.head_ref} at GitHub"

    def _proposal(self, done: Backports, result: Backported, branch: str, target: str) -> Proposal:
        policy = self._project.policy
        markup = Markdown(self._project.settings.server_url)
        picked = [wanted for wanted in done.wanted if wanted not in result.skipped]
        last = picked[-1]  # those before it are usually its prerequisites
        title = (
            last.title if last.is_own else convention_of(policy).title(last.title, last.number or None, last.repository)
        )
        if policy.is_release(target):
            title = backport_title(policy.cherry_pick.title, target, title, str(last.number or last.reference))
        stale = [f"This is a draft. {about_stale(result.stale, markup)}."] if result.stale else []
        body = render(
            "backport",
            name=listed((name_of(wanted, markup) for wanted in picked), 50),
            requester=None,
            paragraphs=[*stale, *(f"{warning}." for warning in warnings_for(result, markup))],
            release_note=read_note(last.landing.pull.body),
        )
        return Proposal(branch, target, title, body, bool(stale))

    @cached_property
    def _open_pulls(self) -> dict[str, list[OpenPull]]:
        return read_open_pulls(self._client, self._repository)

    @cached_property
    def _publisher(self) -> Publisher:
        pusher = AsAPerson(self._own)
        return Publisher(self._client, self._writer, self._repository, pusher, self._own.branches(), self._copy)

    def _name_of(self, remote: str) -> str:
        if remote not in self._project.remote_names:
            raise BotError(
                f"this clone has no remote {remote!r}", remedy=Remedy("To list those that it has", "git remote -v")
            )
        if not (name := self._project.remote_names[remote]):
            raise BotError(f"--open needs the remote {remote!r} to be a repository at GitHub, and its URL is not one")
        return name
