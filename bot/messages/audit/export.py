"""An audit for other programs: JSON, a spreadsheet, and git's todo list."""

import json
import re
from dataclasses import asdict
from typing import Any

from bot.messages.audit.rows import rows
from bot.messages.audit.wording import remarks, totals
from bot.messages.text import listed, printable
from bot.rebase.model import Action, Audit

VERSION = 1
_COLUMNS = ("action", "commit", "subject", "reason", "conflicts", "kind", "author", "authored", "age_days", "upstream")
# The start of a formula, a quoted cell, or something that a spreadsheet would turn into a number or a date.
_NOT_PLAIN = re.compile(r"""\s*[=+\-@"'\uff1d\uff0b\uff0d\uff20]|[\d\s.,:/eE%+-]+$""")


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
            *map(_cell, (row.action, row.sha, row.subject, row.reason, ", ".join(row.conflicts), row.kind, row.author)),
            row.authored,
            str(row.age_days),
            _cell(row.upstream_url or str(row.upstream_pr or "")),
        )
        for row in rows(audit)
    ]
    return "\n".join("\t".join(line) for line in (_COLUMNS, *table))


def _cell(text: str) -> str:
    line = printable(text, 30_000).replace("\t", " ")
    return f"'{line}" if _NOT_PLAIN.match(line) else line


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
    for row in rows(audit):
        lines += ["", note(f"{row.action.upper() if row.action is Action.REVIEW else row.action}: {row.reason}")]
        lines += [note(f"conflicts: {listed(row.conflicts)}")] if row.conflicts else []
        command = f"{'drop' if row.action is Action.DROP else 'pick'} {row.sha} {printable(row.subject)}"
        lines.append(note(f"{row.sha} {row.subject}") if row.kind == "merge" else command)
    # git takes a list without commands as the wish to give up.
    return "\n".join([*lines, "noop"] if all(item.commit.is_merge for item in audit.items) else lines)
