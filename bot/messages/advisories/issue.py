"""The issue that lists which branch lacks which security fix, made from what `advisories` gives as JSON."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bot.messages.advisories.views import SCOPE, age_of
from bot.messages.checklist import INTRODUCTION, fitted, line_for
from bot.messages.text import code, listed
from bot.threads.backports import Backport, BackportRow
from bot.threads.checklist import Checklist

_TITLE = "Security fixes that branches lack"


def checklist(assessed: Mapping[str, Any], active: Sequence[str], page_url: str) -> Checklist:
    """It covers only the `active` branches."""
    narrowed = [
        x | {"branches": [cell for cell in x["branches"] if cell["branch"] in active]} for x in assessed["advisories"]
    ]
    data = {**assessed, "advisories": narrowed}
    offered = [_backport(each, cell) for each in data["advisories"] for cell in each["branches"] if cell["pick"]]
    return Checklist(_TITLE, offered, lambda rows, remarks: _description(data, rows, remarks, page_url))


def _description(
    data: Mapping[str, Any], rows: Mapping[Backport, BackportRow], remarks: Sequence[str], page_url: str
) -> str:
    sections = [text for each in reversed(data["advisories"]) if (text := "\n".join(_section(each, rows)))]
    # Without the days since, which would cost an edit each day.
    ending = re.sub(r", \d+ days? ago", "", f"{age_of(data['as_of'][:10], data['dated_by'])} {SCOPE}")
    ending += " This issue covers only the active branches, which the policy's `active_branches` can name."
    ending += f" [The page]({page_url}) has every branch and the reasons." if page_url else ""
    opening = INTRODUCTION if sections else "No active branch is known to lack a security fix of upstream's."
    shown = fitted(sections, "`backport-bot advisories` lists them all.")
    return "\n\n".join([opening, *remarks[:5], *shown, ending])


def _section(advisory: Mapping[str, Any], rows: Mapping[Backport, BackportRow]) -> Iterator[str]:
    cells = [cell for cell in reversed(advisory["branches"]) if cell["state"] in ("affected", "unknown")]
    if not cells:
        return
    yield f"### {code(advisory['name'], 60)}\n\n{code(advisory['summary'], 200)}\n"
    for cell in (cell for cell in cells if cell["pick"]):
        yield line_for(f"{code(advisory['name'], 60)} to {code(cell['branch'])}", _backport(advisory, cell), rows)
    for state, words in (("affected", "Affected, with no known fix to pick"), ("unknown", "Unknown")):
        if names := [code(cell["branch"]) for cell in cells if cell["state"] == state and not cell["pick"]]:
            yield f"- {words}: {listed(names, 50)}."


def _backport(advisory: Mapping[str, Any], cell: Mapping[str, Any]) -> Backport:
    return Backport(cell["branch"], advisory=advisory["id"])
