"""Judging a range, with the review of what it loses and adds if it is a rebase."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from bot.base.errors import BotError, Unavailable
from bot.git.clone import Range
from bot.git.damage import is_damage
from bot.git.objects import Commit, commits_between
from bot.git.workbench import Workbench
from bot.project.config.policy import Policy
from bot.project.conventions import convention_of
from bot.project.project import Project
from bot.project.repository import UNNAMED, ForkRepository, UpstreamFor
from bot.tasks.rebase.reviewer import Reviewer
from bot.tasks.rebase.shape import recognise
from bot.tasks.validate.advisories import with_advisories
from bot.tasks.validate.examine import examine
from bot.tasks.validate.model import Judgement, Report, Verdict
from bot.tasks.validate.oversize import refuse_oversized
from bot.tasks.validate.verdict import judge


def check_range(project: Project, commits: Range) -> Report:
    clone = project.clone
    listed = commits_between(clone.git, commits.base, commits.head)
    refuse_oversized(clone.git, listed, project.upstream)
    report = project.repairing(
        lambda: examine_range(project.repository, commits.base, listed, project.policy, project.upstream)
    )
    if not project.policy.advisories.source:
        return report
    return with_advisories(report, project.upstream(), project.policy, project.settings.cache_dir)


def examine_range(
    fork: ForkRepository, base: str, commits: Sequence[Commit], policy: Policy, upstream_for: UpstreamFor
) -> Report:
    """`commits` are what the head adds to `base`, parents first."""
    try:
        upstream = upstream_for(policy.upstream or UNNAMED)
        upstream.open()
        shape = recognise(fork.git, commits, lambda sha: bool(upstream.history.get(sha)))
    except (BotError, sqlite3.Error) as error:
        report = examine(fork, commits, policy, upstream_for)
        # If that went well after all, a rebase would pass without its review.
        is_rebase = any(judgement.evidence.in_upstream for judgement in report.judgements)
        return _unchecked(report, error) if is_rebase else report
    if not shape:
        return examine(fork, commits, policy, upstream_for)
    try:
        with Workbench(fork.git, upstream.git) as bench:
            reviewer = Reviewer(fork, upstream_for, policy, bench, base, shape.target)
            own = [commit for commit in commits if not commit.is_merge and not upstream.history.get(commit.sha)]
            review = reviewer.review(commits[-1].sha)
            replays = reviewer.replays(own)
    except Unavailable as error:
        if is_damage(error):
            raise
        return _unchecked(examine(fork, commits, policy, upstream_for, shape.joins), error)
    report = examine(fork, commits, policy, upstream_for, shape.joins | replays)
    judgements = list(report.judgements)
    if review.loses:
        # On the join, whose files are all that the rebase touches, so that it takes an approver of them all.
        place = max(range(len(commits)), key=lambda index: (commits[index].sha in shape.joins, index))
        evidence = replace(judgements[place].evidence, answers_for_loss=True)
        judgements[place] = judge(evidence, policy.content, convention_of(policy))
    return replace(report, judgements=tuple(judgements), rebase=review)


def _unchecked(report: Report, error: Exception) -> Report:
    *others, last = report.judgements
    evidence = replace(last.evidence, problem=f"the rebase could not be reviewed: {error}")
    return replace(report, judgements=(*others, Judgement(evidence, Verdict.ERROR, "unchecked")))
