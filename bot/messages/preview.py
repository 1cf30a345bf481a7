"""What `preview` and `init` say of past merges."""

import json
from collections import Counter
from collections.abc import Sequence

from bot.messages.text import counted
from bot.tasks.preview.past_merges import PastMerge
from bot.tasks.preview.suggested_policy import SuggestedPolicy
from bot.tasks.validate.model import Verdict

_OUTCOMES = {
    Verdict.VALID: "would have passed",
    Verdict.NEEDS_APPROVAL: "would have needed a top-level approver",
    Verdict.INVALID: "would have been blocked",
    Verdict.ERROR: "could not be checked",
}
_CAUSES = {
    "no-prefix": "a subject without a prefix",
    "near-miss": "a prefix that is not in the exact form",
    "uncited": "a backport that does not cite its origin",
    "wrong-commit": "a citation of the wrong commit",
    "wrong-number": "the number of another pull request",
    "absent": "a number that is no pull request",
    "issue": "an issue's number",
    "conflict-markers": "conflict markers",
    "root-author": "an author `root@`",
    "fixup": "a `fixup!` commit",
    "ambiguous": "an id that is too short",
}


def totals(merges: Sequence[PastMerge]) -> list[str]:
    """With the causes of those that are blocked, the commonest first."""
    if not merges:
        return ["The branch has no merges of its own."]
    verdicts = Counter(merge.verdict for merge in merges)
    lines = [f"Of {counted(len(merges), 'merge')}:"]
    causes = Counter(reason for merge in merges for reason in {judgement.reason for judgement in merge.invalid})
    for verdict, words in _OUTCOMES.items():
        lines += [f"{verdicts[verdict]:>4} {words}"] if verdicts[verdict] else []
        if verdict is Verdict.INVALID:
            ranked = sorted(causes.items(), key=lambda each: (-each[1], each[0]))
            lines += [f"{count:>9} for {_CAUSES.get(reason, reason)}" for reason, count in ranked]
    return lines


def advice(merges: Sequence[PastMerge], suggested: SuggestedPolicy) -> list[str]:
    keys = {"prefixes": suggested.prefixes, "automation": suggested.automation}
    lines = [f"  {key}: {json.dumps(values)}" for key, values in keys.items() if values]
    lines += ["  unprefixed: approve"] if suggested.unprefixed else []
    if lines:
        helped = suggested.unblocked + suggested.unprefixed
        lines = [
            "",
            f"With these added to the policy, {helped} of the blocked would need approval instead:",
            "",
            *lines,
        ]
    if suggested.uncited:
        lines += ["", f"With `citations: optional`, {suggested.uncited} of the blocked would be judged by content."]
    if suggested.automation:
        lines += ["", "The accounts are guessed from git's history. Check who opened those pull requests."]
    blocked = sum(merge.verdict is Verdict.INVALID for merge in merges)
    if blocked > suggested.unblocked + suggested.unprefixed + suggested.uncited:
        lines += ["", "What stays blocked must be corrected, or accepted with `/override backport-bot/commits`."]
    return lines
