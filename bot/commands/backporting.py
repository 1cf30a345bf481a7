"""/cherry-pick and /pick. `bot.backports` does the work."""

import re

from bot.commands.registry import Order
from bot.commands.response import Backport, Response
from bot.messages.text import code
from bot.model import Post
from bot.review.facts import Facts

_NUMBER = re.compile(r"(?:#|https?://[^/]+/(?P<repository>[^/]+/[^/]+)/pull/)?(?P<number>[0-9]{1,9})/?")
_MOST_BRANCHES = 20


def cherry_pick(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    thread = facts.thread
    branches = list(dict.fromkeys(word.strip(",`") for order in orders for word in order.words))
    if thread.state == "closed":
        response.refusals.append("This was closed without merging, so there is nothing to cherry-pick.")
    elif not 0 < len(branches) <= _MOST_BRANCHES:
        response.refusals.append(f"Name from 1 to {_MOST_BRANCHES} branches, as in `/cherry-pick release-1.2`.")
    else:
        if thread.base in branches:
            response.refusals.append(f"{code(thread.base)} is this pull request's own base.")
        response.backports += [Backport(branch) for branch in branches if branch != thread.base]


def pick(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    for order in orders[:_MOST_BRANCHES]:
        match = _NUMBER.fullmatch(order.words[0]) if order.words else None
        if not match or (match["repository"] or facts.policy.upstream or "").lower() != facts.policy.upstream:
            response.refusals.append(
                f"Name a pull request of {code(facts.policy.upstream)}, as in `/pick 123` or `/pick 123 release-1.2`."
            )
            continue
        branch = order.words[1].strip("`") if order.words[1:] else facts.thread.base or facts.thread.default_branch
        response.backports.append(Backport(branch, int(match["number"])))
