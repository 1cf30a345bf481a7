"""The grammar of subjects."""

import re
from collections.abc import Iterable

from bot.project.conventions.model import Claim, ClaimKind, claim_with_prefix

_SUBJECT = re.compile(
    r"UPSTREAM: (?P<revert>revert: )?(?:(?P<repository>[\w.-]+/[\w.-]+)?: )?"
    r"(?:(?P<number>\d{1,100})|<(?P<kind>carry|drop)>):(?P<title>.*)",
    re.ASCII | re.DOTALL,
)


def parse_subject(subject: str, prefixes: Iterable[str] = ()) -> Claim | None:
    if match := _SUBJECT.fullmatch(subject):
        number = int(match["number"]) if match["number"] else None
        kind: ClaimKind = "pick" if match["number"] else "drop" if match["kind"] == "drop" else "carry"
        return Claim(kind, match["title"].strip(), number, match["repository"], bool(match["revert"]))
    for prefix in sorted(prefixes, key=len, reverse=True):
        if subject.startswith(prefix):
            return claim_with_prefix(prefix, subject.removeprefix(prefix))
    return None
