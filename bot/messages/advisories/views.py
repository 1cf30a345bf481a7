"""What `advisories` found. JSON fields may be added; none is removed or changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, date, datetime
from itertools import groupby
from typing import Any, assert_never

import click

from bot.messages.advisories import candidates
from bot.messages.picking import name_of
from bot.messages.presence import account, pick_command
from bot.messages.tables import markdown_table, spreadsheet_cell, tab_separated
from bot.messages.text import Markdown, Plain, counted, listed, printable
from bot.tasks.advisories.assessor import Assessment
from bot.tasks.advisories.exposure import Assessed, Cell, FixStanding

SCOPE = "This covers upstream's own code. For advisories about its dependencies, use a scanner."
_COLOURS = {"fixed": "green", "not-affected": "green", "affected": "red", "unknown": "magenta", "ignored": "yellow"}
_OLD_DAYS = 30


def as_data(found: Assessment, options: Sequence[str] = ()) -> dict[str, Any]:
    catalogue = found.catalogue
    return {
        "version": 1,
        "upstream": catalogue.upstream.name,
        "packages": [f"{package.ecosystem}:{package.name}" for package in catalogue.subject.packages],
        "as_of": catalogue.as_of,
        "dated_by": catalogue.dated_by,
        "branches": [
            {"branch": x.branch.name, "sha": x.branch.sha, "base": x.sha, "release": x.release and x.release.tag}
            for x in found.bases
        ],
        "advisories": [
            {
                "id": each.advisory.id,
                "aliases": list(each.advisory.aliases),
                "name": each.advisory.usual_name,
                "summary": each.advisory.summary,
                "fixes": [fix.reference for fix in each.fixes.everything],
                "candidates": candidates.as_data(each),
                "branches": [
                    {
                        "branch": cell.base.branch.name,
                        "state": cell.exposure.state,
                        "basis": cell.exposure.basis,
                        "by_version": cell.by_version.status,
                        "message": why_of(each, cell, Plain()),
                        "pick": [fix.reference for fix in cell.exposure.to_pick],
                    }
                    for cell in each.cells
                ],
            }
            for each in found.advisories
        ],
        "commands": _commands(found, options),
    }


def as_text(found: Assessment, options: Sequence[str] = ()) -> str:
    blocks = [click.style(_headline(found), bold=True)]
    for each in found.advisories:
        runs = list(_runs(each, Plain()))
        width = max(len(branches) for branches, _, _ in runs)
        lines = [f"{click.style(names_of(each, Plain()), bold=True)}  {printable(each.advisory.summary, 120)}"]
        for branches, cell, why in runs:
            state = click.style(f"{cell.exposure.state:12}", fg=_COLOURS[cell.exposure.state])
            lines.append(f"{branches:{width}}  {state}  by {cell.exposure.basis:7}  {why}")
        if proposed := candidates.as_data(each) if each.is_open else []:
            lines.append(candidates.HEADING)
            for one in proposed:
                lines += [
                    f"  {printable(one['confirm'])}  # {printable(one['subject'], 90)}",
                    f"    {printable(one['why'])}",
                ]
        blocks.append("\n  ".join(lines))
    if any(each.is_open and each.candidates for each in found.advisories):
        blocks.append(candidates.CONFIRM)
    blocks.append(f"{age_of(found.catalogue.as_of, found.catalogue.dated_by)}\n{SCOPE}")
    if commands := _commands(found, options):
        blocks.append("\n  ".join(["To pick the fixes that are known:", *commands]))
    return "\n\n".join(blocks)


def as_markdown(found: Assessment, server_url: str, options: Sequence[str] = ()) -> str:
    markup = Markdown(server_url)
    rows = [
        (names_of(each, markup) if place == 0 else "", branches, cell.exposure.state, cell.exposure.basis, why)
        for each in found.advisories
        for place, (branches, cell, why) in enumerate(_runs(each, markup))
    ]
    table = [markdown_table(("Advisory", "Branches", "State", "Basis", "Why"), rows)] if rows else []
    commands = [f"- {markup.code(command, 5000)}" for command in _commands(found, options)]
    picks = ["\n".join(["To pick the fixes that are known:", *commands])] if commands else []
    age = age_of(found.catalogue.as_of, found.catalogue.dated_by)
    proposed = [
        "\n".join(
            [
                f"{names_of(each, markup)}: {candidates.HEADING}",
                *(
                    f"- {markup.code(one['confirm'])} for {markup.code(one['subject'])}. {markup.code(one['why'])}"
                    for one in candidates.as_data(each)
                ),
            ]
        )
        for each in found.advisories
        if each.is_open and each.candidates
    ]
    proposed += [candidates.CONFIRM] if proposed else []
    return "\n\n".join([_headline(found), *table, *proposed, f"{age} {SCOPE}", *picks])


def as_tsv(found: Assessment) -> str:
    def row(each: Assessed, cell: Cell) -> list[str]:
        advisory = each.advisory
        exposure = cell.exposure
        texts = (advisory.id, " ".join(advisory.aliases), cell.base.branch.name, exposure.state, exposure.basis)
        return list(
            map(spreadsheet_cell, (*texts, why_of(each, cell, Plain()), advisory.summary, found.catalogue.as_of))
        )

    headings = ("id", "aliases", "branch", "state", "basis", "why", "summary", "as_of")
    return tab_separated([headings, *(row(each, cell) for each in found.advisories for cell in each.cells)])


def age_of(as_of: str, dated_by: str) -> str:
    try:
        day = date.fromisoformat(as_of[:10])
    except ValueError:
        return "The records do not say when they were last changed."
    if dated_by == "service":
        return f"The query service gave these records on {day}."
    days = (datetime.now(UTC).date() - day).days
    stale = " Update the source: newer advisories are not in it." if days > _OLD_DAYS else ""
    ago = f", {counted(days, 'day')} ago" if days > 0 else ""
    return f"The source's newest {dated_by} is from {day}{ago}.{stale}"


def span_of(names: Sequence[str], code: Callable[[str], str] = printable) -> str:
    """A short name for branches that are neighbours in the order of their versions."""
    return f"{code(names[0])} to {code(names[-1])}" if len(names) > 2 else listed(map(code, names))


def _headline(found: Assessment) -> str:
    if not found.advisories:
        subject = found.catalogue.subject
        names = listed(map(printable, [*subject.repositories, *(package.name for package in subject.packages)]), 4)
        return f"The source has no advisory about {names}. Check that it covers upstream's ecosystem."
    states = Counter(state for each in found.advisories for state in {cell.exposure.state for cell in each.cells})
    said = f"Upstream has {len(found.advisories)} {'advisory' if len(found.advisories) == 1 else 'advisories'}."
    unknown = f" For {states['unknown']}, the state of some branch is unknown." if states["unknown"] else ""
    return f"{said} Those that affect at least one of these branches: {states['affected']}.{unknown}"


def names_of(each: Assessed, markup: Plain) -> str:
    name = each.advisory.usual_name
    own = each.advisory.id
    return markup.code(own) if name == own else f"{markup.code(name)} ({markup.code(own)})"


def _runs(each: Assessed, markup: Plain) -> Iterator[tuple[str, Cell, str]]:
    """Neighbouring branches with the same answer share a line."""
    for (_, _, why), run in groupby(
        each.cells, lambda x: (x.exposure.state, x.exposure.basis, why_of(each, x, markup))
    ):
        cells = list(run)
        yield span_of([cell.base.branch.name for cell in cells], markup.code), cells[0], why


def why_of(each: Assessed, cell: Cell, markup: Plain) -> str:
    exposure = cell.exposure
    lacking = [standing for standing in exposure.standings if standing.presence.state != "present"]
    fixes = listed(name_of(standing.fix, markup) for standing in lacking or exposure.standings)

    def accounts(standings: Sequence[FixStanding]) -> str:
        return "; ".join(filter(None, (account(x.presence, markup, x.fix.upstream.name) for x in standings)))

    match exposure.reason:
        case "has-fix":
            is_merged = all(standing.presence.how == "merge" for standing in exposure.standings)
            return f"has {fixes}" if is_merged else f"has {fixes}: {accounts(exposure.standings)}"
        case "upstream-built-on-it":
            return f"has {fixes}, as upstream has changed it since"
        case "lacks-fix":
            absent = list(dict.fromkeys(path for standing in lacking for path in standing.absent_files))
            also = f"; it also lacks {listed(map(markup.code, absent), 2)}, which the fix edits" if absent else ""
            return f"lacks {fixes}{also}"
        case "upstream-reverted":
            return f"based on a fixed version, but upstream took the fix back: {accounts(lacking)}"
        case "has-the-code":
            return f"lacks {fixes}, and has the faulty code although its version is older"
        case "half":
            return ": ".join(filter(None, (f"lacks some of {fixes}", accounts(lacking))))
        case "undone":
            return f"had {fixes}: {accounts(lacking)}"
        case "unproved":
            return f"may have {fixes}: {accounts(lacking)}"
        case "no-such-files":
            return f"lacks {fixes}, but also every file that the fix edits, so the flaw may have come later"
        case "still-listed":
            return f"has {fixes}, but so does its version, which the record lists as affected; the flaw may be back"
        case "takes-back-work":
            files = listed(map(markup.code, cell.by_version.taking_back), 3)
            return f"{_by_version(cell)}, but the fork takes back lines of that version in {files}"
        case "repeats-work":
            files = listed(map(markup.code, cell.by_version.repeating), 3)
            return f"the flaw comes with a later version, and the fork has lines of that version in {files}"
        case "edited-there":
            return f"{_by_version(cell)}, but it lacks {fixes}, and the fork has edited the code that the fix is about"
        case "lookalike":
            others = listed(name_of(standing.lookalike, markup) for standing in lacking if standing.lookalike)
            return f"has {others}, which looks like {fixes}; if it is that fix, name it under `advisories.fixes`"
        case "unknown-fix" if not each.fixes.unknown:
            return f"{_by_version(cell)}; {name_of(each.fixes.doubted[0], markup)} looks like a release, and not a fix"
        case "unknown-fix":
            return f"{_by_version(cell)}; the fix {markup.code(each.fixes.unknown[0])} is not in upstream's history"
        case "no-fix-named":
            return f"{_by_version(cell)}; the record names no fix"
        case "version":
            return _by_version(cell)
        case "ignored":
            return markup.code(cell.excuse)
        case _:
            assert_never(exposure.reason)


def _by_version(cell: Cell) -> str:
    if cell.by_version.status == "unknown" and not cell.base.release:
        return "no release of upstream's is under this branch"
    return {
        "affected": "based on an affected version",
        "fixed": "based on a fixed version",
        "not-affected": "based on a version from before the flaw",
        "unknown": "the record's versions do not decide it",
    }[cell.by_version.status]


def _commands(found: Assessment, options: Sequence[str]) -> list[str]:
    """A command for each set of fixes, which names every branch that lacks it."""
    targets: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for cell in (cell for each in found.advisories for cell in each.cells if cell.exposure.to_pick):
        targets[tuple(fix.reference for fix in cell.exposure.to_pick)][cell.base.branch.name] = None
    return [
        printable(pick_command(fixes, *(word for name in names for word in ("--to", name)), *options), 20_000)
        for fixes, names in targets.items()
    ]
