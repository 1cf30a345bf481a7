"""The change that a command asks to have backported, and how to backport it by hand."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from bot.base.logs import redact
from bot.changes import Locator
from bot.github.lookup import GitHubLookup
from bot.messages.backports import original_title
from bot.messages.conflicts import conflict_advice
from bot.messages.picking import (
    ONLY_TESTS,
    about_prerequisites,
    about_stale,
    cause_warnings,
    name_of,
    regenerating_commands,
)
from bot.messages.presence import options_for, pick_command
from bot.messages.render import render
from bot.messages.text import Markdown, listed, sentence
from bot.server.visit.gather import Gatherer
from bot.tasks.pick.landed import what_landed
from bot.tasks.pick.picker import Picker
from bot.tasks.pick.prerequisites import Part
from bot.tasks.pick.stale import Stale
from bot.tasks.pick.wanted import Wanted, steps_of
from bot.threads.description import read_note
from bot.threads.facts import Facts

_JOINED = "The original's separate commits do not add up to what was merged, so this holds the result as one commit"


@dataclass(frozen=True)
class Original:
    # As a link.
    name: str
    title: str
    number: str
    parts: list[Part]
    # The commands that make the same commits by hand, on a branch that is already checked out.
    by_hand: list[str]
    release_note: str
    warnings: list[str]
    # It is a pull request of the repository's own, which plain git picks.
    is_copy: bool = False


def read_original(gatherer: Gatherer, facts: Facts, locator: Locator, wanted: Sequence[Wanted]) -> Original:
    """Upstream's changes that are `wanted`, or else the thread's own pull request."""
    if not wanted:
        return _of_thread(gatherer, facts, locator)
    first = wanted[0]
    convention = locator.convention
    references = [each.reference for each in wanted]
    pull = first.landing.pull
    return Original(
        listed(name_of(each, Markdown(facts.server_url)) for each in wanted),
        convention.title(first.title, pull.number or None, first.repository),
        str(pull.number or first.reference),
        [Part((each.reference,), tuple(steps_of(locator.bench, each, convention))) for each in wanted],
        [_pick_command(facts, *references)],
        read_note(pull.body),
        [],
    )


def how_to_resolve(
    facts: Facts, markup: Markdown, original: Original, picker: Picker, branch: str, target: str, draft: str
) -> str:
    """`draft` is the commit with conflict markers that the bot has pushed to `branch`, if any."""
    first = picker.prerequisites()
    by_hand = original.by_hand
    start = _start_commands(facts, target, branch)
    return render(
        "conflict",
        source=sentence(original.name),
        target=target,
        files=picker.conflicts,
        remark=f" {ONLY_TESTS}" if picker.only_tests_conflict else "",
        causes=cause_warnings(picker.lacked_causes, markup),
        kinds=conflict_advice(picker.conflicted_files(), markup, by_git=original.is_copy),
        commands=[*start, *by_hand],
        finish=_push_command(facts, branch, draft) if draft else "",
        earlier=about_prerequisites(first, markup),
        all_at_once=[*start, *by_hand[:-1], _pick_command(facts, *first.references)] if first.references else [],
    )


def how_to_regenerate(facts: Facts, markup: Markdown, stale: Stale, branch: str, draft: str) -> str:
    own = regenerating_commands(stale, redact(facts.policy.regenerate or ""))
    commands = [*_start_commands(facts, branch, branch), *own, _push_command(facts, branch, draft)]
    return render("stale", what=about_stale(stale, markup), commands=commands)


def _start_commands(facts: Facts, start: str, branch: str) -> list[str]:
    return [_fetch_command(facts, start), f"git switch -c {shlex.quote(branch.partition('/')[2])} FETCH_HEAD"]


def _push_command(facts: Facts, branch: str, draft: str) -> str:
    return shlex.join(["git", "push", f"--force-with-lease={branch}:{draft}", _url(facts), f"HEAD:refs/heads/{branch}"])


def _of_thread(gatherer: Gatherer, facts: Facts, locator: Locator) -> Original:
    thread = facts.thread
    sources = gatherer.sources
    options = facts.policy.cherry_pick

    def of_others(shas: list[str]) -> set[str]:
        numbers = GitHubLookup(gatherer.client, gatherer.client).merged_by(thread.repository, shas)
        return {sha for sha, number in numbers.items() if number != thread.number}

    sources.mirror.fetch_pulls(sources.fork_remote, {thread.number: thread.head})
    sources.mirror.fetch_commits(sources.fork_remote, [thread.merge_commit or thread.base_sha])
    landed = what_landed(locator.bench, thread.title, thread.base_sha, thread.head, thread.merge_commit, of_others)
    return Original(
        f"#{thread.number}",
        original_title(options.title, thread.base, thread.title),
        str(thread.number),
        [Part(landed.references, tuple(landed.steps))],
        [_fetch_command(facts, thread.base), " ".join(["git cherry-pick -x", *_signoff(facts), *landed.by_hand])],
        read_note(thread.opening.body),
        [_JOINED] if landed.is_joined else [],
        is_copy=True,
    )


def _fetch_command(facts: Facts, branch: str) -> str:
    return f"git fetch {_url(facts)} {shlex.quote(f'refs/heads/{branch}')}"


def _pick_command(facts: Facts, *references: str) -> str:
    return pick_command(references, *options_for(facts.policy), *_signoff(facts))


def _signoff(facts: Facts) -> list[str]:
    return ["--signoff"] if facts.policy.cherry_pick.signoff else []


def _url(facts: Facts) -> str:
    return f"{facts.server_url}/{facts.thread.repository}.git"
