"""The changes that may be an advisory's fix, and how a person confirms one."""

import json
from typing import Any

from bot.messages.text import listed
from bot.tasks.advisories.exposure import Assessed
from bot.tasks.advisories.fix_finder import Candidate

HEADING = "The record names no fix. These changes may be it, the likeliest first:"
CONFIRM = (
    "If you read one and it is the fix, add its line under `advisories.fixes` in the policy. That lets you pick it."
)
_REASONS = {
    "names it": "names this advisory",
    "was private": "was prepared in private",
    "is in every release": "is in every fixed release",
    "speaks of security": "speaks of security",
    "speaks of an attack": "speaks of hostile input",
    "remedy matches": "reads like a remedy for such a flaw",
}


def as_data(assessed: Assessed) -> list[dict[str, Any]]:
    return [
        {
            "sha": each.commit.sha,
            "subject": each.title,
            "upstream_pr": each.number,
            "why": _why(each),
            "confirm": f"{assessed.advisory.usual_name}: {each.number or json.dumps(each.commit.sha[:12])}",
        }
        for each in assessed.candidates
    ]


def _why(candidate: Candidate) -> str:
    reasons = [words for signal, words in _REASONS.items() if signal in candidate.signals][:3]
    if shared := candidate.shared_words[:4]:
        reasons.append(f"has the advisory's {'words' if shared[1:] else 'word'} {', '.join(map(json.dumps, shared))}")
    came = f"It came with {candidate.version}"
    return f"{came}. It {listed(reasons)}." if reasons else f"{came}, and little else speaks for it."
