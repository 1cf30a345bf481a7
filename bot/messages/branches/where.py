"""What `where` found. JSON fields may be added; none is removed or changed."""

from collections import Counter
from itertools import groupby
from typing import Any

import click

from bot.changes import PresenceState
from bot.messages.picking import name_of
from bot.messages.presence import account, commits_data, places, presence_data, public_state
from bot.messages.tables import markdown_table, spreadsheet_cell, tab_separated
from bot.messages.text import Markdown, Plain, listed, sentence
from bot.tasks.branches.where import BranchAnswer, Whereabouts

_COLOURS: dict[PresenceState, str] = {
    "present": "green",
    "superseded": "green",
    "rewritten": "yellow",
    "partial": "yellow",
    "reverted": "red",
    "missing": "red",
    "unknown": "magenta",
}


def as_data(found: Whereabouts) -> dict[str, Any]:
    upstream = found.wanted.upstream.name
    change = found.change
    return {
        "version": 1,
        "upstream": upstream,
        "change": {"sha": change.commit.sha, "subject": change.title, "upstream_pr": change.number},
        "advisory": found.advisory,
        "reverted_upstream": commits_data(found.reverts),
        "branches": [
            {
                "branch": row.branch.name,
                "sha": row.branch.sha,
                **presence_data(row.presence, upstream),
                "missing_fixes": commits_data(row.fixes_lacking),
            }
            for row in found.rows
        ],
    }


def as_text(found: Whereabouts, *, fold: bool = False) -> str:
    rows = _table(found, Plain(), fold)
    width = max(map(len, ["Branch", *(name for name, _, _ in rows)]))
    lines = [
        click.style(_heading(found, Plain()), bold=True),
        _answer(found),
        "",
        f"{'Branch':{width}}  State       How",
    ]
    for name, state, how in rows:
        lines.append(f"{name:{width}}  {click.style(state, fg=_COLOURS[state])}{' ' * (12 - len(state))}{how}".rstrip())
    notes = _notes(found, Plain())
    return "\n".join([*lines, "", *notes] if notes else lines)


def as_markdown(found: Whereabouts, server_url: str, *, fold: bool = False) -> str:
    markup = Markdown(server_url)
    table = markdown_table(("Branch", "State", "How"), _table(found, markup, fold))
    return "\n\n".join([_heading(found, markup), _answer(found), table, *_notes(found, markup)])


def as_tsv(found: Whereabouts) -> str:
    rows = (
        (
            row.branch.name,
            public_state(row.presence.state),
            " ".join(c.sha for c in row.presence.commits),
            _how(found, row, Plain()),
        )
        for row in found.in_version_order
    )
    return tab_separated([("branch", "state", "commits", "how"), *(list(map(spreadsheet_cell, row)) for row in rows)])


def _answer(found: Whereabouts) -> str:
    states = Counter(row.presence.state for row in found.rows)
    if len(found.rows) == 1:
        return f"It is {found.rows[0].presence.state} on this branch."
    counts = listed(f"{state} on {states[state]}" for state in _COLOURS if states[state])
    return f"Of {len(found.rows)} branches, it is {counts}."


def _table(found: Whereabouts, markup: Plain, fold: bool) -> list[tuple[str, PresenceState, str]]:
    """With `fold`, three or more neighbours with the same answer share a row. The newest branch keeps its own."""
    rows = [(markup.code(x.branch.name), x.presence.state, _how(found, x, markup)) for x in found.in_version_order]
    table: list[tuple[str, PresenceState, str]] = []
    for (state, how), group in groupby(rows[:-1], lambda row: row[1:]):
        run = list(group)
        table += [(f"{run[0][0]} to {run[-1][0]} ({len(run)})", state, how)] if fold and len(run) > 2 else run
    return [*table, *rows[-1:]]


def _heading(found: Whereabouts, markup: Plain) -> str:
    if found.advisory:
        fixes = listed(name_of(fix, markup) for fix in (found.wanted, *found.further_fixes))
        return f"The fix for {markup.code(found.advisory)} is {fixes}: {markup.code(found.change.title)}"
    return f"{sentence(name_of(found.wanted, markup))}: {markup.code(found.change.title)}"


def _how(found: Whereabouts, row: BranchAnswer, markup: Plain) -> str:
    upstream = found.wanted.upstream.name
    fixes = f"lacks the follow-up {places(row.fixes_lacking, markup, upstream)}" if row.fixes_lacking else ""
    return "; ".join(filter(None, (account(row.presence, markup, upstream), fixes)))


def _notes(found: Whereabouts, markup: Plain) -> list[str]:
    upstream = found.wanted.upstream.name
    fixes = dict.fromkeys(fix for row in found.in_version_order for fix in row.fixes_lacking)
    return [
        f"{what} {markup.place(upstream, later.number, later.sha)}: {markup.code(later.subject)}"
        for what, commits in (("Upstream reverted it in", found.reverts), ("Upstream fixed it in", fixes))
        for later in commits
    ]
