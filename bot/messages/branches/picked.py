"""What `pick --to` did. JSON fields may be added; none is removed or changed."""

import shlex
from collections.abc import Sequence
from typing import Any

import click

from bot.backport.wanted import Wanted
from bot.branches.pick_to import Backported, Backports
from bot.messages.branches.wording import pick_command
from bot.messages.picking import (
    ONLY_TESTS,
    about_prerequisites,
    follow_up_warnings,
    name_of,
    note_warnings,
    vendoring_warnings,
    why_skipped,
)
from bot.messages.text import Plain, counted, listed, printable, sentence


def as_data(done: Backports, options: Sequence[str] = ()) -> dict[str, Any]:
    def numbers(changes: Sequence[Wanted]) -> list[int]:
        return list(dict.fromkeys(change.number for change in changes if change.number))

    return {
        "version": 1,
        "branches": [
            {
                "branch": each.branch.name,
                "created": each.name if each.commits else None,
                "conflicts": list(each.conflicts),
                "only_tests_conflict": each.only_tests_conflict,
                "prerequisites": numbers(each.prerequisites.needed),
                "last_touched_by": numbers(each.prerequisites.suspects),
                "command": _with_prerequisites(each, options),
                "commits": [{"sha": commit.sha, "subject": commit.subject} for commit in each.commits],
                "already_there": [wanted.reference for wanted, why in each.skipped.items() if not why.is_empty],
                "empty": [wanted.reference for wanted, why in each.skipped.items() if why.is_empty],
                "search_gave_up": each.prerequisites.gave_up,
                "reused_from": list(dict.fromkeys(reuse.branch.name for reuse in each.reused)),
                "warnings": _warnings(each),
            }
            for each in done.branches
        ],
    }


def as_text(done: Backports, options: Sequence[str] = ()) -> str:
    return "\n\n".join("\n  ".join(_lines(done, each, options)) for each in done.branches)


def _lines(done: Backports, each: Backported, options: Sequence[str]) -> list[str]:
    name = click.style(printable(each.branch.name), bold=True)
    there = [f"{why_skipped(name_of(wanted, Plain()), why, Plain())}." for wanted, why in each.skipped.items()]
    if each.stuck:
        heading = f"{name}: {click.style('conflict', fg='red')}, so no branch was made"
        return [heading, *there, *_about_conflict(done, each, each.stuck, options)]
    if not each.commits:
        return [f"{name}: nothing to pick", *there]
    return [
        f"{name}: {counted(len(each.commits), 'commit')} on the local branch {click.style(each.name, fg='green')}",
        *there,
        *(f"{commit.sha[:10]}  {printable(commit.subject)}" for commit in each.commits),
        *(f"warning: {warning}" for warning in _warnings(each)),
    ]


def _about_conflict(done: Backports, each: Backported, stuck: Wanted, options: Sequence[str]) -> list[str]:
    lines = [f"{sentence(name_of(stuck, Plain()))} conflicts in {listed(map(printable, each.conflicts))}."]
    if each.only_tests_conflict:
        lines.append(ONLY_TESTS)
    if about := about_prerequisites(each.prerequisites, Plain()):
        lines += [about[0], *(f"  {line}" for line in about[1])]
    if command := _with_prerequisites(each, options):
        lines += ["To pick them all:", f"  {command}"]
    switch = printable(shlex.join(["git", "switch", "--no-track", "--create", each.name, each.branch.name]), 2000)
    by_hand = pick_command([wanted.reference for wanted in done.wanted if wanted not in each.skipped], *options)
    return [*lines, f"{'Or to' if command else 'To'} resolve it by hand:", f"  {switch}", f"  {by_hand}"]


def _with_prerequisites(each: Backported, options: Sequence[str]) -> str | None:
    references = each.prerequisites.references
    return pick_command(references, "--to", each.branch.name, *options) if references else None


def _warnings(each: Backported) -> list[str]:
    reused = [
        f"{sentence(name_of(reuse.wanted, Plain()))} conflicts, so this is its resolution from "
        f"{printable(reuse.branch.name)} ({listed(commit.sha[:10] for commit in reuse.commits)}); check that it fits"
        for reuse in each.reused
    ]
    later = [
        line
        for wanted, follow_ups in each.follow_ups.items()
        for line in follow_up_warnings(wanted, follow_ups, Plain())
    ]
    roots = [f"the author of {c.sha[:10]} is root@, which `check` refuses" for c in each.commits if c.has_root_author]
    notes = note_warnings(each.settled_notes if each.commits else [], Plain())
    return [*reused, *notes, *later, *roots, *vendoring_warnings(each.stale)]
