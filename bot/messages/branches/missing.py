"""What `missing` found. JSON fields may be added; none is removed or changed."""

import re
from collections import Counter
from collections.abc import Sequence
from heapq import merge
from typing import Any, get_args

import click

from bot.messages.advisories.views import names_of, why_of
from bot.messages.presence import account, commits_data, pick_command, places, presence_data, public_state
from bot.messages.tables import markdown_table, spreadsheet_cell, tab_separated
from bot.messages.text import Markdown, Plain, counted, listed, printable
from bot.tasks.advisories.exposure import Assessed
from bot.tasks.branches.gap import Excuse, Gap, GapGroup, Gaps

_COLUMNS = ("upstream_pr", "commit", "subject", "security", "state", "applies", "conflicts", "command", "note")
_SUPERSEDED = "These need nothing, because the branch has them as upstream changed them later:"
_UNFIXABLE = "These advisories have no known fix to pick. To name one, use `advisories.fixes` in the policy."
_UNCHECKED = (
    "The fork edits too much of upstream's code to check which older changes it has undone. "
    "To leave those out, pass --since with the release that the branch is based on."
)
# More changes than this in one of the lesser groups, together, are folded.
_MOST_OTHERS = 10
_FIX = re.compile(r"\b(?:bug)?fix", re.IGNORECASE)
_LESSER: dict[GapGroup, str] = {
    "overridden": "older changes of upstream's whose lines the fork has edited",
    "adapted": "picks with lines of their own, whose originals the branch has",
    "withdrawn": "changes that seem to have been undone since",
    "generated": "commits that only vendor or generate",
    "release": "changes that seem to be releases or outdated bumps",
    "no-such-code": "changes to code that the branch does not seem to have",
}
_EXCUSES: dict[Excuse, str] = {
    "release": "releases that only set their version",
    "notes": "changes to notes alone",
    "withdrawn": "changes that were undone or replaced on both branches, or are marked to be dropped",
}


class MissingView:
    def __init__(
        self, found: Gaps, options: Sequence[str] = (), *, everything: bool = False, security: bool = False
    ) -> None:
        """`options` are those that `pick` needs too. With `everything`, nothing is folded."""
        self._found = found
        self._options = options
        self._is_security_only = security
        self._counted = [gap for gap in found.gaps if gap.is_security or not security]
        self._excused = list(found.excused) if everything and not security else []
        self._by_urgency = sorted([*self._counted, *self._excused], key=lambda gap: get_args(GapGroup).index(gap.group))
        others = [gap for gap in self._counted if gap.group == "other"]
        lesser = [gap for gap in self._counted if gap.group in _LESSER]
        self._folded_others = others if len(others) > _MOST_OTHERS and not everything else []
        self._folded_lesser = lesser if len(others) + len(lesser) > _MOST_OTHERS and not everything else []
        folded = {gap.group for gap in (*self._folded_others, *self._folded_lesser)}
        self._shown = [gap for gap in self._by_urgency if gap.group not in folded]
        self._lists_superseded = not security and (everything or len(found.superseded) <= _MOST_OTHERS)

    @property
    def is_all_clear(self) -> bool:
        return not (self._counted or self._found.unfixable or self._found.is_inheritance_unchecked)

    def as_data(self) -> dict[str, Any]:
        found = self._found
        return {
            "version": 1,
            "upstream": found.upstream,
            "branch": {"name": found.branch.name, "sha": found.branch.sha},
            "from": {"name": found.source.name, "sha": found.source.sha},
            "looked_at": found.looked_at,
            "all_clear": self.is_all_clear,
            "regenerated": sum(gap.group == "generated" for gap in found.gaps),
            "left_out": {"no-such-code": 0, "regenerated": 0} | {key: found.excuses.get(key, 0) for key in _EXCUSES},
            "not_security": len(found.gaps) - len(self._counted),
            "inherited_unchecked": found.is_inheritance_unchecked,
            "advisories_without_fix": [
                {
                    "id": each.advisory.id,
                    "aliases": list(each.advisory.aliases),
                    "summary": each.advisory.summary,
                    "state": each.cells[0].exposure.state,
                    "message": why_of(each, each.cells[0], Plain()),
                }
                for each in found.unfixable
            ],
            "taken_in": [
                {"sha": gap.first.commit.sha, "subject": gap.first.title, **presence_data(gap.presence, found.upstream)}
                for gap in found.superseded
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
                for gap in merge(self._counted, self._excused, key=lambda gap: gap.first.commit.committed_at)
            ],
        }

    def as_text(self) -> str:
        markup = Plain()
        blocks = []
        for gap in self._shown:
            security = click.style(f"[{_security(gap)}] ", fg="red", bold=True) if gap.is_security else ""
            lines = [f"{security}{click.style(self._name(gap, markup), bold=True)}  {printable(gap.first.title)}"]
            lines += filter(None, (self._note(gap, markup), _fit(gap, markup), self._command(gap)))
            blocks.append("\n    ".join(lines))
        return "\n\n".join(
            [self._total(markup), *self._unfixable(markup, "  "), *blocks, *self._superseded(markup, "  ")]
        )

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
        return "\n\n".join(
            [self._total(markup), *self._unfixable(markup, "- "), *table, *self._superseded(markup, "- ")]
        )

    def as_tsv(self) -> str:
        def row(gap: Gap) -> list[str]:
            applies = "unknown" if gap.conflicts is None else "no" if gap.conflicts else "yes"
            texts = (gap.first.commit.sha, gap.first.title, _security(gap), public_state(gap.presence.state), applies)
            rest = (", ".join(gap.conflicts or ()), self._command(gap), account(gap.presence, Plain(), None))
            return [str(gap.number or ""), *map(spreadsheet_cell, (*texts, *rest))]

        def advisory_row(each: Assessed) -> list[str]:
            names = ", ".join(each.advisory.names)
            cell = each.cells[0]
            texts = ("", "", each.advisory.summary, names, cell.exposure.state, "", "", "", why_of(each, cell, Plain()))
            return list(map(spreadsheet_cell, texts))

        return tab_separated([_COLUMNS, *map(advisory_row, self._found.unfixable), *map(row, self._by_urgency)])

    def _unfixable(self, markup: Plain, bullet: str) -> list[str]:
        rows = [
            f"{bullet}{names_of(each, markup)}, {each.cells[0].exposure.state}: "
            + markup.code(each.advisory.summary, 120)
            for each in self._found.unfixable
        ]
        return ["\n".join([_UNFIXABLE, *rows])] if rows else []

    def _superseded(self, markup: Plain, bullet: str) -> list[str]:
        rows = [
            f"{bullet}{self._name(gap, markup)} {markup.code(gap.first.title, 120)}: "
            + account(gap.presence, markup, self._found.upstream)
            for gap in self._found.superseded
        ]
        return ["\n".join([_SUPERSEDED, *rows])] if rows and self._lists_superseded else []

    def _name(self, gap: Gap, markup: Plain) -> str:
        return (
            markup.pull(self._found.upstream, gap.number) if gap.number else markup.commit(None, gap.first.commit.sha)
        )

    def _note(self, gap: Gap, markup: Plain) -> str:
        state = gap.presence.state
        how = account(gap.presence, markup, self._found.upstream)
        parts = [how if state == "missing" else ": ".join(filter(None, (state, how)))]
        if gap.follows:
            parts.insert(
                0, f"fixes or reverts {places(gap.follows, markup, self._found.upstream)}, which the branch has"
            )
        if gap in self._excused:
            parts.insert(0, "needs nothing")
        elif gap.group in _LESSER:
            parts.insert(0, f"one of the {_LESSER[gap.group]}")
        return "; ".join(filter(None, parts))

    def _command(self, gap: Gap) -> str:
        return printable(pick_command(gap.references, "--to", self._found.branch.name, *self._options), 20_000)

    def _total(self, markup: Plain) -> str:
        found = self._found
        groups = Counter(gap.group for gap in self._counted)
        said = [self._headline(markup)]
        if self._is_security_only:
            said.append(f"Left out, as not known to be security fixes: {len(found.gaps) - len(self._counted)}.")
        elif groups["security"]:
            said.append(f"Security fixes, listed first: {groups['security']}.")
        if found.unfixable:
            said.append(f"Advisories that may affect it, and have no known fix: {len(found.unfixable)}.")
        if groups["follow-up"]:
            said.append(f"Fixes and reverts of what the branch has: {groups['follow-up']}.")
        if others := self._folded_others:
            fixes = sum(bool(_FIX.search(gap.first.title)) and not gap.is_all_aside for gap in others)
            said.append(
                f"Folded: {len(others)} other changes, of which {fixes} are called fixes, and "
                f"{sum(gap.is_all_aside for gap in others)} touch only tests or documents."
            )
        said += [
            f"Folded, as {words}: {groups[x]}." for x, words in _LESSER.items() if groups[x] and self._folded_lesser
        ]
        if not self._is_security_only:
            counts = {"changes that the branch has as upstream changed them later": len(found.superseded)}
            counts |= {words: found.excuses.get(key, 0) for key, words in _EXCUSES.items()}
            said += [f"Not counted, as {words}: {count}." for words, count in counts.items() if count]
        if len(self._shown) < len(found.gaps):
            said.append(f"To list them all, pass {markup.code('--all')}{' alone' if self._is_security_only else ''}.")
        said += [_UNCHECKED] if found.is_inheritance_unchecked else []
        return ("\n\n" if isinstance(markup, Markdown) else "\n").join(said)

    def _headline(self, markup: Plain) -> str:
        found = self._found
        gaps = self._counted
        branch = markup.code(found.branch.name)
        source = markup.code(found.source.name)
        source = f"upstream's {source}" if found.of_upstream else source
        if self._is_security_only:
            return f"{branch} lacks {len(gaps)} of the known security fixes of {source}."
        if gaps:
            clean = sum(gap.conflicts == () for gap in gaps)
            return f"{branch} lacks {counted(len(gaps), 'change')} of {source}. {clean} would apply cleanly."
        if not self.is_all_clear:
            return f"I found no change of {source} to pick onto {branch}."
        is_all = not found.superseded and not any(found.excuses.values())
        return f"{branch} {'lacks' if is_all else 'needs'} nothing that {source} has."


def _security(gap: Gap) -> str:
    return ", ".join(gap.advisories) or ("security advisory" if gap.was_private else "")


def _fit(gap: Gap, markup: Plain) -> str:
    if gap.conflicts is None:
        return "could not be tried, as a clone lacks a file"
    return f"conflicts in {listed(map(markup.code, gap.conflicts), 3)}" if gap.conflicts else "applies cleanly"
