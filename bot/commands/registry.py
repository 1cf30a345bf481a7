"""Every command, declared once. Recognising, authorising, `/help` and the reference all derive from this."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

from bot.commands.parse import parse_commands
from bot.config import Feature, Policy
from bot.model import Post, Thread

Place = Literal["open pull requests", "pull requests", "pull requests and issues"]


class Who(Enum):
    ANYONE = "Anyone"
    AUTHOR_OR_TRUSTED = "The author, or a trusted person"
    TRUSTED = "A trusted person"
    # These depend on the thread, so the command's handler decides.
    APPROVER = "An approver of a changed file"
    REVIEWER = "A trusted person other than the author, who may only cancel"
    HOLDER = "Anyone; to cancel, the only holder or a trusted person"
    TESTER = "A trusted person, or anyone once tests are allowed"
    CLOSER = "The author or a trusted person; anyone if it is stale or rotten"


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    who: Who
    # None for a command that is always there.
    feature: Feature | None
    arguments: str = ""
    aliases: tuple[str, ...] = ()
    # Names that undo it, and whether `/name cancel` does too.
    cancelled_by: tuple[str, ...] = ()
    takes_cancel: bool = False
    place: Place = "open pull requests"
    # Where it may be typed.
    posts: tuple[str, ...] = ("body", "comment", "review", "inline")

    @property
    def forms(self) -> list[str]:
        names = [f"/{name} {self.arguments}".strip() for name in (self.name, *self.aliases)]
        return [*names, *[f"/{self.name} cancel"] * self.takes_cancel, *(f"/{name}" for name in self.cancelled_by)]


_NOT_THE_BODY = ("comment", "review", "inline")
_EVERYWHERE: Place = "pull requests and issues"

COMMANDS = (
    Command("validate-backports", "Check the commits again.", Who.ANYONE, None, posts=_NOT_THE_BODY),
    Command("help", "List the commands, in a fork that has any feature on.", Who.ANYONE, None, posts=_NOT_THE_BODY),
    Command(
        "approve",
        "Approve the files that you own. From a top-level approver, also accept the commits that need it.",
        Who.APPROVER,
        "approve",
        cancelled_by=("remove-approve",),
        takes_cancel=True,
        posts=_NOT_THE_BODY,
    ),
    Command(
        "lgtm",
        "Say that you have reviewed the change as it stands.",
        Who.REVIEWER,
        "approve",
        cancelled_by=("remove-lgtm",),
        takes_cancel=True,
        posts=_NOT_THE_BODY,
    ),
    Command(
        "hold",
        "Keep the gate closed.",
        Who.HOLDER,
        "approve",
        "[reason]",
        cancelled_by=("unhold", "remove-hold"),
        takes_cancel=True,
    ),
    Command("assign", "Assign people, or yourself.", Who.ANYONE, "approve", "[@user ...]", cancelled_by=("unassign",)),
    Command("cc", "Ask people, or yourself, to review.", Who.ANYONE, "approve", "[@user ...]", cancelled_by=("uncc",)),
    Command("ok-to-test", "Let an outsider's tests run.", Who.TRUSTED, "ci", takes_cancel=True, posts=_NOT_THE_BODY),
    Command("retest", "Rerun what failed, and check the commits again.", Who.TESTER, "ci", posts=_NOT_THE_BODY),
    Command("retest-required", "Rerun what failed, bar optional checks.", Who.TESTER, "ci", posts=_NOT_THE_BODY),
    Command(
        "test", "Rerun the named checks, or all; `?` lists them.", Who.TESTER, "ci", "NAME...", posts=_NOT_THE_BODY
    ),
    Command(
        "lifecycle",
        "Mark it `active`, `frozen`, `stale` or `rotten`. What is frozen does not age.",
        Who.ANYONE,
        "lifecycle",
        "STAGE",
        cancelled_by=("remove-lifecycle",),
        place=_EVERYWHERE,
    ),
    Command("close", "Close it.", Who.CLOSER, "lifecycle", place=_EVERYWHERE, posts=_NOT_THE_BODY),
    Command("reopen", "Reopen it.", Who.AUTHOR_OR_TRUSTED, "lifecycle", place=_EVERYWHERE, posts=("comment",)),
    Command("release-note-none", "Say that no release note is needed.", Who.AUTHOR_OR_TRUSTED, "release-note"),
    Command(
        "cherry-pick",
        "Once this has merged, open a copy of it for each branch.",
        Who.TRUSTED,
        "cherry-pick",
        "BRANCH...",
        aliases=("cherrypick",),
        place="pull requests",
        posts=("body", "comment"),
    ),
    Command(
        "pick",
        "Open a backport of upstream's pull request N.",
        Who.TRUSTED,
        "cherry-pick",
        "N [BRANCH]",
        place=_EVERYWHERE,
        posts=("body", "comment"),
    ),
)
_BY_NAME = {name: command for command in COMMANDS for name in (command.name, *command.aliases, *command.cancelled_by)}


@dataclass(frozen=True)
class Order:
    """A command as somebody gave it."""

    command: Command
    cancel: bool
    words: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.command.name


def available(policy: Policy) -> list[Command]:
    return [command for command in COMMANDS if not command.feature or policy.has(command.feature)]


def orders_in(post: Post, *names: str) -> list[Order]:
    """Words that someone else edited grant nothing, but what they hold back stays held back."""
    return [order for order in _written_in(post) if (not names or order.name in names) and _counts(order, post)]


def orders_that_apply(post: Post, thread: Thread, policy: Policy) -> tuple[list[Order], list[Order]]:
    """Those that count, and those that do not because someone else edited the post."""
    places = [_EVERYWHERE, *["pull requests"] * thread.is_pull]
    places += ["open pull requests"] * (thread.is_pull and thread.state == "open")
    enabled = available(policy)
    orders = [order for order in _written_in(post) if order.command in enabled and order.command.place in places]
    return [order for order in orders if _counts(order, post)], [order for order in orders if not _counts(order, post)]


def _counts(order: Order, post: Post) -> bool:
    withholds = order.name in (("approve", "lgtm", "ok-to-test") if order.cancel else ("hold",))
    return withholds or not post.tampered


def _written_in(post: Post) -> list[Order]:
    orders = []
    for call in parse_commands(post.body) if post.author and not post.by_bot else ():
        command = _BY_NAME.get(call.name)
        if command and post.kind in command.posts:
            says_cancel = command.takes_cancel and "".join(call.words[:1]).lower().rstrip(".,!:;") == "cancel"
            orders.append(Order(command, says_cancel or call.name in command.cancelled_by, call.words))
    return orders
