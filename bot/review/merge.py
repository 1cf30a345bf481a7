"""Merging the exact head that was evaluated, or handing it to GitHub's merge queue."""

from bot.commands.registry import orders_in
from bot.messages.render import render
from bot.plan import Plan, Write, mutation, with_marker
from bot.review.ci import is_optional
from bot.review.facts import Facts


def decide(facts: Facts, plan: Plan, *, gate_open: bool) -> list[str]:
    """Returns what merging waits for besides the gate."""
    thread, node = facts.thread, facts.thread.opening.node_id
    waiting = _waiting_for(facts)
    ejected = _was_ejected(facts)
    plan.comments["ejected"] = with_marker(render("ejected", author=facts.author), "ejected") if ejected else None
    if thread.in_merge_queue:
        if not gate_open:
            plan.withdrawals.append(
                mutation("take it out of the merge queue", "dequeuePullRequest", {"id": node}, "Contents")
            )
        return []
    if gate_open and not waiting and not ejected and not plan.unfinished:
        if thread.has_merge_queue:
            given = {"pullRequestId": node, "expectedHeadOid": thread.head}
            plan.actions.append(mutation("add it to the merge queue", "enqueuePullRequest", given, "Contents"))
        else:
            body = {"sha": thread.head, "merge_method": facts.policy.merge.method}
            plan.actions.append(Write("merge it", "PUT", ("pulls", thread.number, "merge"), body, "Contents"))
    return [*waiting, *["was removed from the merge queue"] * ejected]


def _waiting_for(facts: Facts) -> list[str]:
    required = [check for check in facts.checks if check.state == "held" or not is_optional(facts, check)]
    waiting = [f"{check.name} is {check.state}" for check in required if check.state in ("held", "running")]
    waiting += [f"{check.name} failed" for check in required if check.state == "failed"]
    if not waiting and not facts.policy.merge.allow_no_checks and all(check.state != "passed" for check in required):
        waiting.append("no check has passed")
    return [*waiting, *["conflicts with its base"] * (facts.conflicts != ())]


def _was_ejected(facts: Facts) -> bool:
    """Queueing again what failed in the queue, or what a person took out, would go round for ever."""
    thread = facts.thread
    removal = thread.last_event("RemovedFromMergeQueue")
    if not removal or removal.mine or thread.in_merge_queue:
        return False
    seen = facts.record.before(removal.at + 1)
    asked_again = any(
        post.at >= removal.at and post.author in facts.people.trusted and orders_in(post, "lgtm", "retest")
        for post in thread.posts
    )
    return not asked_again and (not seen or seen.change.head == thread.head)
