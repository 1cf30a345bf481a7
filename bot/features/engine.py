"""Asking the features that are on, without knowing any of them."""

from bot.commands.authorise import refusal
from bot.commands.declaration import Order, Who, orders_in
from bot.commands.pending import PendingPost, find_pending
from bot.commands.result import CommandResult, Handler
from bot.config.policy import Policy
from bot.features.feature import Decision, Feature, Read
from bot.features.registry import commands_of, enabled, reads_of
from bot.messages.text import listed
from bot.thread.facts import Facts
from bot.thread.model import Post, Thread


def decide(facts: Facts) -> Decision:
    decision = Decision(commands_outstanding=bool(pending_posts(facts)))
    if facts.people.unknown:
        decision.plan.unfinished = f"could not look up the permissions of {', '.join(sorted(facts.people.unknown))}"
    if facts.report and facts.conflicts is None and Read.CONFLICTS in reads_of(facts.policy):
        decision.plan.unfinished = "could not find out whether it conflicts with its base"
    for feature in enabled(facts.policy):
        if feature.decide and (facts.report or feature.on_any_thread):
            feature.decide(facts, decision)
    return decision


def pending_posts(facts: Facts) -> list[PendingPost]:
    """A fork that only validates gets no reaction and no reply."""
    return find_pending(facts, commands_of(facts.policy)) if facts.policy.features else []


def respond(facts: Facts, pending: PendingPost) -> CommandResult:
    result = CommandResult()
    if pending.void:
        void = listed(dict.fromkeys(f"`/{order.name}`" for order in pending.void))
        result.refusals.append(f"Someone else has edited what you wrote, so {void} there does not count. Say it again.")
    for feature in enabled(facts.policy):
        handle(feature, facts, pending.post, pending.orders, result)
    return result


def handle(feature: Feature, facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    """The only way to a handler, so that no order gets there unauthorised."""
    allowed: dict[Handler, list[Order]] = {handler: [] for handler in feature.commands.values()}
    for order in orders:
        if order.command not in feature.commands:
            continue
        if reason := refusal(facts, post, order, feature.rules):
            result.refusals.append(reason)
        else:
            allowed[feature.commands[order.command]].append(order)
    for handler, own in allowed.items():
        if own:
            handler(facts, post, own, result)


def people_who_matter(thread: Thread, policy: Policy) -> set[str]:
    """Those whose permissions a decision depends on."""
    restricted = [command for command in commands_of(policy) if command.who is not Who.ANYONE]
    logins = {post.author for post in (thread.opening, *thread.posts) if orders_in(post, *restricted)}
    logins.update(login for feature in enabled(policy) for login in feature.people(thread, policy))
    return {login for login in logins if login}
