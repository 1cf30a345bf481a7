"""What a handler makes of a command."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bot.server.commands.declaration import Order
from bot.threads.backports import Backport
from bot.threads.facts import Facts
from bot.threads.intents import Intent, label_changes
from bot.threads.model import Post, Thread

# Reactions are the bot's memory of what it has done about a comment.
BEGUN = "EYES"
DONE = "THUMBS_UP"
REFUSED = "CONFUSED"
BACKPORTED = "ROCKET"
# On a comment with both kinds of command: the others have been carried out, and its backports are still to come.
QUEUED = "HOORAY"


@dataclass
class CommandResult:
    intents: list[Intent] = field(default_factory=list)
    # These leave no sure trace, so the comment is marked as begun before them.
    one_off: list[Intent] = field(default_factory=list)
    backports: list[Backport] = field(default_factory=list)
    # Markdown paragraphs for the reply. Notes and refusals are left out if the person has had them before.
    answers: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    # Refusals that are given every time, since what is asked may well work next time.
    failures: list[str] = field(default_factory=list)
    # The labels and the state that were asked for, whether or not that takes a write.
    labels: dict[str, bool] = field(default_factory=dict)
    state: str | None = None
    # A backport was not made. The table of backports says why, so there is no reply.
    is_unmet: bool = False

    def set_labels(self, thread: Thread, labels: dict[str, bool]) -> None:
        self.labels |= labels
        self.intents += label_changes(thread, labels)


@dataclass
class Unmet:
    """What commands asked for and GitHub refused, unless it has been done or taken back since."""

    labels: dict[str, bool] = field(default_factory=dict)
    closing: bool = False


# It gets all of one post's orders for its commands, so that it can weigh them against each other.
Handler = Callable[[Facts, Post, list[Order], CommandResult], None]


def overtaken(thread: Thread, post: Post, *kinds: str, subject: str = "") -> bool:
    """Whether a person has since settled the matter by hand."""
    return any(
        e.kind in kinds and e.subject == subject and e.at > post.written_at and not e.by_bot for e in thread.events
    )
