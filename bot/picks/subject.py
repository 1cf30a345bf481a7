"""The grammar of subjects."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Kind = Literal["pick", "carry", "drop"]

_SUBJECT = re.compile(
    r"UPSTREAM: (?P<revert>revert: )?(?:(?P<repository>[\w.-]+/[\w.-]+)?: )?"
    r"(?:(?P<number>\d{1,100})|<(?P<kind>carry|drop)>):(?P<title>.*)",
    re.ASCII | re.DOTALL,
)


@dataclass(frozen=True)
class Claim:
    """What a subject says of its commit."""

    kind: Kind
    title: str
    number: int | None = None
    repository: str | None = None
    revert: bool = False
    # One of the fork's own prefixes, which stands in place of `UPSTREAM: <kind>:`.
    prefix: str | None = None

    def __str__(self) -> str:
        if self.prefix and not self.revert:
            return f"{self.prefix} {self.title}".rstrip()
        target = str(self.number) if self.kind == "pick" else f"<{self.kind}>"
        parts = ("UPSTREAM", "revert" if self.revert else None, self.repository, target)
        return f"{': '.join(filter(None, parts))}: {self.title}".rstrip()


def parse_subject(subject: str, prefixes: Iterable[str] = ()) -> Claim | None:
    if match := _SUBJECT.fullmatch(subject):
        number = int(match["number"]) if match["number"] else None
        kind: Kind = "pick" if match["number"] else "drop" if match["kind"] == "drop" else "carry"
        return Claim(kind, match["title"].strip(), number, match["repository"], bool(match["revert"]))
    for prefix in sorted(prefixes, key=len, reverse=True):
        if subject.startswith(prefix):
            return claim_with_prefix(prefix, subject.removeprefix(prefix))
    return None


def claim_with_prefix(prefix: str, title: str) -> Claim:
    return Claim("drop" if "drop" in prefix.lower() else "carry", title.strip(), prefix=prefix)
