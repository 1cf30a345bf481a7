"""Whose tests may run, and the table of those that failed."""

import hashlib
import re
from fnmatch import fnmatchcase

from bot.commands.registry import orders_in
from bot.messages.render import render
from bot.model import Check, Post, Run
from bot.names import NEEDS_OK_TO_TEST, OK_TO_TEST
from bot.plan import Plan, Write, marker_data, own_comment, with_marker
from bot.review.facts import Facts

_MOST_ROWS = 40


def short_name(check: Check) -> str:
    """What to type after /test: `unit` for `ci/prow/unit`."""
    return _slug(check.name if check.run else check.name.rstrip("/").rpartition("/")[2]) or "all"


def answers_to(check: Check, word: str) -> bool:
    return word in (short_name(check), check.name.lower(), *([_slug(check.run.name)] if check.run else []))


def is_optional(facts: Facts, check: Check) -> bool:
    names = (check.name, short_name(check), *([check.run.name] if check.run else []))
    return any(fnmatchcase(name, pattern) for name in names for pattern in facts.policy.ci.optional)


def saw_this_head(facts: Facts, post: Post) -> bool:
    seen = facts.record.seen_by(post)
    return seen is not None and seen.head == facts.thread.head


def tests_may_run(facts: Facts) -> bool:
    return facts.thread.author in facts.people.trusted or _has_ok_to_test(facts)


def decide(facts: Facts, plan: Plan) -> None:
    thread = facts.thread
    plan.comments["failures"] = _failure_table(facts)
    if thread.author in facts.people.unknown:
        return
    allowed = tests_may_run(facts)
    plan.labels[NEEDS_OK_TO_TEST] = not allowed
    if not allowed:
        plan.labels[OK_TO_TEST] = False
    if not allowed or own_comment(thread, "greeting"):
        text = render("greeting", author=thread.author, allowed=allowed, bound=facts.policy.ci.bind_ok_to_test)
        plan.comments["greeting"] = with_marker(text, "greeting")
    if allowed:
        held = dict.fromkeys(check.run for check in facts.checks if check.run and check.run.state == "held")
        plan.actions += [_release(run, by_rerun_too=_has_ok_to_test(facts)) for run in held]


def _has_ok_to_test(facts: Facts) -> bool:
    thread = facts.thread
    if OK_TO_TEST not in thread.labels or not facts.policy.ci.bind_ok_to_test:
        return OK_TO_TEST in thread.labels
    by_hand = [e.at for e in thread.events if (e.kind, e.subject) == ("Labeled", OK_TO_TEST) and not e.mine]
    if any((sighting := facts.record.before(at)) and sighting.change.head == thread.head for at in by_hand):
        return True
    return any(
        post.author in facts.people.trusted and not order.cancel and saw_this_head(facts, post)
        for post in thread.posts
        for order in orders_in(post, "ok-to-test")
    )


def _release(run: Run, by_rerun_too: bool) -> Write:
    # Approving is refused for a branch of the repository itself, and missing from older Enterprise servers.
    description, path = f"release {run.name}", ("actions", "runs", run.id)
    rerun = Write(description, "POST", (*path, "rerun"), None, "Actions") if by_rerun_too else None
    return Write(description, "POST", (*path, "approve"), None, "Actions", fallback=rerun)


def _failure_table(facts: Facts) -> str | None:
    """A pending status does not say that it failed before, so the marker remembers what the table listed."""
    earlier = own_comment(facts.thread, "failures")
    listed = marker_data(earlier).split() if earlier else []

    def key(check: Check) -> str:
        name = check.run.name if check.run else check.name
        return hashlib.sha256(f"{facts.thread.head} {name!a}".encode()).hexdigest()[:10]

    def is_rerun(check: Check) -> bool:
        return check.state == "running" and key(check) in listed and (not check.run or check.run.attempt > 1)

    rows = sorted((c for c in facts.checks if c.state == "failed" or is_rerun(c)), key=lambda c: (c.name, c.url))
    if not rows:
        return None
    shown = [(check, short_name(check), is_optional(facts, check)) for check in rows[:_MOST_ROWS]]
    text = render("failures", author=facts.author, head=facts.thread.head, rows=shown, more=len(rows) - len(shown))
    return with_marker(text, "failures", " ".join(sorted({key(check) for check in rows})[:400]))


def _slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name.lower()).strip("-")[:100]
