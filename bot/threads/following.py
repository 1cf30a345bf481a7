"""The pull request that moves a followed branch: what its description records, and what is due next. No I/O."""

import json
import re
from dataclasses import asdict, dataclass
from typing import Literal

from bot.tasks.follow.target import Target
from bot.threads.markers import with_marker
from bot.threads.proposals import Pull

PURPOSE = "follow"
WEEK_SECONDS = 7 * 86400
# People and other robots add to a description, so this marker need not be its last line.
_MARKER = re.compile(rf"^<!-- backport-bot:v\d+ {PURPOSE} (\S+) -->[ \t\r]*$", re.MULTILINE)

NextStep = Literal["open", "remake", "keep", "yield", "withdraw", "rest", "nothing"]


@dataclass(frozen=True)
class Made:
    """What the bot made the pull request from, and what it made."""

    target: str
    target_name: str
    base: str
    # The branch's head is the bot's own if it is one of these. There are two while a push is under way.
    heads: tuple[str, ...]
    title: str
    # A digest of the settings that shape the commits.
    settings: str
    is_draft: bool
    # Only the policy's command is missing, which `backport-bot follow` can run.
    awaits_command: bool = False
    # The bot closed it itself, because the branch no longer needed it.
    is_withdrawn: bool = False

    def marking(self, text: str, before: str = "") -> str:
        """The description. Whatever somebody wrote below the marker of the description `before` stays."""
        data = json.dumps(asdict(self), separators=(",", ":")).replace(" ", "\\u0020").replace(">", "\\u003e")
        return with_marker(text, PURPOSE, data) + _parts(before)[2]

    def replacing_marker(self, body: str) -> str:
        return self.marking(_parts(body)[0], body)

    @classmethod
    def of(cls, body: str) -> "Made | None":
        try:
            data = json.loads(_parts(body)[1])
            return cls(**data | {"heads": tuple(data["heads"])})
        except (ValueError, TypeError, KeyError):
            return None


def _parts(body: str) -> tuple[str, str, str]:
    """The text above the marker, the marker's data, and the text below it."""
    found = list(_MARKER.finditer(body))
    return (body[: found[-1].start()], found[-1][1], body[found[-1].end() :]) if found else (body, "", "")


@dataclass(frozen=True)
class Situation:
    target: Target
    tip: str
    has_reached: bool
    settings: str
    # The open pull request, or else the last one, and the commit that its branch is at.
    pull: Pull | None
    head: str | None
    target_committed_at: int
    may_run_command: bool
    now: float


def next_step(situation: Situation) -> NextStep:
    """`yield` leaves the pull request to the person who pushed to it, and `rest` leaves a closed one closed."""
    pull = situation.pull
    made = Made.of(pull.body) if pull else None
    if not pull or pull.state != "open":
        if situation.has_reached:
            return "nothing"
        return "rest" if pull and _is_resting(situation, pull, made) else "open"
    if not made or situation.head not in made.heads:
        return "yield"
    if situation.has_reached:
        return "withdraw"
    basis = (situation.target.sha, situation.tip, situation.settings, (situation.head,))
    is_current = (made.target, made.base, made.settings, made.heads) == basis
    return "keep" if is_current and not (made.awaits_command and situation.may_run_command) else "remake"


def _is_resting(situation: Situation, pull: Pull, made: Made | None) -> bool:
    if made and made.is_withdrawn:
        return False
    if pull.state == "closed" and not situation.target.is_release:
        return situation.now < pull.closed_at + WEEK_SECONDS
    return made.target == situation.target.sha if made else situation.target_committed_at <= pull.closed_at


def title_for(ours: str, target: Target, pull: Pull | None, made: Made | None) -> str:
    """What a person has added to the title stays, such as a ticket."""
    if not pull or not made:
        return ours
    if made.title in pull.title:
        return pull.title.replace(made.title, ours, 1)
    return pull.title.replace(made.target_name, target.name, 1)
