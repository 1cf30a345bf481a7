"""What a feature says of each command. Recognising, authorising, `/help` and the reference derive from that."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from bot.project.config.policy import FeatureName
from bot.server.commands.parse import Call, parse_commands
from bot.threads.facts import Facts
from bot.threads.model import Post, Thread

ThreadScope = Literal["open pull requests", "pull requests", "pull requests and issues"]
EVERYWHERE: ThreadScope = "pull requests and issues"
NOT_THE_BODY = ("comment", "review", "inline")


class Who(Enum):
    ANYONE = "Anyone"
    AUTHOR_OR_TRUSTED = "The author, or a trusted person"
    TRUSTED = "A trusted person"
    # These depend on the thread, so the command's feature has a rule for them.
    APPROVER = "An approver of a changed file"
    REVIEWER = "A trusted person who neither opened it nor pushed to it. Those may only cancel"
    HOLDER = "Anyone; to cancel, the only holder or a trusted person"
    OVERRIDER = "A top-level approver; without the approve feature, an administrator"
    ACCEPTER = "A top-level approver; without the approve feature, anyone with write access"
    LABELLER = "Those whom the policy names for that label"
    TESTER = "A trusted person, or anyone once tests are allowed"
    CLOSER = "The author or a trusted person; anyone if it is stale or rotten"


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    who: Who
    # None for a command that is always there.
    feature: FeatureName | None
    arguments: str = ""
    aliases: tuple[str, ...] = ()
    # Names that undo it, and whether `/name cancel` does too.
    cancelled_by: tuple[str, ...] = ()
    takes_cancel: bool = False
    place: ThreadScope = "open pull requests"
    # Where it may be typed.
    posts: tuple[str, ...] = ("body", "comment", "review", "inline")
    # The form that holds something back. It counts even in words that someone else has edited.
    withholds: Literal["given", "cancelled"] | None = None
    # It has the commits checked again, even where its feature is off.
    rechecks: bool = False
    # It gets a second turn once the pull request has merged.
    again_after_merge: bool = False
    # While it keeps failing, later posts go ahead of it.
    may_wait: bool = False
    # Whether one from before its feature was turned on must still be carried out.
    still_stands: Callable[[Facts, Post], bool] | None = None
    # It gets a reaction and a reply even in a fork that only validates.
    always_answered: bool = False
    # It accepts commits, so it must plainly be meant as a command.
    accepts: bool = False
    # Its argument is a label, which undoing it names too. If some are given here, it stands only for those.
    labels: tuple[str, ...] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.aliases, *self.cancelled_by

    @property
    def forms(self) -> list[str]:
        forms = [f"/{name} {self.arguments}".strip() for name in (self.name, *self.aliases)]
        if self.takes_cancel:
            forms.append(f"/{self.name} cancel")
        again = "" if self.labels is None else f" {self.arguments}"
        return forms + [f"/{name}{again}" for name in self.cancelled_by]

    def is_meant_by(self, call: Call) -> bool:
        return call.name in self.names and (not self.labels or _label_in(call.words) in self.labels)


@dataclass(frozen=True)
class Order:
    """A command as somebody gave it."""

    command: Command
    cancel: bool
    words: tuple[str, ...]
    may_be_prose: bool = False

    @property
    def name(self) -> str:
        return self.command.name

    @property
    def label(self) -> str:
        return _label_in(self.words)


def _label_in(words: Sequence[str]) -> str:
    """As in Prow, the rest of the line is one label, which may have spaces."""
    return " ".join(words).strip("`\"'").lower()


def orders_in(post: Post, *commands: Command) -> list[Order]:
    """Words that someone else edited grant nothing, but what they hold back stays held back."""
    return [order for order in _written_in(post, commands) if _counts(order, post)]


def orders_that_apply(post: Post, thread: Thread, commands: Iterable[Command]) -> tuple[list[Order], list[Order]]:
    """Those that count, and those that do not because someone else edited the post, or they may be prose."""
    orders = _written_in(post, [command for command in commands if _works_on(command, thread)])
    return [order for order in orders if _counts(order, post)], [order for order in orders if not _counts(order, post)]


def _works_on(command: Command, thread: Thread) -> bool:
    if command.place == "open pull requests":
        return thread.is_pull and thread.state == "open"
    return thread.is_pull or command.place == EVERYWHERE


def _counts(order: Order, post: Post) -> bool:
    is_doubtful = post.tampered or (order.may_be_prose and order.command.accepts)
    return not is_doubtful or order.command.withholds == ("cancelled" if order.cancel else "given")


def _written_in(post: Post, commands: Sequence[Command]) -> list[Order]:
    orders = []
    for call in parse_commands(post.body) if post.author and not post.by_bot else ():
        command = next((command for command in commands if command.is_meant_by(call)), None)
        if command and post.kind in command.posts:
            says_cancel = command.takes_cancel and "".join(call.words[:1]).lower().rstrip(".,!:;") == "cancel"
            orders.append(
                Order(command, says_cancel or call.name in command.cancelled_by, call.words, call.may_be_prose)
            )
    return orders
