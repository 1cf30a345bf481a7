"""An issue of the bot's in which a person ticks a box to ask for a backport."""

import hashlib
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from bot.threads.backports import Backport, BackportRow

_TICKED = re.compile(r"^\s*- \[[xX]\] .*<!-- pick ([0-9a-f]{16}) -->\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Checklist:
    title: str
    # Only these count, whatever else somebody writes into the issue.
    offered: Collection[Backport]
    # From the backports that were asked for so far, and remarks on the latest ticks, to the description.
    describe: Callable[[Mapping[Backport, BackportRow], Sequence[str]], str]


def box(words: str, backport: Backport) -> str:
    return f"- [ ] {words} <!-- pick {key_of(backport)} -->"


def key_of(backport: Backport) -> str:
    change = backport.advisory or backport.upstream_commit or backport.upstream_number
    return hashlib.sha256(ascii((change, backport.branch)).encode()).hexdigest()[:16]


def ticks_in(body: str) -> set[str]:
    """The key of each box that is ticked."""
    return set(_TICKED.findall(body))
