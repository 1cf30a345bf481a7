"""Keeping an issue with boxes to tick, and opening the backports whose boxes are ticked there."""

from collections.abc import Mapping
from dataclasses import dataclass

from bot.base.errors import Refused, Unavailable
from bot.github.apply import Writer
from bot.github.repository import find_own_issue, read_own_login
from bot.github.writes import edit_issue_write, open_issue_write
from bot.messages.text import code
from bot.server.commands.result import CommandResult
from bot.server.visit.backports.backporter import Backporter
from bot.server.visit.gather import Gatherer
from bot.threads.checklist import Checklist, key_of, ticks_in
from bot.threads.markers import has_marker, with_marker
from bot.threads.model import Thread


@dataclass(frozen=True)
class Ticks:
    """What the server knows of ticks beside what GitHub shows."""

    # Who ticked each box, as deliveries said. That outlasts an edit of ours which happens to overwrite the tick.
    logins: Mapping[str, str]
    # A delivery that says who ticked a box may still come.
    is_patient: bool


def keep_checklist(
    gatherer: Gatherer, writer: Writer, purpose: str, thread: Thread | None, checklist: Checklist, known: Ticks
) -> int | None:
    """`thread` is the issue, if there is one yet. Returns its number, or None in a dry run that would open it."""
    if not thread:
        made = writer.perform(open_issue_write(checklist.title, with_marker(checklist.describe({}, []), purpose)))
        return int(made["number"]) if made else None
    facts = gatherer.facts(thread)
    backporter = Backporter(gatherer, writer, facts)
    result = CommandResult()
    post = thread.opening
    boxes = {key_of(backport): backport for backport in checklist.offered}
    ticks = {**dict.fromkeys(ticks_in(post.body), post.editor), **known.logins}
    for login in dict.fromkeys(login for key, login in ticks.items() if key in boxes):
        asked = [backport for key, backport in boxes.items() if key in ticks and ticks[key] == login]
        if not login and known.is_patient:
            raise Unavailable("GitHub has not yet said who ticked a box")
        if login and not login.endswith("[bot]") and gatherer.is_trusted(login):
            backporter.make(asked, login, int(facts.now), result)
        else:
            result.failures.append(f"I opened nothing for {code(login or 'ghost')}, who is no collaborator or member.")
    body = with_marker(checklist.describe(backporter.table.rows, result.failures), purpose)
    if body != post.body:
        # GitHub cannot edit on a condition, so this look keeps the moment short in which a tick could be lost.
        if ticks and gatherer.thread(thread.number).opening.body != post.body:
            raise Unavailable("the issue was edited meanwhile")
        writer.perform(edit_issue_write(thread.number, body, reopen=thread.state != "open" and "- [ ]" in body))
    return thread.number


def find_issue(gatherer: Gatherer, repository: str, purpose: str, number: int | None) -> Thread | None:
    """`number` is the one that it had last time."""
    try:
        if number:
            return gatherer.thread(number)
    except Refused as error:
        if error.status != 404:
            raise
    client = gatherer.client
    found = find_own_issue(client, repository, read_own_login(client), lambda body: has_marker(body, purpose))
    return gatherer.thread(found) if found else None
