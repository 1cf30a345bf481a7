"""Every feature, in the order in which they decide."""

from collections.abc import Iterable
from typing import get_args

from bot.project.config.policy import FeatureName, Policy
from bot.server.commands.declaration import Command
from bot.server.features import (
    accept,
    advisories,
    approve,
    assign,
    cherry_pick,
    ci,
    follow,
    gate,
    help,
    hold,
    labels,
    lifecycle,
    merge,
    needs_rebase,
    newer_first,
    other_blockers,
    override,
    release_note,
    validation,
    work_in_progress,
)
from bot.server.features.feature import BaseInterest, Feature, Read
from bot.server.features.job import RepositoryJob
from bot.threads.needs import BACKPORTS, Needs, combined

FEATURES: tuple[Feature, ...] = (
    # These three leave something for the validation comment. Labels from owners files come first, and so yield to all.
    override.FEATURE,
    approve.FEATURE,
    release_note.FEATURE,
    validation.FEATURE,
    help.feature(lambda policy: commands_of(policy)),
    accept.FEATURE,
    hold.FEATURE,
    labels.FEATURE,
    work_in_progress.FEATURE,
    assign.FEATURE,
    ci.FEATURE,
    needs_rebase.FEATURE,
    lifecycle.FEATURE,
    cherry_pick.FEATURE,
    newer_first.FEATURE,
    advisories.FEATURE,
    follow.FEATURE,
    # The gate goes by the labels that are planned, so every feature that sets one stands above it.
    gate.FEATURE,
    merge.FEATURE,
    other_blockers.FEATURE,
)

# In the order in which the manual has the features.
SWITCHES: tuple[FeatureName | None, ...] = (None, *get_args(FeatureName))
COMMANDS = tuple(command for name in SWITCHES for f in FEATURES if f.switch == name for command in f.commands)
PAGES = {job.page.path: job for feature in FEATURES for job in feature.jobs if job.page}


def enabled(policy: Policy) -> list[Feature]:
    return [feature for feature in FEATURES if not feature.switch or policy.has(feature.switch)]


def commands_of(policy: Policy) -> list[Command]:
    return [command for command in COMMANDS if not command.feature or policy.has(command.feature)]


def reads_of(policy: Policy) -> set[Read]:
    return {read for feature in enabled(policy) for read in feature.reads}


def jobs_of(policy: Policy) -> list[RepositoryJob]:
    return [job for feature in enabled(policy) for job in feature.jobs]


def base_interests(policy: Policy) -> list[BaseInterest]:
    return [feature.base for feature in enabled(policy) if feature.base]


def opens_backports(policy: Policy) -> bool:
    return any(feature.opens_backports(policy) for feature in enabled(policy))


def follows_issues(policy: Policy) -> bool:
    return any(feature.follows_issues(policy) for feature in enabled(policy))


def needs_of(policies: Iterable[Policy], *further: Needs) -> Needs:
    policies = list(policies)
    features = [feature for policy in (Policy(), *policies) for feature in enabled(policy)]
    for_backports = [BACKPORTS] if any(map(opens_backports, policies)) else []
    return combined([*further, *(feature.needs for feature in features), *for_backports])


def needs_of_switch(switch: FeatureName | None) -> Needs:
    """What turning it on adds."""
    return combined([feature.needs for feature in FEATURES if feature.switch == switch])
