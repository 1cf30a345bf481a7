"""What an upstream commit's message says: its pull request, and what it reverts or fixes."""

import re
from collections.abc import Iterator
from typing import Literal

Relation = Literal["reverts", "fixes"]

_MERGE = re.compile(r"Merge pull request #(\d{1,10})\b")
_SUFFIX = re.compile(r"\s*\(#(\d{1,10})\)\s*$")
_DECORATION = re.compile(r"^(?:\s*\[[^\]]*\]:?)+|(?:\s*\(#\d+\))+\s*$")
_PULL = (
    r"(?:(?:https?://[^/\s]{1,80}/)?[\w.-]{1,40}/(?P<repository>[\w.-]{1,100}?)(?:#|/pull/)|#|\bPR ?#?)"
    r"(?P<number>\d{1,10})\b"
)
REVERTED_COMMIT = re.compile(r"\breverts commit\s+([0-9a-f]{7,40})\b", re.I)
_REVERT_BRANCH = re.compile(r"Merge pull request #\d+ from \S+?/revert-(\d{1,10})-")
_REVERTED_PULL = re.compile(rf"^(?:this )?revert(?:s|ing)?:? (?:pr |pull request )?{_PULL}", re.I | re.M)
_REVERTED_TITLE = re.compile(r'(?:\[[^\]]*\] *)?Revert "(.*)"')
_FIXING_WORD = re.compile("fix|follow|introduced|broken|caused|regress")
_FIXED = re.compile(
    r"\b(?:fix(?:es|ed|ing)?(?: up)?|fixup|follow[- ]?up|introduced|broken|caused|regressed|regression)"
    r"(?::| (?:to|for|of|on|in|by|from|with)){0,4} {0,4}(?:commit |pull request |https?://\S{1,200}?/commit/)?"
    rf"(?:{_PULL}|\b(?P<sha>[0-9a-f]{{7,40}})\b)",
    re.I,
)
_CHANGE = rf"(?:commit |pull request |https?://\S{{1,200}}?/commit/)?(?:{_PULL}|\b(?P<sha>[0-9a-f]{{7,40}})\b)"
_BLAMED = re.compile(
    rf"\b(?:fix(?:es|ed|ing)?|introduced|broken?|caused|regressed|regression)(?::|\s(?:of|in|by|from|with)){{0,4}}\s{{0,4}}{_CHANGE}",
    re.I,
)
# These also introduce a change that is merely built on, so they count only in a message that speaks of a fault.
_BLAMED_FOR_A_FAULT = (
    re.compile(rf"\b(?:after|since|because\sof|due\sto)\s{{1,4}}{_CHANGE}", re.I),
    re.compile(rf"{_CHANGE}(?:\s\(.{{1,200}}?\))?,?\s(?:which\s)?(?:introduced\san?|caused|broke|regressed)\b", re.I),
)
_FAULT = re.compile(r"\b(?:fix|bug|regress|crash|hang|panic|leak|broke)", re.I)


def pull_number(subject: str) -> int | None:
    """The number in a merge's subject. Bodies do not count, since they name other pull requests and issues."""
    match = _MERGE.match(subject) or (_SUFFIX.search(subject[-40:]) if "(#" in subject else None)
    return int(match[1]) if match else None


def is_revert(subject: str) -> bool:
    return plain_title(subject).startswith(("revert", "reapply"))


def plain_title(subject: str) -> str:
    """A title without the branch tags and numbers that differ between copies of a change."""
    title = subject[:300]
    if "[" in title or "(#" in title:
        title = _DECORATION.sub("", title)
    return " ".join(title.lower().split())


def mentions(message: str) -> Iterator[tuple[Relation, str]]:
    """Each target is `#number`, `#number@repository`, an abbreviated or full commit id, or `title:...`."""
    # Looking for the words first is many times quicker than the patterns, and every commit comes this way.
    lower = message.lower()
    if "revert" in lower:
        yield from _reverts(message)
    if word := _FIXING_WORD.search(lower):
        # A few letters grow when they are lowered.
        for match in _FIXED.finditer(message, word.start() if len(lower) == len(message) else 0):
            yield "fixes", _pull(match) if match["number"] else match["sha"].lower()


def causes(message: str) -> Iterator[str]:
    """The changes that a fix blames for its fault, named as in `mentions`. To follow a change up blames nothing."""
    for pattern in (_BLAMED, *(_BLAMED_FOR_A_FAULT if _FAULT.search(message) else ())):
        yield from (_pull(match) if match["number"] else match["sha"].lower() for match in pattern.finditer(message))


def _reverts(message: str) -> Iterator[tuple[Relation, str]]:
    subject = message.partition("\n")[0]
    shas = REVERTED_COMMIT.findall(message)
    yield from (("reverts", sha.lower()) for sha in shas)
    yield from (("reverts", _pull(match)) for match in _REVERTED_PULL.finditer(message))
    if branch := _REVERT_BRANCH.match(subject):
        yield "reverts", f"#{int(branch[1])}"
    if quoted := _REVERTED_TITLE.match(subject):
        if number := pull_number(quoted[1]):
            yield "reverts", f"#{number}"
        else:
            yield "reverts", f"title:{plain_title(quoted[1])}"


def _pull(match: re.Match[str]) -> str:
    return f"#{int(match['number'])}" + (f"@{match['repository'].lower()}" if match["repository"] else "")
