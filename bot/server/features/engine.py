"""Asking the features that are on, without knowing any of them."""

from collections.abc import Iterator
from itertools import dropwhile

from bot.messages.text import listed
from bot.project.config.policy import Policy
from bot.server.commands.authorise import refusal
from bot.server.commands.declaration import Order, Who, orders_in, orders_that_apply
from bot.server.commands.pending import PendingPost, find_pending
from bot.server.commands.result import DONE, REFUSED, CommandResult, Handler, Unmet, overtaken
from bot.server.features.feature import Decision, Feature, Read
from bot.server.features.refusals import outdated_refusals
from bot.server.features.registry import commands_of, enabled, reads_of
from bot.threads.backports import Request
from bot.threads.facts import Facts
from bot.threads.model import Post, Thread
from bot.threads.record import GRACE_SECONDS
from bot.threads.scope import is_passed_over


def decide(facts: Facts) -> Decision:
    decision = Decision(commands_outstanding=bool(pending_posts(facts)), unmet=_unmet(facts))
    if facts.people.unknown:
        decision.plan.unfinished = f"could not look up the permissions of {', '.join(sorted(facts.people.unknown))}"
    if facts.report and facts.conflicts is None and Read.CONFLICTS in reads_of(facts.policy):
        decision.plan.unfinished = "could not find out whether it conflicts with its base"
    for feature in enabled(facts.policy):
        if feature.decide and (facts.report or feature.on_any_thread):
            feature.decide(facts, decision)
    decision.plan.comments |= dict.fromkeys(outdated_refusals(facts, respond))
    return decision


def pending_posts(facts: Facts) -> list[PendingPost]:
    return list(iter_pending_posts(facts))


def iter_pending_posts(facts: Facts) -> Iterator[PendingPost]:
    """The posts with commands to carry out, oldest first. Each is parsed only when it is reached."""
    commands = commands_of(facts.policy)
    if is_passed_over(facts.thread, facts.policy):
        commands = [command for command in commands if command.place != "open pull requests"]
    if facts.policy.features:
        return find_pending(facts, commands)
    # A fork that only validates gets few replies, and none to what was said long before the bot came.
    found = find_pending(facts, [command for command in commands if command.always_answered])
    return (pending for pending in found if pending.post.written_at >= facts.now - GRACE_SECONDS)


def _unmet(facts: Facts) -> Unmet:
    """Worked out from the thread by asking the handlers again, so that it holds at every later visit too."""
    thread = facts.thread
    unmet = Unmet()

    def may_have_failed(post: Post) -> bool:
        return REFUSED in post.reactions or (post.id in facts.record.handled and DONE not in post.reactions)

    def happened(post: Post, kind: str, subject: str = "") -> bool:
        event = thread.last_event(kind, subject=subject)
        return event is not None and event.at >= post.written_at

    posts = sorted((thread.opening, *thread.posts), key=lambda post: post.written_at) if facts.report else []
    for post in dropwhile(lambda post: not may_have_failed(post), posts):
        orders, _ = orders_that_apply(post, thread, commands_of(facts.policy))
        result = respond(facts, PendingPost(post, orders, []))
        for label, wanted in result.labels.items():
            unmet.labels.pop(label, None)
            done = happened(post, "Labeled" if wanted else "Unlabeled", label)
            if (
                may_have_failed(post)
                and not done
                and not overtaken(thread, post, "Labeled", "Unlabeled", subject=label)
            ):
                unmet.labels[label] = wanted
        if result.state:
            unmet.closing = result.state == "closed" and may_have_failed(post) and not happened(post, "Closed")
    return unmet


def respond(facts: Facts, pending: PendingPost) -> CommandResult:
    result = CommandResult()
    if pending.void:
        void = listed(dict.fromkeys(f"`/{order.name}`" for order in pending.void))
        result.refusals.append(
            f"Someone else has edited what you wrote, so {void} there does not count. Say it again."
            if pending.post.tampered
            else f"{void} is indented below a sentence, and may be part of it. If you meant it, say it on its own."
        )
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


def backport_requests(facts: Facts) -> list[Request]:
    return [request for feature in enabled(facts.policy) for request in feature.requests(facts)]


def people_who_matter(thread: Thread, policy: Policy) -> set[str]:
    """The people whose permissions a decision depends on."""
    restricted = [command for command in commands_of(policy) if command.who is not Who.ANYONE]
    logins = {post.author for post in (thread.opening, *thread.posts) if orders_in(post, *restricted)}
    logins.update(login for feature in enabled(policy) for login in feature.people(thread, policy))
    return {login for login in logins if login}
