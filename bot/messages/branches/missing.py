"""What `missing` found. JSON fields may be added; none is removed or changed."""

from collections.abc import Sequence
from typing import Any

import click

from bot.branches.gaps import Gap, Gaps
from bot.messages.branches.wording import account, pick_command, presence_data
from bot.messages.tables import markdown_table, spreadsheet_cell, tab_separated
from bot.messages.text import Markdown, Plain, counted, listed, printable

_COLUMNS = ("upstream_pr", "commit", "subject", "security", "state", "applies", "conflicts", "command", "note")
_TAKEN_IN = "The branch has had these, but its lines now differ. Check that each still does its job:"


class MissingView:
    def __init__(self, found: Gaps, options: Sequence[str] = ()) -> None:
        """`options` are those that `pick` needs too."""
        self._found, self._options = found, options
        self._by_urgency = sorted(found.gaps, key=lambda gap: not gap.is_security)

    def as_data(self) -> dict[str, Any]:
        found = self._found
        return {
            "version": 1,
            "upstream": found.upstream,
            "branch": {"name": found.branch.name, "sha": found.branch.sha},
            "from": {"name": found.source.name, "sha": found.source.sha},
            "looked_at": found.looked_at,
            "regenerated": found.regenerated,
            "taken_in": [
                {"sha": gap.first.commit.sha, "subject": gap.first.title, **presence_data(gap.presence, found.upstream)}
                for gap in found.taken_in
            ],
            "changes": [
                {
                    "sha": gap.first.commit.sha,
                    "subject": gap.first.title,
                    "upstream_pr": gap.number,
                    "conflicts": list(gap.conflicts or ()),
                    "applies": None if gap.conflicts is None else not gap.conflicts,
                    "shas": [change.commit.sha for change in gap.changes],
                    "security": gap.is_security,
                    "advisories": list(gap.advisories),
                    "command": self._command(gap),
                    **presence_data(gap.presence, found.upstream),
                }
                for gap in found.gaps
            ],
        }

    def as_text(self) -> str:
        markup, blocks = Plain(), []
        for gap in self._by_urgency:
            security = click.style(f"[{_security(gap)}] ", fg="red", bold=True) if gap.is_security else ""
            lines = [f"{security}{click.style(self._name(gap, markup), bold=True)}  {printable(gap.first.title)}"]
            lines += filter(None, (self._note(gap, markup), _fit(gap, markup), self._command(gap)))
            blocks.append("\n    ".join(lines))
        return "\n\n".join([*blocks, *self._taken_in(markup, "  "), self._total(markup)])

    def as_markdown(self, server_url: str) -> str:
        markup = Markdown(server_url)
        rows = [
            (
                " ".join(filter(None, (f"**{_security(gap)}**" if gap.is_security else "", self._name(gap, markup)))),
                markup.code(gap.first.title, 120),
                "; ".join(filter(None, (self._note(gap, markup), _fit(gap, markup)))),
                markup.code(self._command(gap), 2000),
            )
            for gap in self._by_urgency
        ]
        table = [markdown_table(("Change", "Title", "State", "To pick it"), rows)] if rows else []
        return "\n\n".join([self._total(markup), *table, *self._taken_in(markup, "- ")])

    def as_tsv(self) -> str:
        def row(gap: Gap) -> list[str]:
            applies = "unknown" if gap.conflicts is None else "no" if gap.conflicts else "yes"
            texts = (gap.first.commit.sha, gap.first.title, _security(gap), gap.presence.state, applies)
            rest = (", ".join(gap.conflicts or ()), self._command(gap), account(gap.presence, Plain(), None))
            return [str(gap.number or ""), *map(spreadsheet_cell, (*texts, *rest))]

        return tab_separated([_COLUMNS, *map(row, self._by_urgency)])

    def _taken_in(self, markup: Plain, bullet: str) -> list[str]:
        rows = [
            f"{bullet}{self._name(gap, markup)} {markup.code(gap.first.title, 120)}: "
            + account(gap.presence, markup, self._found.upstream)
            for gap in self._found.taken_in
        ]
        return ["\n".join([_TAKEN_IN, *rows])] if rows else []

    def _name(self, gap: Gap, markup: Plain) -> str:
        return (
            markup.pull(self._found.upstream, gap.number) if gap.number else markup.commit(None, gap.first.commit.sha)
        )

    def _note(self, gap: Gap, markup: Plain) -> str:
        state, how = gap.presence.state, account(gap.presence, markup, self._found.upstream)
        return how if state == "missing" else ": ".join(filter(None, (state, how)))

    def _command(self, gap: Gap) -> str:
        return printable(pick_command(gap.references, "--to", self._found.branch.name, *self._options), 20_000)

    def _total(self, markup: Plain) -> str:
        found = self._found
        branch, source = markup.code(found.branch.name), markup.code(found.source.name)
        source = f"upstream's {source}" if found.of_upstream else source
        clean, security = sum(gap.conflicts == () for gap in found.gaps), sum(gap.is_security for gap in found.gaps)
        said = [f"{branch} lacks nothing {'else ' if found.taken_in else ''}that {source} has."]
        if found.gaps:
            said = [f"{branch} lacks {counted(len(found.gaps), 'change')} of {source}. Without a conflict: {clean}."]
        if security:
            said.append(f"Security fixes, listed first: {security}.")
        if found.taken_in:
            said.append(f"Had in another form, and listed apart: {len(found.taken_in)}.")
        if found.regenerated:
            said.append(f"Left out, as they only vendor or generate: {found.regenerated}.")
        return " ".join(said)


def _security(gap: Gap) -> str:
    return ", ".join(gap.advisories) or ("security advisory" if gap.was_private else "")


def _fit(gap: Gap, markup: Plain) -> str:
    if gap.conflicts is None:
        return "could not be tried, as a clone lacks a file"
    return f"conflicts in {listed(map(markup.code, gap.conflicts), 3)}" if gap.conflicts else "applies cleanly"
