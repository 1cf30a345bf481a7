"""/label and /remove-label, for the labels that the policy names."""

from bot.base.names import is_kept_by_the_bot, matches_label
from bot.messages.text import code, listed
from bot.server.commands.declaration import EVERYWHERE, Command, Order, Who
from bot.server.commands.result import CommandResult, overtaken
from bot.server.features.feature import Feature
from bot.threads.facts import Facts
from bot.threads.model import Post

LABEL = Command(
    "label",
    "Add or remove a label that the policy names.",
    Who.LABELLER,
    "approve",
    "NAME",
    cancelled_by=("remove-label",),
    place=EVERYWHERE,
    labels=(),
)
_LONGEST_LABEL = 50


def label(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    wanted = {order.label: not order.cancel for order in orders}
    by_hand = {name for name in wanted if overtaken(facts.thread, post, "Labeled", "Unlabeled", subject=name)}
    result.set_labels(facts.thread, {name: is_wanted for name, is_wanted in wanted.items() if name not in by_hand})


def _named_people_only(facts: Facts, post: Post, order: Order) -> str | None:
    policy = facts.policy
    name = order.label
    for_the_gate = (*policy.gate.required_labels, *policy.gate.forbidden_labels)
    rules = [people for pattern, people in policy.labels.items() if matches_label(name, pattern)]
    if is_kept_by_the_bot(name):
        return f"{code(name)} follows from other commands, so `/label` cannot change it. `/help` lists those."
    if not 0 < len(name) <= _LONGEST_LABEL or not (rules or any(matches_label(name, each) for each in for_the_gate)):
        known = listed(map(code, dict.fromkeys([*policy.labels, *for_the_gate])), 20)
        return f"The policy lets `/label` change only {known}." if known else "The policy names no label for `/label`."
    if not rules:  # these people could set it by hand too
        return (
            None if post.author in facts.people.writers else f"Only people with write access may change {code(name)}."
        )
    # Where several patterns match, each of them must allow it.
    if barring := next((people for people in rules if people and post.author not in people), None):
        return f"Only {listed(map(code, barring), 10)} may change {code(name)}."
    return None if post.author in facts.people.trusted else f"Only collaborators and members may change {code(name)}."


FEATURE = Feature("approve", commands={LABEL: label}, rules={Who.LABELLER: _named_people_only})
