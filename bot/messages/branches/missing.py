"""What `missing` found. JSON fields may be added; none is removed or changed."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, get_args

import click

from bot.branches.gaps import Gap, Gaps
from bot.branches.triage import LEFT_OUT, Group
from bot.messages.branches.wording import account, commits_data, pick_command, places, presence_data
from bot.messages.tables import markdown_table, spreadsheet_cell, tab_separated
from bot.messages.text import Markdown, Plain, counted, listed, printable

_COLUMNS = ("upstream_pr", "commit", "subject", "security", "state", "applies", "conflicts", "command", "note")
_TAKEN_IN = "The branch has had these, but its lines now differ. Check that each still does its job:"
# More of the other changes than this are folded.
_MOST_OTHERS = 10
_FIX = re.compile(r"\b(?:bug)?fix", re.IGNORECASE)
_WHY_LEFT_OUT = {
    "release": "releases and version bumps",
    "notes": "changes to notes alone",
    "no-such-code": "changes to code that the branch does not have",
    "regenerated": "commits that only vendor or generate",
    "withdrawn": "changes that were undone or replaced since, or are marked to be dropped",
}


class MissingView:
    def __init__(
        self, found: Gaps, options: Sequence[str] = (), *, everything: bool = False, security: bool = False
    ) -> None:
        """`options` are those that `pick` needs too. With `everything`, nothing is left out or folded."""
        self._found, self._options = found, options
        self.gaps = list(found.gaps) if everything else found.to_consider
        self._not_security = sum(not gap.is_security for gap in self.gaps) if security else 0
        self.gaps = [gap for gap in self.gaps if gap.is_security or not security]
        self._is_security_only = security
        self._by_urgency = sorted(self.gaps, key=lambda gap: get_args(Group).index(gap.group))
        others = [gap for gap in self.gaps if gap.group == "other"]
        self._folded = others if len(others) > _MOST_OTHERS and not everything else []
        self._shown = [gap for gap in self._by_urgency if gap.group != "other" or not self._folded]
        self._lists_taken_in = not security and (everything or len(found.taken_in) <= _MOST_OTHERS)
        groups = Counter[str](gap.group for gap in found.gaps if gap.group in LEFT_OUT and not everything)
        self._left_out = {**groups, "regenerated": found.regenerated, "withdrawn": found.withdrawn}

    def as_data(self) -> dict[str, Any]:
        found = self._found
        return {
            "version": 1,
            "upstream": found.upstream,
            "branch": {"name": found.branch.name, "sha": found.branch.sha},
            "from": {"name": found.source.name, "sha": found.source.sha},
            "looked_at": found.looked_at,
            "regenerated": found.regenerated,
            "left_out": {key: self._left_out.get(key, 0) for key in _WHY_LEFT_OUT},
            "not_security": self._not_security,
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
                    "group": gap.group,
                    "follows": commits_data(gap.follows),
                    "command": self._command(gap),
                    **presence_data(gap.presence, found.upstream),
                }
                for gap in self.gaps
            ],
        }

    def as_text(self) -> str:
        markup, blocks = Plain(), []
        for gap in self._shown:
            security = click.style(f"[{_security(gap)}] ", fg="red", bold=True) if gap.is_security else ""
            lines = [f"{security}{click.style(self._name(gap, markup), bold=True)}  {printable(gap.first.title)}"]
            lines += filter(None, (self._note(gap, markup), _fit(gap, markup), self._command(gap)))
            blocks.append("\n    ".join(lines))
        return "\n\n".join([self._total(markup), *blocks, *self._taken_in(markup, "  ")])

    def as_markdown(self, server_url: str) -> str:
        markup = Markdown(server_url)
        rows = [
            (
                " ".join(filter(None, (f"**{_security(gap)}**" if gap.is_security else "", self._name(gap, markup)))),
                markup.code(gap.first.title, 120),
                "; ".join(filter(None, (self._note(gap, markup), _fit(gap, markup)))),
                markup.code(self._command(gap), 2000),
            )
            for gap in self._shown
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
        return ["\n".join([_TAKEN_IN, *rows])] if rows and self._lists_taken_in else []

    def _name(self, gap: Gap, markup: Plain) -> str:
        return (
            markup.pull(self._found.upstream, gap.number) if gap.number else markup.commit(None, gap.first.commit.sha)
        )

    def _note(self, gap: Gap, markup: Plain) -> str:
        state, how = gap.presence.state, account(gap.presence, markup, self._found.upstream)
        parts = [how if state == "missing" else ": ".join(filter(None, (state, how)))]
        if gap.follows:
            parts.insert(
                0, f"fixes or reverts {places(gap.follows, markup, self._found.upstream)}, which the branch has"
            )
        if gap.group in LEFT_OUT:
            parts.insert(0, f"one of the {_WHY_LEFT_OUT[gap.group]}")
        return "; ".join(filter(None, parts))

    def _command(self, gap: Gap) -> str:
        return printable(pick_command(gap.references, "--to", self._found.branch.name, *self._options), 20_000)

    def _total(self, markup: Plain) -> str:
        found = self._found
        branch, source = markup.code(found.branch.name), markup.code(found.source.name)
        source = f"upstream's {source}" if found.of_upstream else source
        clean, groups = sum(gap.conflicts == () for gap in self.gaps), Counter(gap.group for gap in self.gaps)
        is_all = not found.taken_in and len(self.gaps) == len(found.gaps)
        said = [f"{branch} lacks nothing {'' if is_all else 'else '}that {source} has."]
        if self.gaps:
            said = [f"{branch} lacks {counted(len(self.gaps), 'change')} of {source}. {clean} would apply cleanly."]
        if self._is_security_only:
            said = [f"{branch} lacks {len(self.gaps)} of the security fixes of {source}."]
            said.append(f"Left out, as not known to be security fixes: {self._not_security}.")
        elif groups["security"]:
            said.append(f"Security fixes, listed first: {groups['security']}.")
        if groups["follow-up"]:
            said.append(f"Fixes and reverts of what the branch has: {groups['follow-up']}.")
        if self._folded:
            fixes = sum(bool(_FIX.search(gap.first.title)) and not gap.is_all_aside for gap in self._folded)
            said.append(
                f"Folded: {len(self._folded)} other changes, of which {fixes} are called fixes, and "
                f"{sum(gap.is_all_aside for gap in self._folded)} touch only tests or documents."
            )
        if found.taken_in:
            said.append(f"Changes that the branch has had, but whose lines now differ: {len(found.taken_in)}.")
        said += [f"Left out, as {_WHY_LEFT_OUT[key]}: {count}." for key, count in self._left_out.items() if count]
        if len(self._shown) < len(found.gaps) or (found.taken_in and not self._lists_taken_in):
            said.append(f"To list them all, pass {markup.code('--all')}{' alone' if self._is_security_only else ''}.")
        return ("\n\n" if isinstance(markup, Markdown) else "\n").join(said)


def _security(gap: Gap) -> str:
    return ", ".join(gap.advisories) or ("security advisory" if gap.was_private else "")


def _fit(gap: Gap, markup: Plain) -> str:
    if gap.conflicts is None:
        return "could not be tried, as a clone lacks a file"
    return f"conflicts in {listed(map(markup.code, gap.conflicts), 3)}" if gap.conflicts else "applies cleanly"
