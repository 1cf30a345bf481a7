"""Every feature, in the order in which they decide."""

from collections.abc import Iterable
from typing import get_args

from bot.github.permissions import Needs, combined
from bot.project.config.policy import FeatureName, Policy
from bot.server.commands.declaration import Command
from bot.server.features import (
    advisories,
    approve,
    assign,
    cherry_pick,
    ci,
    gate,
    help,
    hold,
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
from bot.server.features.feature import Feature, Read

FEATURES: tuple[Feature, ...] = (
    # These three leave something for the validation comment. Labels from owners files come first, and so yield to all.
    override.FEATURE,
    approve.FEATURE,
    release_note.FEATURE,
    validation.FEATURE,
    help.feature(lambda policy: commands_of(policy)),
    hold.FEATURE,
    work_in_progress.FEATURE,
    assign.FEATURE,
    ci.FEATURE,
    needs_rebase.FEATURE,
    lifecycle.FEATURE,
    cherry_pick.FEATURE,
    newer_first.FEATURE,
    advisories.FEATURE,
    # The gate goes by the labels that are planned, so every feature that sets one stands above it.
    gate.FEATURE,
    merge.FEATURE,
    other_blockers.FEATURE,
)

# In the order in which the manual has the features.
SWITCHES: tuple[FeatureName | None, ...] = (None, *get_args(FeatureName))
COMMANDS = tuple(command for name in SWITCHES for f in FEATURES if f.switch == name for command in f.commands)


def enabled(policy: Policy) -> list[Feature]:
    return [feature for feature in FEATURES if not feature.switch or policy.has(feature.switch)]


def commands_of(policy: Policy) -> list[Command]:
    return [command for command in COMMANDS if not command.feature or policy.has(command.feature)]


def reads_of(policy: Policy) -> set[Read]:
    return {read for feature in enabled(policy) for read in feature.reads}


def follows_issues(policy: Policy) -> bool:
    return any(feature.follows_issues(policy) for feature in enabled(policy))


def needs_of(policies: Iterable[Policy], *further: Needs) -> Needs:
    policies = list(policies)
    features = [feature for policy in (Policy(), *policies) for feature in enabled(policy)]
    # Ticking a box in the issue about advisories opens a backport.
    has_issue = any(policy.has("advisories") and policy.advisories.issue for policy in policies)
    features += [cherry_pick.FEATURE] if has_issue else []
    return combined([*further, *(feature.needs for feature in features)])


def needs_of_switch(switch: FeatureName | None) -> Needs:
    """What turning it on adds."""
    return combined([feature.needs for feature in FEATURES if feature.switch == switch])
