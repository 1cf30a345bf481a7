"""The table that follows a fix onto its branches, and the titles of the pull requests that carry it."""

import re
from collections.abc import Sequence
from itertools import groupby

from bot.messages.render import render
from bot.messages.tables import markdown_table
from bot.messages.text import code, listed, mention, printable
from bot.threads.backports import Backport, BackportRow, Request

_PLACEHOLDER = re.compile(r"\{(branch|title|number)\}")
_LONGEST_TITLE = 250


def backport_title(template: str, branch: str, title: str, number: str) -> str:
    values = {"branch": branch, "title": title, "number": number}
    return printable(_PLACEHOLDER.sub(lambda match: values[match[1]], template), _LONGEST_TITLE)


def original_title(template: str, branch: str, title: str) -> str:
    """Of a pull request that may itself be a backport to the branch."""
    before, _, after = template.partition("{title}")
    patterns = {"branch": re.escape(branch), "number": "[0-9a-f]{1,12}", "title": ".*"}

    def pattern(text: str) -> str:
        return "".join(patterns[x] if n % 2 else re.escape(x) for n, x in enumerate(_PLACEHOLDER.split(text)))

    match = re.fullmatch(f"{pattern(before)}(.+?){pattern(after)}", title) if "{branch}" in template else None
    return match[1] if match else re.sub(rf"^\[{re.escape(branch)}\]:? *", "", title)


def tables(rows: Sequence[BackportRow], refused: Sequence[Request]) -> str:
    """`rows` are grouped by change, with the newest branch first."""
    sections = []
    for change, group in groupby(rows, lambda row: row.backport.change):
        own = list(group)
        sections.append(
            {
                "name": own[0].name or "this pull request",
                "next_step": _next_step(change, own),
                "table": markdown_table(("Branch", "State", "Details"), map(_cells, own)),
                "advice": next((row.advice for row in own if row.advice), ""),
            }
        )
    return render("backports", sections=sections, refused=refused)


def _cells(row: BackportRow) -> tuple[str, str, str]:
    details = " ".join(filter(None, [f"#{row.pull}." if row.pull else "", row.note]))
    return code(row.backport.branch), row.state, details if row.note else details.rstrip(".")


def _next_step(change: Backport, rows: list[BackportRow]) -> str:
    conflicts = [row for row in rows if row.state == "conflict"]
    if not (first := next((row for row in rows if row.advice), None) or next(iter(conflicts), None)):
        return ""
    who = mention(first.requester)
    branch = code(first.backport.branch)
    if first.state != "conflict":
        return f"{who}: I could not open the backport for {branch}. The cause and the remedy are below the table."
    others = [row.backport.branch for row in conflicts if row is not first]
    if not first.advice:
        branches = [first.backport.branch, *others]
        return (
            f"{who}: comment {_command(change, branches)}, and I will try {listed(map(code, branches), 3)} again, "
            "with any resolution that a newer branch has by now."
        )
    step = f"{who}: resolve the conflict for {branch}{' first' if others else ''}, as shown below the table."
    again = f" Then comment {_command(change, others)}, and I will reuse your resolution where it fits."
    return step + (again if others else "")


def _command(change: Backport, branches: Sequence[str]) -> str:
    pull = f"{change.repository}#{change.upstream_number}" if change.repository else change.upstream_number
    command = "/cherry-pick" if change.is_copy else f"/pick {change.advisory or change.upstream_commit or pull}"
    return code(" ".join([command, *branches]), 3000)
