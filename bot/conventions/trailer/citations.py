"""The lines by which a message cites a commit."""

import re

# Too short an id still shows what was meant, and so does one with a digit too many.
_ID = r"([0-9a-f]{4,64})\b"
_GAP = r"\s{0,40}"
_FROM = rf"(?:cherry[\s-]{{0,40}}picked|back-?ported)\s{{1,40}}from\s{{1,40}}(?:commit:?{_GAP})?"
_UPSTREAM_COMMIT = rf"upstream[\s-]{{1,40}}commit:?{_GAP}"
_START, _END = r"^[ \t]{0,40}", r"\.?[ \t\r]{0,40}$"
# Each has brackets or a line of its own, so that "upstream commit 1234abc broke this" cites nothing.
_CITATION = re.compile(
    rf"(?:\({_GAP}|{_START}){_FROM}{_ID}"
    rf"|\[{_GAP}{_UPSTREAM_COMMIT}{_ID}{_GAP}\]"
    rf"|{_START}{_UPSTREAM_COMMIT}{_ID}{_END}"
    rf"|{_START}commit\s{{1,40}}{_ID}\s{{1,40}}upstream{_END}",
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)
# Each may cost a comparison.
MOST_CITATIONS = 50


def cited_commits(message: str) -> tuple[str, ...]:
    """In the order written, each once."""
    found = dict.fromkeys(message[start:end].lower() for start, end in _places(message))
    return tuple(found)[-MOST_CITATIONS:]


def with_id_replaced(message: str, wrong: str | None, right: str) -> str | None:
    """In the citation of `wrong`, or else in the last one. None if nothing is cited."""
    places = _places(message)
    if not places:
        return None
    named = [(start, end) for start, end in places if wrong and wrong.startswith(message[start:end].lower())]
    start, end = (named or places)[-1]
    return f"{message[:start]}{right}{message[end:]}"


def _places(message: str) -> list[tuple[int, int]]:
    return [match.span(match.lastindex or 0) for match in _CITATION.finditer(message)]
