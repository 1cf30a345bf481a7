"""What `pick --to` did. JSON fields may be added; none is removed or changed."""

import shlex
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import click

from bot.messages.picking import (
    ONLY_TESTS,
    about_prerequisites,
    about_reuse,
    about_stale,
    cause_warnings,
    follow_up_warnings,
    name_of,
    regenerating_commands,
    remark_warnings,
    rewrite_warnings,
    why_skipped,
)
from bot.messages.presence import pick_command
from bot.messages.text import Plain, counted, listed, printable, sentence
from bot.tasks.pick.onto_branches import Backported, Backports
from bot.tasks.pick.picker import Skipped
from bot.tasks.pick.wanted import Wanted

_KINDS = {"formatting": " (only in white space)", "absent": " (which the branch lacks)", "generated": " (generated)"}


def as_data(done: Backports, options: Sequence[str] = ()) -> dict[str, Any]:
    def numbers(changes: Sequence[Wanted]) -> list[int]:
        return list(dict.fromkeys(change.number for change in changes if change.number))

    return {
        "version": 1,
        "branches": [
            {
                "branch": each.branch.name,
                "created": each.name if each.commits else None,
                "conflicts": [file.path for file in each.conflicts],
                "conflict_kinds": {file.path: file.kind for file in each.conflicts},
                "lacks_cause": numbers([cause for causes in each.lacked_causes.values() for cause in causes]),
                "needs_regenerating": bool(each.stale),
                "command_failure": each.command_failure or None,
                "only_tests_conflict": each.only_tests_conflict,
                "prerequisites": numbers(each.prerequisites.needed),
                "last_touched_by": numbers(each.prerequisites.suspects),
                "command": _with_prerequisites(each, options),
                "commits": [{"sha": commit.sha, "subject": commit.subject} for commit in each.commits],
                "already_there": [wanted.reference for wanted, why in each.skipped.items() if _is_there(why)],
                "unproved": [wanted.reference for wanted, why in each.skipped.items() if why.is_unproved],
                "already_open": [wanted.reference for wanted, why in each.skipped.items() if why.open_pull],
                "empty": [wanted.reference for wanted, why in each.skipped.items() if why.is_empty],
                "search_gave_up": each.prerequisites.gave_up,
                "reused_from": list(dict.fromkeys(reuse.branch.name for reuse in each.reused.values())),
                "pull_request": each.pull,
                "problem": each.problem or None,
                "warnings": [*warnings_for(each), *_stale_warnings(each)],
            }
            for each in done.branches
        ],
        "resolve_first": done.first_to_resolve.branch.name if done.first_to_resolve else None,
    }


def as_text(done: Backports, options: Sequence[str] = ()) -> str:
    blocks = [[click.style(_headline(done), bold=True)]] if len(done.branches) > 1 else []
    # Neighbours with the same conflict, or with nothing to pick for the same reason, share a paragraph.
    for lines, group in groupby(done.branches, _lines):
        names = click.style(listed((printable(each.branch.name) for each in group), 100), bold=True)
        blocks.append([f"{names}: {lines[0]}", *lines[1:]])
    if first := done.first_to_resolve:
        blocks.append(_next_step(done, first, options))
    elif any(each.commits and not each.pull and not each.problem for each in done.branches):
        blocks.append(["To push the new branches and open their pull requests, run the same command with --open."])
    return "\n\n".join("\n  ".join(lines) for lines in blocks)


def _headline(done: Backports) -> str:
    outcomes = Counter(map(_outcome, done.branches))
    return f"Of {len(done.branches)} branches: {listed(f'{count} {words}' for words, count in outcomes.items())}."


def _outcome(each: Backported) -> str:
    if each.problem:
        return "with an error"
    if each.stuck:
        return "with a conflict"
    if each.needs_a_person:
        return "to check by hand"
    if each.pull:
        return "with a pull request"
    return "with a new local branch" if each.commits else "with nothing to pick"


def _is_there(skipped: Skipped) -> bool:
    return not (skipped.is_empty or skipped.open_pull or skipped.is_unproved)


def _lines(each: Backported) -> list[str]:
    there = [
        f"{why_skipped(name_of(wanted, Plain()), why, Plain(), wanted.upstream.name)}."
        for wanted, why in each.skipped.items()
    ]
    if each.stuck:
        files = listed(printable(file.path) + _KINDS.get(file.kind, "") for file in each.conflicts)
        said = [f"{sentence(name_of(each.stuck, Plain()))} conflicts in {files}."]
        warnings = [*cause_warnings(each.lacked_causes, Plain()), *rewrite_warnings(each.rewritten_by, Plain())]
        said += [f"{warning}." for warning in warnings]
        heading = f"{click.style('conflict', fg='red')}, so no branch was made"
        return [heading, *there, *said, *([ONLY_TESTS] if each.only_tests_conflict else [])]
    if each.command_failure:
        return [f"{each.command_failure}, so no branch was made", "To look into that, pick onto it without --to."]
    if not each.commits and each.pull and len(there) == 1:
        return [f"pull request #{each.pull} is open already"]
    if not each.commits:
        return ["check it by hand" if each.needs_a_person else "nothing to pick", *there]
    made = f"{counted(len(each.commits), 'commit')} on the local branch {click.style(each.name, fg='green')}"
    return [
        f"pull request #{each.pull}, {printable(each.pull_url)}" if each.pull_url else made,
        *there,
        *(f"{commit.sha[:10]}  {printable(commit.subject)}" for commit in each.commits),
        *(f"warning: {warning}" for warning in (*warnings_for(each), *_stale_warnings(each))),
        *([click.style(f"error: {printable(each.problem, 2000)}", fg="red")] if each.problem else []),
    ]


def _next_step(done: Backports, first: Backported, options: Sequence[str]) -> list[str]:
    name = printable(first.branch.name)
    others = sum(bool(each.stuck) for each in done.branches) - 1
    switch = printable(shlex.join(["git", "switch", "--no-track", "--create", first.name, first.branch.name]), 2000)
    by_hand = pick_command([wanted.reference for wanted in done.wanted if wanted not in first.skipped], *options)
    lines = [click.style(f"Next, resolve the conflict for {name}:", bold=True), switch, by_hand]
    if about := about_prerequisites(first.prerequisites, Plain()):
        lines += [about[0], *(f"  {line}" for line in about[1])]
    if command := _with_prerequisites(first, options):
        lines += ["To pick them all instead of resolving the conflict:", f"  {command}"]
    again = "Then run this command again."
    return [*lines, f"{again} It reuses your resolution on the older branches where it fits." if others else again]


def _with_prerequisites(each: Backported, options: Sequence[str]) -> str | None:
    references = each.prerequisites.references
    return pick_command(references, "--to", each.branch.name, *options) if references else None


def warnings_for(each: Backported, markup: Plain | None = None) -> list[str]:
    markup = markup or Plain()
    reused = [
        about_reuse(
            name_of(wanted, markup),
            f"{markup.code(reuse.branch.name)} by {markup.code(reuse.committer)}",
            reuse,
            markup,
        )
        for wanted, reuse in each.reused.items()
    ]
    later = [line for wanted, found in each.follow_ups.items() for line in follow_up_warnings(wanted, found, markup)]
    roots = [f"the author of {c.sha[:10]} is root@, which `check` refuses" for c in each.commits if c.has_root_author]
    remarks = remark_warnings(each.remarks if each.commits else [], markup)
    return [
        *cause_warnings(each.lacked_causes, markup),
        *rewrite_warnings(each.rewritten_by, markup),
        *reused,
        *remarks,
        *later,
        *roots,
    ]


def _stale_warnings(each: Backported) -> list[str]:
    if not each.stale:
        return []
    switch = shlex.join(["git", "switch", each.name])
    *own, amend = regenerating_commands(each.stale)
    commands = f"{switch}, your command that regenerates them, and {amend}" if own else f"{switch} && {amend}"
    draft = " So the pull request is a draft, until you push the result." if each.pull else ""
    return [f"{about_stale(each.stale, Plain())}.{draft} Run: {printable(commands, 5000)}"]
