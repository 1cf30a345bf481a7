"""/cherry-pick and /pick. They say which backports to open, and the visit opens them."""

from itertools import dropwhile

from bot.base.errors import BotError
from bot.base.references import parse_commit_id, parse_pull_reference
from bot.commands.declaration import EVERYWHERE, Command, Order, Who, orders_in
from bot.commands.result import Backport, CommandResult
from bot.config.discovery import upstream_named
from bot.features.feature import Feature, Read
from bot.github.permissions import Needs
from bot.messages.text import code, listed
from bot.thread.facts import Facts
from bot.thread.model import Post

CHERRY_PICK = Command(
    "cherry-pick",
    "Once this has merged, open a copy of it for each branch. Cancelling may name branches too.",
    Who.TRUSTED,
    "cherry-pick",
    "BRANCH...",
    aliases=("cherrypick",),
    takes_cancel=True,
    withholds="cancelled",
    place="pull requests",
    posts=("body", "comment"),
    again_after_merge=True,
    may_wait=True,
)
PICK = Command(
    "pick",
    "Open a backport of upstream's pull request N, or of the commit with that id.",
    Who.TRUSTED,
    "cherry-pick",
    "N [BRANCH]",
    place=EVERYWHERE,
    posts=("body", "comment"),
    may_wait=True,
)
_MOST_BRANCHES = 20


def cherry_pick(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    thread = facts.thread
    for order in filter(_cancels, orders):
        which = listed(map(code, _branches(order))) or "any branch"
        result.notes.append(f"Cancelled: I will open no copy for {which}. If one is open already, close it.")
    asking = [order for order in orders if not _cancels(order)]
    if not asking:
        return
    branches = list(dict.fromkeys(branch for order in asking for branch in _branches(order)))
    if thread.state == "closed":
        result.refusals.append("This was closed without merging, so there is nothing to cherry-pick.")
    elif not 0 < len(branches) <= _MOST_BRANCHES:
        result.refusals.append(f"Name from 1 to {_MOST_BRANCHES} branches, as in `/cherry-pick release-1.2`.")
    else:
        if thread.base in branches:
            result.refusals.append(f"{code(thread.base)} is this pull request's own base.")
        wanted = _still_wanted(facts, post, orders)
        result.backports += [Backport(branch) for branch in branches if branch != thread.base and branch in wanted]


def _still_wanted(facts: Facts, post: Post, orders: list[Order]) -> set[str]:
    """The post's branches, less those that it or a later post cancels."""
    posts = sorted((facts.thread.opening, *facts.thread.posts), key=lambda other: other.written_at)
    entitled = facts.people.trusted | facts.people.unknown
    later = [other for other in list(dropwhile(lambda other: other != post, posts))[1:] if other.author in entitled]
    wanted: set[str] = set()
    for order in (*orders, *(order for other in later for order in orders_in(other, CHERRY_PICK) if _cancels(order))):
        named = set(_branches(order))
        wanted = wanted - (named or wanted) if _cancels(order) else wanted | named
    return wanted


def _cancels(order: Order) -> bool:
    """The word may also follow the branches."""
    return order.cancel or len(_branches(order)) < len(order.words)


def _branches(order: Order) -> list[str]:
    return [word.strip(",`") for word in order.words if word.lower().rstrip(".,!:;") != "cancel"]


def pick(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    for order in orders[:_MOST_BRANCHES]:
        if backport := _asked_for(facts, order):
            result.backports.append(backport)
        else:
            result.refusals.append(
                f"Name a pull request of {code(facts.policy.upstream)}, as in `/pick 123` or `/pick 123 release-1.2`. "
                "A commit's id works too."
            )


def _asked_for(facts: Facts, order: Order) -> Backport | None:
    thread, words = facts.thread, [word.strip("`") for word in order.words]
    branch = words[1] if words[1:] else thread.base or thread.default_branch
    if words and (sha := parse_commit_id(words[0])):
        return Backport(branch, upstream_commit=sha)
    reference = parse_pull_reference(words[0]) if words else None
    if not reference:
        return None
    try:
        repository = upstream_named(reference, facts.policy, thread.repository, facts.server_url)
    except BotError:
        return None
    return Backport(branch, reference.number, repository)


FEATURE = Feature(
    "cherry-pick",
    commands={CHERRY_PICK: cherry_pick, PICK: pick},
    needs=Needs({"members": "read", "contents": "write", "issues": "write"}, ("issues",)),
    reads=[Read.DESCRIPTIONS],
)
