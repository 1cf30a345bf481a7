"""Whether the branches after a release branch have what a pull request brings to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bot.changes import Locator, Presence
from bot.git.objects import Commit
from bot.project.branches import Branch
from bot.project.config.policy import Policy
from bot.project.order import newer_than
from bot.tasks.branches.model import CommitOnBranch, NewerBranch
from bot.tasks.pick.copies import Copies, OpenPull
from bot.tasks.pick.own import locate_own, worth_keeping
from bot.tasks.pick.steps import Step

MOST_COMMITS = 250


def newer_branches(policy: Policy, base: str, default: str, refs: Mapping[str, str]) -> list[Branch]:
    """The branches after a release branch, oldest first, from refs named `heads/...`."""
    tips = {ref.removeprefix("heads/"): sha for ref, sha in refs.items() if ref.startswith("heads/")}
    names = newer_than(base, filter(policy.is_release, tips), default) if policy.is_release(base) else []
    return [Branch(name, tips[name]) for name in names if name in tips]


def with_open_pull(locator: Locator, newer: NewerBranch, pulls: Sequence[OpenPull]) -> NewerBranch:
    steps = [Step(standing.commit, standing.commit.message) for standing in newer.lacking]
    found = Copies(locator, steps).open_copy(pulls, newer.branch.sha) if steps else None
    return replace(newer, open_pull=found.number) if found else newer


def look_at_newer(locator: Locator, commits: Sequence[Commit], branches: Sequence[Branch]) -> tuple[NewerBranch, ...]:
    if not (commits := worth_keeping(locator, commits)):
        return ()
    if len(commits) > MOST_COMMITS:
        unknown = Presence("unknown", remark=f"the pull request has over {MOST_COMMITS} commits")
        standings = (CommitOnBranch(commits[-1], unknown, commits[-1].sha[:12]),)
        return tuple(NewerBranch(branch, standings) for branch in branches)
    found = locate_own(locator, commits, {branch.sha for branch in branches})
    return tuple(
        NewerBranch(
            branch,
            tuple(
                CommitOnBranch(
                    own.change.commit,
                    own.presences[branch.sha],
                    own.source.wanted.reference if own.source else own.change.commit.sha[:12],
                    is_upstreams=bool(own.source),
                )
                for own in found
            ),
        )
        for branch in branches
    )
