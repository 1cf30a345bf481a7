"""Release notes: from the description, or inherited from what was picked."""

import re
from dataclasses import dataclass

from bot.messages.render import render
from bot.messages.text import Markdown
from bot.server.commands.declaration import Command, Order, Who, orders_in
from bot.server.commands.result import CommandResult
from bot.server.features.feature import Decision, Feature, Read
from bot.tasks.validate.model import Judgement
from bot.threads.description import parent_numbers, read_note
from bot.threads.facts import Facts
from bot.threads.markers import with_marker
from bot.threads.model import Post, Thread
from bot.threads.needs import Needs
from bot.threads.plan import Plan

NOTE = "release-note"
NO_NOTE = "release-note-none"
ACTION_REQUIRED = "release-note-action-required"
NEEDED = "do-not-merge/release-note-label-needed"
_DEPRECATION = "kind/deprecation"

_MOST_INHERITED = 5
_MOST_LINES = 6

WAIVE = Command("release-note-none", "Say that no release note is needed.", Who.AUTHOR_OR_TRUSTED, "release-note")


@dataclass(frozen=True)
class Inherited:
    repository: str | None
    number: int
    lines: list[str]


def why_a_note_is_needed(thread: Thread) -> str | None:
    if _is_real(read_note(thread.opening.body)):
        return "the description has a release note"
    return f"a change labelled `{_DEPRECATION}` needs a release note" if _DEPRECATION in thread.labels else None


def decide(facts: Facts, decision: Decision) -> None:
    inherited = plan_note(facts, decision.plan)
    markup = Markdown(facts.server_url)
    if facts.report and not facts.report.withholds_upstream:
        decision.release_notes = [(markup.pull(note.repository, note.number), note.lines) for note in inherited]


def plan_note(facts: Facts, plan: Plan) -> list[Inherited]:
    assert facts.report
    own = read_note(facts.thread.opening.body)
    inherited = []
    if own:
        notes = [own]
    elif _waived(facts):
        notes = ["NONE"]
    elif facts.parent_bodies and all(_is_real(read_note(body)) for body in facts.parent_bodies):
        notes = list(map(read_note, facts.parent_bodies))
    else:
        commits = [j for j in facts.report.judgements if not j.commit.is_merge and not j.evidence.in_upstream]
        found = {(j.evidence.repository, j.cited_number or 0): _upstream_note(j) for j in commits}
        inherited = [Inherited(*pull, _shortened(note)) for pull, note in found.items() if _is_real(note)]
        notes = list(found.values())
        if not inherited and facts.report.problem:
            return []  # upstream's note may be there, unread
    label = _label(notes, deprecation=_DEPRECATION in facts.thread.labels)
    plan.labels |= {name: name == label for name in (NOTE, NO_NOTE, ACTION_REQUIRED, NEEDED)}
    text = render("release_note", author=facts.author, deprecation=_DEPRECATION in facts.thread.labels)
    plan.comments["release-note"] = with_marker(text, "release-note") if label == NEEDED else None
    return inherited[:_MOST_INHERITED]


def _label(notes: list[str], deprecation: bool) -> str:
    if any("action required" in note.lower() for note in notes):
        return ACTION_REQUIRED
    if any(map(_is_real, notes)):
        return NOTE
    return NO_NOTE if notes and all(notes) and not deprecation else NEEDED


def _is_real(note: str) -> bool:
    return bool(note) and re.sub(r"[\W_]", "", note).lower() not in ("none", "no")


def _waived(facts: Facts) -> bool:
    thread = facts.thread
    by_hand = next((e for e in reversed(thread.events) if e.subject == NO_NOTE and not e.mine), None)
    entitled = {facts.author, *facts.people.trusted}
    asked = any(post.author in entitled and orders_in(post, WAIVE) for post in (thread.opening, *thread.posts))
    return not why_a_note_is_needed(thread) and (asked or bool(by_hand and by_hand.kind == "Labeled"))


def _upstream_note(judgement: Judgement) -> str:
    pull = judgement.evidence.pull
    comparison = judgement.comparison
    is_its_change = judgement.cited_number and (not comparison or comparison.related)
    return read_note(pull.body) if pull and is_its_change else ""


def _shortened(note: str) -> list[str]:
    lines = note.splitlines()
    return [*lines[:_MOST_LINES], "…"] if len(lines) > _MOST_LINES else lines


def release_note_none(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    if reason := why_a_note_is_needed(facts.thread):
        result.refusals.append(f"`/release-note-none` has no effect: {reason}.")


FEATURE = Feature(
    "release-note",
    decide,
    commands={WAIVE: release_note_none},
    needs=Needs({"members": "read"}),
    reads=[Read.DESCRIPTIONS],
    parents=lambda thread: parent_numbers(thread.opening.body),
)
