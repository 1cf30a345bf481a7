"""Judging commits straight from repositories on disk."""

from bot.git.objects import commits_between, read_refs
from bot.git.run import Git
from bot.project.config.policy import Policy
from bot.project.repository import ForkRepository
from bot.project.upstream.source import ClonedUpstream
from bot.tasks.validate.examine import examine


def judge_range(world, base, head, **policy):
    git, policy = Git(world.fork.path), Policy(**policy)
    upstream = ClonedUpstream(world.upstream.path, None, policy.upstream_branches, world.folder / "cache")
    try:
        fork = ForkRepository(git, lambda: read_refs(git, "refs/heads").values())
        return examine(fork, commits_between(git, base, head), policy, lambda _: upstream).judgements
    finally:
        upstream.close()


def judge(world, *changes, **policy):
    return judge_range(world, world.fork.tip(), world.branch(*changes), **policy)


def judge_related(world, *changes, **policy):
    return judge(world, *changes, content="related", **policy)


def outcomes(judgements):
    return [(j.verdict.value, j.comparison.content if j.comparison else None) for j in judgements]


def cite(number, change):
    return f"UPSTREAM: {number}: {change[0]}", change[1]


def share(world, files):
    """Give upstream and the fork the same files."""
    for repo in (world.upstream, world.fork):
        repo.land(("Prepare", files))
