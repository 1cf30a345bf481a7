"""/cherry-pick, /pick and labels. They say which backports to open, and the visit opens them."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import dropwhile

from bot.base.errors import BotError
from bot.base.references import is_advisory_name, parse_commit_id, parse_pull_reference
from bot.messages.text import code, listed
from bot.project.config.discovery import upstream_named
from bot.project.config.policy import Policy
from bot.server.commands.declaration import EVERYWHERE, Command, Order, Who, orders_in
from bot.server.commands.result import CommandResult
from bot.server.features.feature import BaseInterest, Feature, Read
from bot.threads.backports import MOST_BRANCHES, Backport, Request
from bot.threads.facts import Facts
from bot.threads.model import Event, Post, Thread
from bot.threads.needs import BACKPORTS

CHERRY_PICK = Command(
    "cherry-pick",
    "Once this has merged, open a copy of it for each branch. Patterns work. Cancelling may name branches too.",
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
    "Open a backport of upstream's pull request N for each branch. A commit's id or an advisory's works too.",
    Who.TRUSTED,
    "cherry-pick",
    "N [BRANCH...]",
    place=EVERYWHERE,
    posts=("body", "comment"),
    may_wait=True,
)
_MOST_PICKS = 20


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
    elif not 0 < len(branches) <= MOST_BRANCHES:
        result.refusals.append(f"Name from 1 to {MOST_BRANCHES} branches, as in `/cherry-pick release-1.2`.")
    else:
        if thread.base in branches:
            result.refusals.append(f"{code(thread.base)} is this pull request's own base.")
        result.backports += _still_wanted(facts, post, orders)


def requests(facts: Facts) -> list[Request]:
    thread = facts.thread
    trusted = facts.people.trusted
    found = []
    for post in _posts(thread) if thread.is_pull else ():
        if post.author and post.author in trusted and (orders := orders_in(post, CHERRY_PICK)):
            found += [Request(each, post.author, post.written_at) for each in _still_wanted(facts, post, orders)]
    for event, branch in _labels(thread, facts.policy):
        later = [post for post in _posts(thread) if post.written_at >= event.at]
        backport = Backport(branch, cancelled=_cancelled(_orders_of(facts, later)))
        actor = event.actor or "ghost"
        is_refused = event.by_bot or event.actor not in trusted
        found.append(Request(backport, actor, event.at, event.subject, is_refused))
    return found


def _labels(thread: Thread, policy: Policy) -> list[tuple[Event, str]]:
    """Each label that asks for a branch, by the event that set it. The bot's own ask for nothing."""
    named = ((label, policy.cherry_pick.branch_in(label)) for label in sorted(thread.labels) if thread.is_pull)
    events = ((thread.last_event("Labeled", subject=label), branch) for label, branch in named if branch)
    return [(event, branch) for event, branch in events if event and not event.mine]


def _still_wanted(facts: Facts, post: Post, orders: list[Order]) -> list[Backport]:
    """The post's branches, less those that it or a later post cancels."""
    later = _orders_of(facts, list(dropwhile(lambda other: other != post, _posts(facts.thread)))[1:])
    asked = (
        Backport(branch, cancelled=_cancelled([*orders[place:], *later]))
        for place, order in enumerate(orders)
        for branch in ([] if _cancels(order) else _branches(order)[:MOST_BRANCHES])
    )
    wanted = (each for each in asked if each.branch != facts.thread.base and not each.is_cancelled(each.branch))
    return list(dict.fromkeys(wanted))


def _posts(thread: Thread) -> list[Post]:
    return sorted((thread.opening, *thread.posts), key=lambda post: post.written_at)


def _orders_of(facts: Facts, posts: list[Post]) -> list[Order]:
    entitled = facts.people.trusted | facts.people.unknown
    return [order for post in posts if post.author in entitled for order in orders_in(post, CHERRY_PICK)]


def _cancelled(orders: list[Order]) -> tuple[str, ...]:
    return tuple(word for order in filter(_cancels, orders) for word in _branches(order) or ["*"])


def _cancels(order: Order) -> bool:
    """The word may also follow the branches."""
    return order.cancel or len(_branches(order)) < len(order.words)


def _branches(order: Order) -> list[str]:
    return _names(word for word in order.words if word.lower().rstrip(".,!:;") != "cancel")


def _names(words: Iterable[str]) -> list[str]:
    """A list may be written with commas."""
    return [name for word in words for part in word.split(",") if (name := part.strip("`"))]


def pick(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    if len(orders) > _MOST_PICKS:
        result.refusals.append(f"One comment can hold at most {_MOST_PICKS} `/pick` commands, so I took none of these.")
        return
    for order in orders:
        branches = _names(order.words[1:]) or [facts.thread.base or facts.thread.default_branch]
        if len(branches) > MOST_BRANCHES:
            result.refusals.append(f"Name at most {MOST_BRANCHES} branches.")
        elif change := _asked_for(facts, order):
            result.backports += [replace(change, branch=branch) for branch in branches]
        else:
            result.refusals.append(
                f"Name a pull request of {code(facts.policy.upstream)}, as in `/pick 123` or `/pick 123 release-1.2`. "
                "A commit's id works too, and so does an advisory's."
            )


def _asked_for(facts: Facts, order: Order) -> Backport | None:
    thread = facts.thread
    words = [word.strip("`") for word in order.words]
    if words and (sha := parse_commit_id(words[0])):
        return Backport("", upstream_commit=sha)
    if words and is_advisory_name(words[0]):
        return Backport("", advisory=words[0])
    reference = parse_pull_reference(words[0]) if words else None
    if not reference:
        return None
    try:
        repository = upstream_named(reference, facts.policy, thread.repository, facts.server_url)
    except BotError:
        return None
    return Backport("", reference.number, repository)


FEATURE = Feature(
    "cherry-pick",
    commands={CHERRY_PICK: cherry_pick, PICK: pick},
    needs=BACKPORTS,
    reads=[Read.DESCRIPTIONS],
    people=lambda thread, policy: (event.actor for event, _ in _labels(thread, policy) if not event.by_bot),
    requests=requests,
    opens_backports=lambda _policy: True,
    base=BaseInterest(),
)
