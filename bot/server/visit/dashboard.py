"""Keeping the one issue that lists unfixed advisories, and opening the backports whose boxes are ticked there."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.base.errors import Refused, Unavailable
from bot.github.apply import Writer
from bot.github.repository import find_own_issue, read_own_login
from bot.github.writes import edit_issue_write, open_issue_write
from bot.messages.dashboard import TITLE, dashboard, offered, ticks_in
from bot.messages.text import code
from bot.project.config.policy import Policy
from bot.server.commands.result import CommandResult
from bot.server.visit.backports import Backporter
from bot.server.visit.gather import Gatherer
from bot.server.visit.runtime import Runtime
from bot.threads.markers import DASHBOARD, has_marker, with_marker
from bot.threads.model import Thread


@dataclass(frozen=True)
class KnownIssue:
    """What the server knows beside what GitHub shows."""

    number: int | None
    # Who ticked each box, as deliveries said. That outlasts an edit of ours which happens to overwrite the tick.
    ticks: Mapping[str, str]
    # A delivery that says who ticked a box may still come.
    is_patient: bool


def keep_dashboard(
    runtime: Runtime, writer: Writer, repository: str, policy: Policy, data: Mapping[str, Any], known: KnownIssue
) -> int | None:
    """Returns the issue's number; None in a dry run that would open it."""
    page_url = runtime.page_url(f"advisories/{repository}")
    with Gatherer(runtime, repository, policy) as gatherer:
        if not (thread := _find(gatherer, repository, known.number)):
            body = with_marker(dashboard(data, {}, [], page_url), DASHBOARD)
            made = writer.perform(open_issue_write(TITLE, body))
            return int(made["number"]) if made else None
        backporter, result = Backporter(gatherer, writer, gatherer.facts(thread)), CommandResult()
        post, boxes = thread.opening, offered(data)
        ticks = {**dict.fromkeys(ticks_in(post.body), post.editor), **known.ticks}
        for login in dict.fromkeys(login for key, login in ticks.items() if key in boxes):
            asked = [backport for key, backport in boxes.items() if key in ticks and ticks[key] == login]
            if not login and known.is_patient:
                raise Unavailable("GitHub has not yet said who ticked a box")
            if login and not login.endswith("[bot]") and gatherer.is_trusted(login):
                backporter.make(asked, login, int(runtime.clock()), result)
            else:
                result.failures.append(
                    f"I opened nothing for {code(login or 'ghost')}, who is no collaborator or member."
                )
        body = with_marker(dashboard(data, backporter.table.rows, result.failures, page_url), DASHBOARD)
        if body != post.body:
            # GitHub cannot edit on a condition, so this look keeps the moment short in which a tick could be lost.
            if ticks and gatherer.thread(thread.number).opening.body != post.body:
                raise Unavailable("the issue was edited meanwhile")
            writer.perform(edit_issue_write(thread.number, body, reopen=thread.state != "open" and "- [ ]" in body))
        return thread.number


def _find(gatherer: Gatherer, repository: str, number: int | None) -> Thread | None:
    try:
        if number:
            return gatherer.thread(number)
    except Refused as error:
        if error.status != 404:
            raise
    client = gatherer.client
    found = find_own_issue(client, repository, read_own_login(client), lambda body: has_marker(body, DASHBOARD))
    return gatherer.thread(found) if found else None
