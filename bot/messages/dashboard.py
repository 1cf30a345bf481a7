"""The issue that lists which branch lacks which security fix, made from what `advisories` gives as JSON."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bot.messages.branches.advisories import SCOPE, age_of
from bot.messages.text import code, listed
from bot.threads.backports import Backport, BackportRow
from bot.threads.markers import COMMENT_LIMIT

TITLE = "Security fixes that branches lack"
_TICKED = re.compile(r"^\s*- \[[xX]\] .*<!-- pick ([0-9a-f]{16}) -->\s*$", re.MULTILINE)
_INTRODUCTION = (
    "Tick a box, and I will open a backport of that fix to that branch. You must be a collaborator or a member. "
    "I rewrite this description, so put remarks in a comment."
)


def ticks_in(body: str) -> set[str]:
    """The key of each box that is ticked."""
    return set(_TICKED.findall(body))


def offered(data: Mapping[str, Any]) -> dict[str, Backport]:
    """By the key of its box. Only these count, whatever else somebody writes into the issue."""
    found = (_backport(each, cell) for each in data["advisories"] for cell in each["branches"] if cell["pick"])
    return {_key(backport): backport for backport in found}


def dashboard(
    data: Mapping[str, Any], rows: Mapping[Backport, BackportRow], remarks: Sequence[str], page_url: str
) -> str:
    sections = [text for each in reversed(data["advisories"]) if (text := "\n".join(_section(each, rows)))]
    # Without the days since, which would cost an edit each day.
    ending = re.sub(r", \d+ days? ago", "", f"{age_of(data['as_of'][:10], data['dated_by'])} {SCOPE}")
    ending += f" [The page]({page_url}) has every branch and the reasons." if page_url else ""
    opening = _INTRODUCTION if sections else "No branch is known to lack a security fix of upstream's."
    shown = len(sections)
    while sum(map(len, sections[:shown])) > COMMENT_LIMIT - 5000:
        shown -= 1
    cut = [f"There is no room for {len(sections) - shown} more. `backport-bot advisories` lists them all."]
    return "\n\n".join([opening, *remarks[:5], *sections[:shown], *(cut if shown < len(sections) else []), ending])


def _section(advisory: Mapping[str, Any], rows: Mapping[Backport, BackportRow]) -> Iterator[str]:
    cells = [cell for cell in reversed(advisory["branches"]) if cell["state"] in ("affected", "unknown")]
    if not cells:
        return
    yield f"### {code(advisory['name'], 60)}\n\n{code(advisory['summary'], 200)}\n"
    for cell in (cell for cell in cells if cell["pick"]):
        backport = _backport(advisory, cell)
        row, what = rows.get(backport), f"{code(advisory['name'], 60)} to {code(cell['branch'])}"
        if row and row.state == "open":
            yield f"- The backport of {what} is open as #{row.pull}."
        else:
            tried = f" (last attempt: {row.state}; see my comment below)" if row else ""
            yield f"- [ ] Backport {what}{tried} <!-- pick {_key(backport)} -->"
    for state, words in (("affected", "Affected, with no known fix to pick"), ("unknown", "Unknown")):
        if names := [code(cell["branch"]) for cell in cells if cell["state"] == state and not cell["pick"]]:
            yield f"- {words}: {listed(names, 50)}."


def _backport(advisory: Mapping[str, Any], cell: Mapping[str, Any]) -> Backport:
    return Backport(cell["branch"], advisory=advisory["id"])


def _key(backport: Backport) -> str:
    return hashlib.sha256(ascii((backport.advisory, backport.branch)).encode()).hexdigest()[:16]
