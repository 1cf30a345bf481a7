"""The lines by which a message cites a commit."""

import re

# Too short an id still shows what was meant, and so does one with a digit too many.
_ID = r"([0-9a-f]{4,64})\b"
_GAP = r"\s{0,40}"
_FROM = rf"(?:cherry[\s-]{{0,40}}picked|back-?ported)\s{{1,40}}from\s{{1,40}}(?:commit:?{_GAP})?"
_UPSTREAM_COMMIT = rf"upstream[\s-]{{1,40}}commit:?{_GAP}"
_START = r"^[ \t]{0,40}"
_END = r"\.?[ \t\r]{0,40}$"
# Each has brackets or a line of its own, so that "upstream commit 1234abc broke this" cites nothing.
_CITATION = re.compile(
    rf"(?:\({_GAP}|{_START}){_FROM}{_ID}"
    rf"|\[{_GAP}{_UPSTREAM_COMMIT}{_ID}{_GAP}\]"
    rf"|{_START}{_UPSTREAM_COMMIT}{_ID}{_END}"
    rf"|{_START}commit\s{{1,40}}{_ID}\s{{1,40}}upstream{_END}",
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)
# `other/repo#5` and `KAFKA-5` are somebody else's numbers, and `gh-5:` opens a subject with its issue.
_HINT = re.compile(
    r"(?P<ticket>\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|reverts?|follow[- ]?up(?: to)?):? {1,3}\S{1,200})"
    r"|(?:(?<![\w&-])(?:#|GH-(?!\d+:)|PR[ -]?#?(?:: {1,3}#?)?)|/pull/)(?P<number>\d{1,9})\b"
    r"|\b(?P<sha>(?=\d{0,39}[a-f])[0-9a-f]{7,40}|\d{10,40})\b",
    re.IGNORECASE | re.ASCII,
)
_PULL_URL = re.compile(r"^PR-URL: \S{1,200}/pull/(\d{1,9})\b", re.MULTILINE)
# Each may cost a comparison.
MOST_CITATIONS = 50
_MOST_HINTS = 8


def hints_in(message: str) -> tuple[str, ...]:
    """The message's hints at its origin, in the order written. A `PR-URL:` line counts wherever it stands."""
    found = (f"#{int(m['number'])}" if m["number"] else m["sha"] for m in _HINT.finditer(message) if not m["ticket"])
    hints = [*dict.fromkeys(hint.lower() for hint in found)][:_MOST_HINTS]
    return tuple(dict.fromkeys([*hints, *(f"#{number}" for number in [pull_url_in(message)] if number)]))


def pull_url_in(message: str) -> int | None:
    return int(match[1]) if (match := _PULL_URL.search(message)) else None


def cited_commits(message: str) -> tuple[str, ...]:
    """The commits that the message cites, in the order written, and each once."""
    found = dict.fromkeys(message[start:end].lower() for start, end in _places(message))
    return tuple(found)[-MOST_CITATIONS:]


def with_id_replaced(message: str, wrong: str | None, right: str) -> str | None:
    """The message with a new id in the citation of `wrong`, or else in the last. None if nothing is cited."""
    places = _places(message)
    if not places:
        return None
    named = [(start, end) for start, end in places if wrong and wrong.startswith(message[start:end].lower())]
    start, end = (named or places)[-1]
    return f"{message[:start]}{right}{message[end:]}"


def _places(message: str) -> list[tuple[int, int]]:
    return [match.span(match.lastindex or 0) for match in _CITATION.finditer(message)]
