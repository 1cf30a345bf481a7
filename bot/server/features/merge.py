"""Merging the exact head that was evaluated, or handing it to GitHub's merge queue."""

from bot.messages.render import render
from bot.server.commands.declaration import orders_in
from bot.server.features.approve.signoffs import LOOKS_GOOD
from bot.server.features.ci.checks import is_optional
from bot.server.features.ci.reruns import RETEST
from bot.server.features.feature import BaseInterest, Decision, Feature, Read
from bot.threads.facts import Facts
from bot.threads.intents import Dequeue, Enqueue, Merge
from bot.threads.markers import with_marker
from bot.threads.needs import CHECK_EVENTS, Needs


def decide(facts: Facts, decision: Decision) -> None:
    thread = facts.thread
    plan = decision.plan
    gate_open = not decision.blockers
    plan.follows_checks |= gate_open
    ejected = _was_ejected(facts)
    plan.comments["ejected"] = with_marker(render("ejected", author=facts.author), "ejected") if ejected else None
    if thread.in_merge_queue:
        if not gate_open:
            plan.withdrawals.append(Dequeue())
        return
    decision.blockers += _waiting_for(facts)
    if ejected:
        decision.blockers.append("was removed from the merge queue")
    # Copies of upstream's commits would cut the fork off from upstream's history.
    keeps_commits = bool(facts.report and any(each.evidence.in_upstream for each in facts.report.judgements))
    if keeps_commits and thread.queue_rewrites:
        decision.blockers.append("must be merged by hand, since the merge queue would rewrite upstream's commits")
    if not decision.blockers and not plan.unfinished:
        method = "merge" if keeps_commits else facts.policy.merge.method
        is_lowest = thread.base == thread.default_branch or facts.policy.is_release(thread.base)
        plan.actions.append(Enqueue() if thread.has_merge_queue else Merge(method, facts.paths, is_lowest))


def _waiting_for(facts: Facts) -> list[str]:
    required = [check for check in facts.checks if check.state == "held" or not is_optional(facts, check)]
    waiting = [f"{check.name} is {check.state}" for check in required if check.state in ("held", "running")]
    waiting += [f"{check.name} failed" for check in required if check.state == "failed"]
    if not waiting and not facts.policy.merge.allow_no_checks and all(check.state != "passed" for check in required):
        waiting.append("no check has passed")
    if facts.conflicts != ():
        waiting.append("conflicts with its base")
    return waiting


def _was_ejected(facts: Facts) -> bool:
    """Queueing again what failed in the queue, or what a person took out, would go round for ever."""
    thread = facts.thread
    removal = thread.last_event("RemovedFromMergeQueue")
    if not removal or removal.mine or thread.in_merge_queue:
        return False
    seen = facts.record.before(removal.at + 1)
    asked_again = any(
        post.at >= removal.at and post.author in facts.people.trusted and orders_in(post, LOOKS_GOOD, RETEST)
        for post in thread.posts
    )
    return not asked_again and (not seen or seen.change.head == thread.head)


FEATURE = Feature(
    "merge",
    decide,
    needs=Needs({"contents": "write", "actions": "read", "checks": "read"}, CHECK_EVENTS),
    reads=[Read.CHECKS, Read.CONFLICTS, Read.MERGE_QUEUE],
    base=BaseInterest(conflicts=True),
)
