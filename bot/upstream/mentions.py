"""What an upstream commit's message says: its pull request, and what it reverts or fixes."""

import re
from collections.abc import Iterator
from typing import Literal

Relation = Literal["reverts", "fixes"]

_MERGE = re.compile(r"Merge pull request #(\d{1,10})\b")
_SUFFIX = re.compile(r"\s*\(#(\d{1,10})\)\s*$")
_DECORATION = re.compile(r"^(?:\s*\[[^\]]*\]:?)+|(?:\s*\(#\d+\))+\s*$")
_TARGET = r"(?:(?:#|/pull/|\bPR ?#?)(?P<number>\d{1,10})|\b(?P<sha>[0-9a-f]{7,40}))\b"
_REVERTED_COMMIT = re.compile(r"\breverts commit\s+([0-9a-f]{7,40})\b", re.I)
_REVERTED_PULL = re.compile(
    r"^Merge pull request #\d+ from \S+?/revert-(\d{1,10})-"
    r"|^(?:this )?revert(?:s|ing)?:? (?:pr |pull request )?(?:\S{0,80}#|\S{0,200}/pull/|pr ?)(\d{1,10})\b",
    re.I | re.M,
)
_REVERTED_TITLE = re.compile(r'(?:\[[^\]]*\] *)?Revert "(.*)"')
_FIXED = re.compile(
    r"\b(?:fix(?:es|ed|ing)?(?: up)?|fixup|follow[- ]?up|(?:introduced|broken|caused|regressed|regression))"
    rf"(?::| (?:to|for|of|on|in|by|from|with))* *(?:commit |pull request |https?://\S{{1,200}}?)?{_TARGET}",
    re.I,
)


def pull_number(subject: str) -> int | None:
    """Only the subject counts: bodies name neighbours in a merge queue, and issues."""
    match = _MERGE.match(subject) or _SUFFIX.search(subject[-40:])
    return int(match[1]) if match else None


def is_revert(subject: str) -> bool:
    return plain_title(subject).startswith(("revert", "reapply"))


def plain_title(subject: str) -> str:
    """A title without the branch tags and numbers that differ between copies of a change."""
    return " ".join(_DECORATION.sub("", subject[:300]).lower().split())


def mentions(message: str) -> Iterator[tuple[Relation, str]]:
    """Each target is `#number`, an abbreviated or full commit id, or `title:...`."""
    subject = message.partition("\n")[0]
    shas = _REVERTED_COMMIT.findall(message)
    yield from (("reverts", sha.lower()) for sha in shas)
    yield from (("reverts", f"#{int(a or b)}") for a, b in _REVERTED_PULL.findall(message))
    if quoted := _REVERTED_TITLE.match(subject):
        if number := pull_number(quoted[1]):
            yield "reverts", f"#{number}"
        else:
            yield "reverts", f"title:{plain_title(quoted[1])}"
    for match in _FIXED.finditer(message):
        yield "fixes", f"#{int(match['number'])}" if match["number"] else match["sha"].lower()
