"""/assign and /cc."""

import re

from bot.messages.text import code, listed
from bot.server.commands.declaration import Command, Order, Who
from bot.server.commands.result import CommandResult, overtaken
from bot.server.features.feature import Feature
from bot.threads.facts import Facts
from bot.threads.intents import MOST_ASSIGNEES, AskForReview, Assign
from bot.threads.model import Post

ASSIGN = Command(
    "assign", "Assign people, or yourself.", Who.ANYONE, "approve", "[@user ...]", cancelled_by=("unassign",)
)
CC = Command("cc", "Ask people, or yourself, to review.", Who.ANYONE, "approve", "[@user ...]", cancelled_by=("uncc",))
_LOGIN = re.compile(r"@?([A-Za-z0-9][\w-]{0,38})[.,;:!]?", re.ASCII)


def assign(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    thread = facts.thread
    for login, wanted in _people(post, orders, result).items():
        if (login in thread.assignees) != wanted and not overtaken(
            thread, post, "Assigned", "Unassigned", subject=login
        ):
            result.intents.append(Assign((login,), add=wanted))


def cc(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    thread = facts.thread
    for login, wanted in _people(post, orders, result).items():
        has_answered = any(p.kind == "review" and p.author == login and p.at > post.at for p in thread.posts)
        if wanted and login == thread.author:
            result.refusals.append("An author cannot review their own pull request.")
        elif (login in thread.reviewers) != wanted and not has_answered:
            result.intents.append(AskForReview((login,), add=wanted))


def _people(post: Post, orders: list[Order], result: CommandResult) -> dict[str, bool]:
    """Names have an @, so that other words may follow. One word alone is a name too."""
    wanted = {}
    for order in orders:
        words = " ".join(order.words).replace(",", " ").split()
        names = [word for word in words if word.startswith("@")] or (words if len(words) == 1 else [])
        logins = {name: match[1].lower() if (match := _LOGIN.fullmatch(name)) else None for name in names}
        if odd := [name for name, login in logins.items() if not login]:
            result.refusals.append(f"{listed(map(code, odd))} is not a person's login.")
        if len(words) > 1 and not names:
            result.refusals.append(f"Put an @ before each name, or use `/{order.name}` alone for yourself.")
        for login in logins.values() if words else [post.author]:
            if login:
                wanted[login] = not order.cancel
    return dict(list(wanted.items())[:MOST_ASSIGNEES])


FEATURE = Feature("approve", commands={ASSIGN: assign, CC: cc})
