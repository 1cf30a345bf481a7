"""The issue that lists which branch lacks which security fix, made from what `advisories` gives as JSON."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bot.messages.advisories.views import SCOPE, age_of
from bot.messages.text import code, listed
from bot.threads.backports import Backport, BackportRow
from bot.threads.checklist import Checklist, box
from bot.threads.markers import COMMENT_LIMIT

_TITLE = "Security fixes that branches lack"
_INTRODUCTION = (
    "Tick a box, and I will open a backport of that fix to that branch. You must be a collaborator or a member. "
    "I rewrite this description, so put remarks in a comment."
)


def checklist(data: Mapping[str, Any], page_url: str) -> Checklist:
    offered = [_backport(each, cell) for each in data["advisories"] for cell in each["branches"] if cell["pick"]]
    return Checklist(_TITLE, offered, lambda rows, remarks: _description(data, rows, remarks, page_url))


def _description(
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
        row = rows.get(backport)
        what = f"{code(advisory['name'], 60)} to {code(cell['branch'])}"
        if row and row.state == "open":
            yield f"- The backport of {what} is open as #{row.pull}."
        else:
            tried = f" (last attempt: {row.state}; see my comment below)" if row else ""
            yield box(f"Backport {what}{tried}", backport)
    for state, words in (("affected", "Affected, with no known fix to pick"), ("unknown", "Unknown")):
        if names := [code(cell["branch"]) for cell in cells if cell["state"] == state and not cell["pick"]]:
            yield f"- {words}: {listed(names, 50)}."


def _backport(advisory: Mapping[str, Any], cell: Mapping[str, Any]) -> Backport:
    return Backport(cell["branch"], advisory=advisory["id"])
