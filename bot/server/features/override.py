"""/override, which accepts invalid commits too. Like /approve, it takes effect by standing in the thread."""

from bot.base.names import COMMITS_STATUS
from bot.messages.text import code, listed
from bot.server.commands.declaration import NOT_THE_BODY, Command, Order, Who, orders_in
from bot.server.commands.result import CommandResult
from bot.server.features.approve.signoffs import may_approve
from bot.server.features.feature import Decision, Feature
from bot.tasks.validate.model import Verdict
from bot.threads.facts import Facts
from bot.threads.model import Post, Thread

OVERRIDE = Command(
    "override",
    "Accept the commits as they stand, even invalid ones.",
    Who.OVERRIDER,
    None,
    COMMITS_STATUS,
    takes_cancel=True,
    posts=NOT_THE_BODY,
    withholds="cancelled",
    always_answered=True,
    accepts=True,
)


def decide(facts: Facts, decision: Decision) -> None:
    standing: dict[str | None, list[Post]] = {}
    reviews_count = not facts.policy.owners.ignore_review_state
    for post in facts.thread.posts:
        if post.takes_back_sign_offs and reviews_count:
            standing.pop(post.author, None)
        for order in orders_in(post, OVERRIDE):
            if order.cancel:
                standing.pop(post.author, None)
            elif COMMITS_STATUS in _checks(order) and post.review_state != "DISMISSED":
                standing.setdefault(post.author, []).append(post)
    decision.overriders = sorted(
        login for login, posts in standing.items() if login and _may(facts, login) and any(map(facts.covers, posts))
    )


def override(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    assert facts.report
    if orders[-1].cancel:
        return
    named = list(dict.fromkeys(name for order in orders if not order.cancel for name in _checks(order)))
    if not named:
        result.refusals.append(f"Name the check: `/override {COMMITS_STATUS}`.")
    elif COMMITS_STATUS not in named:
        result.refusals.append(
            f"I cannot override {listed(map(code, named))}; only `{COMMITS_STATUS}` is mine to accept."
        )
    elif not facts.covers(post):
        result.failures.append(
            "I had not recorded the present commits when you wrote that. "
            f"If you have reviewed them, say `/override {COMMITS_STATUS}` again."
        )
    else:
        # Other words may be a reason, so only what looks like a check's name is answered.
        known = {*facts.thread.statuses, *(check.name for check in facts.checks)}
        if others := [name for name in named if name != COMMITS_STATUS and ("/" in name or name in known)]:
            result.notes.append(
                f"I cannot override {listed(map(code, others))}; only `{COMMITS_STATUS}` is mine to accept."
            )
        if facts.report.verdict is Verdict.ERROR:
            result.notes.append(
                "An override does not cover commits that could not be checked. It counts once they are."
            )


def _checks(order: Order) -> list[str]:
    return [word.strip("`\"',.:;") for word in order.words]


def _may(facts: Facts, login: str | None) -> bool:
    if not facts.owners:
        return login in facts.people.admins
    paths = {*facts.paths, *facts.invalid_paths, *(path for each in facts.commit_paths.values() for path in each)}
    return login in facts.owners.top_level_approvers(tuple(paths)) and may_approve(facts, login)


def _overriders_only(facts: Facts, post: Post, order: Order) -> str | None:
    # Whoever names only another check is told that nobody can override it here.
    if order.cancel or COMMITS_STATUS not in _checks(order) or _may(facts, post.author):
        return None
    who = "a top-level approver of every changed file" if facts.owners else "an administrator of this repository"
    return f"Only {who} may use `/override`."


def _overriding_posts(thread: Thread) -> list[Post]:
    return [post for post in thread.posts if orders_in(post, OVERRIDE)]


FEATURE = Feature(
    None, decide, commands={OVERRIDE: override}, rules={Who.OVERRIDER: _overriders_only}, sign_offs=_overriding_posts
)
