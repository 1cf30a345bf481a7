"""Which further prefixes and robots would fit a fork's past merges."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bot.base.names import looks_like_a_robot
from bot.project.config.policy import Policy
from bot.project.conventions import convention_of
from bot.tasks.preview.past_merges import PastMerge
from bot.tasks.validate.automation import as_a_robots
from bot.tasks.validate.model import Judgement, Verdict

_PREFIX = re.compile(r"[A-Za-z][A-Za-z()/_-]{0,29}:(?: <[a-z]+>:)?(?= )")


@dataclass(frozen=True)
class SuggestedPolicy:
    prefixes: list[str]
    automation: list[str]
    # The blocked merges that would then only need approval.
    unblocked: int
    # Those that are blocked only by backports that cite no commit.
    uncited: int = 0
    # Further ones that `unprefixed: approve` would help.
    unprefixed: int = 0


def suggest_policy(merges: Sequence[PastMerge], policy: Policy) -> SuggestedPolicy:
    blocked = [merge for merge in merges if merge.verdict is Verdict.INVALID]
    robots = {
        merge.opener for merge in blocked if merge.opener and looks_like_a_robot(merge.opener) and _is_excused(merge)
    }
    rest = [merge for merge in blocked if merge.opener not in robots or not _is_excused(merge)]
    # A habit shows in more than one pull request.
    habits = Counter(prefix for merge in rest for prefix in _prefixes(merge))
    prefixes = sorted(prefix for prefix, count in habits.items() if count > 1)
    convention = convention_of(policy.model_copy(update={"prefixes": (*policy.prefixes, *prefixes)}))

    def remaining(merge: PastMerge) -> list[Judgement]:
        return [
            j for j in merge.invalid if not (_is_about_its_subject(j) and convention.read(j.commit.message).well_formed)
        ]

    still = [left for merge in rest if (left := remaining(merge))]
    unprefixed = sum(
        all(_is_about_its_subject(j) and j.reason == "no-prefix" and not j.has_suggestion for j in left)
        for left in still
    )
    uncited = sum(all(j.reason == "uncited" for j in merge.invalid) for merge in rest)
    return SuggestedPolicy(prefixes, sorted(robots), len(blocked) - len(still), uncited, unprefixed)


def _is_about_its_subject(judgement: Judgement) -> bool:
    has_other_faults = judgement.commit.has_root_author or judgement.evidence.unresolved
    return judgement.reason in ("no-prefix", "near-miss") and not has_other_faults


def _is_excused(merge: PastMerge) -> bool:
    return merge.report is not None and as_a_robots(merge.report).verdict is not Verdict.INVALID


def _prefixes(merge: PastMerge) -> set[str]:
    """A misspelt citation is no habit to allow: as a prefix, it would let picks go unchecked."""
    own = [
        j.commit.subject
        for j in merge.invalid
        if j.reason in ("no-prefix", "near-miss") and not ((claim := j.evidence.reading.claim) and claim.kind == "pick")
    ]
    found = {match[0] for subject in own if (match := _PREFIX.match(subject))}
    return {prefix for prefix in found if not prefix.lower().startswith("upstream")}
