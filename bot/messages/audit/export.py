"""An audit for other programs: JSON, a spreadsheet, and git's todo list."""

import json
import shlex
from dataclasses import asdict
from typing import Any

from bot.messages.audit.rows import rows
from bot.messages.audit.wording import remarks, totals
from bot.messages.tables import spreadsheet_cell, tab_separated
from bot.messages.text import listed, printable
from bot.tasks.rebase.model import Action, Audit, Item
from bot.tasks.rebase.plan import JOIN_SUBJECT, better_subject

VERSION = 1
_COLUMNS = ("action", "commit", "subject", "reason", "conflicts", "kind", "author", "authored", "age_days", "upstream")


def as_json(audit: Audit) -> str:
    return json.dumps(audit_data(audit), indent=2)


def audit_data(audit: Audit) -> dict[str, Any]:
    return {
        "version": VERSION,
        "upstream": audit.upstream,
        "branch": asdict(audit.branch),
        "onto": asdict(audit.onto),
        "totals": {action: audit.count(action) for action in Action},
        "superseded": audit.superseded,
        "upstream_only": audit.upstream_only,
        "commits": [asdict(row) for row in rows(audit)],
    }


def as_tsv(audit: Audit) -> str:
    table = [
        (
            *map(
                spreadsheet_cell,
                (row.action, row.sha, row.subject, row.reason, ", ".join(row.conflicts), row.kind, row.author),
            ),
            row.authored,
            str(row.age_days),
            spreadsheet_cell(row.upstream_url or row.upstream_commit or str(row.upstream_pr or "")),
        )
        for row in rows(audit)
    ]
    return tab_separated([_COLUMNS, *table])


def as_todo(audit: Audit, comment: str = "#") -> str:
    """Commits to review are picked: leaving one out is a person's decision."""

    def note(text: str) -> str:
        return f"{comment} {printable(text, 2000)}"

    onto = audit.onto.sha
    steps = [
        *([f"git fetch {audit.fetch_from} {onto}"] if audit.fetch_from else []),
        f"git switch --create next-rebase {onto}",
        "GIT_SEQUENCE_EDITOR='cp ../rebase.todo' git rebase --interactive --empty=drop HEAD",
    ]
    lines = [note(text) for text in (f"{audit.branch} onto {audit.onto}", totals(audit), *remarks(audit))]
    lines += [note("Save this beside the clone as rebase.todo, then run:"), *(note(f"  {step}") for step in steps)]
    join = shlex.join(["git", "merge", "--quiet", "--no-ff", "--strategy=ours", "-m", JOIN_SUBJECT, audit.branch.sha])
    lines += ["", note("Join the old history, so that the result merges cleanly."), f"exec {join}"]
    for item, row in zip(audit.items, rows(audit), strict=True):
        lines += ["", note(f"{row.action.upper() if row.action is Action.REVIEW else row.action}: {row.reason}")]
        lines += [note(f"conflicts: {listed(row.conflicts)}")] if row.conflicts else []
        lines += [note(f"{row.sha} {row.subject}")] if row.kind == "merge" else _todo_commands(item, audit)
    return "\n".join(lines)


def _todo_commands(item: Item, audit: Audit) -> list[str]:
    commit = item.commit
    better = better_subject(item.facts, audit.convention)
    if item.action is Action.DROP:
        return [f"drop {commit.sha} {printable(commit.subject)}"]
    if not better or better != printable(better, 1000):
        return [f"pick {commit.sha} {printable(commit.subject)}"]
    # git may have left the commit out as empty, and the one before it must then keep its subject.
    is_there = f'test "$(git log -1 --format=%B)" != "$(git log -1 --format=%B {commit.sha})"'
    amend = f'git commit --quiet --amend --only -m {shlex.quote(better)} -m "$(git log -1 --format=%B | tail -n +2)"'
    return [f"pick {commit.sha} {better}", f"exec {is_there} || {amend}"]
