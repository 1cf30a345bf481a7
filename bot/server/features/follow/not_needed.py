"""/not-needed. Like /approve, it takes effect by standing in the thread, so GitHub remembers it."""

from collections.abc import Collection
from fnmatch import fnmatchcase

from bot.base.references import parse_commit_id, parse_pull_reference
from bot.messages.follow.digest import SetAside
from bot.server.commands.declaration import EVERYWHERE, Command, Order, Who, orders_in
from bot.server.commands.result import DONE, CommandResult
from bot.threads.facts import Facts
from bot.threads.markers import has_marker
from bot.threads.model import Post

# The name of the digest's job, which its issue's marker has.
DIGEST = "digest"
NOT_NEEDED = Command(
    "not-needed",
    "On the digest's issue, set upstream's change N aside, for these branches or for all.",
    Who.TRUSTED,
    "follow",
    "N [BRANCH...] [REASON]",
    takes_cancel=True,
    place=EVERYWHERE,
    posts=("comment",),
    withholds="cancelled",
)


def not_needed(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    opening = facts.thread.opening
    if not (opening.mine and has_marker(opening.body, DIGEST)):
        result.refusals.append("`/not-needed` works only on my issue with the digest of upstream's changes.")
    elif not all(_reference(order) for order in orders):
        result.refusals.append(
            "Name upstream's pull request or commit, as in `/not-needed 123 release-1.2 We never use that` "
            "or `/not-needed cancel 123`."
        )


def set_aside(facts: Facts, branches: Collection[str]) -> list[SetAside]:
    """What stands after every command in the thread. `branches` tell a branch's name from the start of a reason."""
    standing: list[SetAside] = []
    for post in facts.thread.posts:
        # It outlasts its writer's time in the project, unless they edit it afterwards.
        is_trusted = post.author in facts.people.trusted or (DONE in post.reactions and not post.edited_at)
        for order in orders_in(post, NOT_NEEDED) if is_trusted else ():
            if not (reference := _reference(order)):
                continue
            if order.cancel:
                standing = [each for each in standing if not each.is_about(reference)]
                continue
            words = list(order.words[1:])
            patterns = []
            while words and any(fnmatchcase(name, words[0].strip("`,:")) for name in branches):
                patterns.append(words.pop(0).strip("`,:"))
            standing.append(SetAside(reference, tuple(patterns), " ".join(words), post.author or ""))
    return standing


def _reference(order: Order) -> str | None:
    """As `pick` takes it."""
    word = "".join(order.words[order.cancel :][:1]).strip("`,:.")
    pull = parse_pull_reference(word)
    return parse_commit_id(word) or (str(pull.number) if pull else None)
