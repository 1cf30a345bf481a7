"""CI: whose tests may run, which failed, and running them again."""

from bot.base.names import NEEDS_OK_TO_TEST, OK_TO_TEST
from bot.messages.render import render
from bot.server.commands.declaration import NOT_THE_BODY, Command, Order, Who, orders_in
from bot.server.commands.result import CommandResult, overtaken
from bot.server.features.ci.checks import failure_table
from bot.server.features.ci.reruns import RETEST, RETEST_REQUIRED, TEST, rerun
from bot.server.features.feature import Decision, Feature, Read
from bot.threads.facts import Facts, authors
from bot.threads.intents import ReleaseRun
from bot.threads.markers import own_comment, with_marker
from bot.threads.model import Post
from bot.threads.needs import CHECK_EVENTS, Needs

ALLOW_TESTS = Command(
    "ok-to-test",
    "Let an outsider's tests run.",
    Who.TRUSTED,
    "ci",
    takes_cancel=True,
    posts=NOT_THE_BODY,
    withholds="cancelled",
)


def saw_this_head(facts: Facts, post: Post) -> bool:
    seen = facts.record.seen_by(post)
    return seen is not None and seen.head == facts.thread.head


def tests_may_run(facts: Facts) -> bool:
    return facts.thread.author in facts.people.trusted or _has_ok_to_test(facts)


def decide(facts: Facts, decision: Decision) -> None:
    thread = facts.thread
    plan = decision.plan
    plan.comments["failures"] = failure_table(facts)
    plan.follows_checks |= bool(plan.comments["failures"])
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
        plan.actions += [ReleaseRun(run, by_rerun_too=_has_ok_to_test(facts)) for run in held]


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
        for order in orders_in(post, ALLOW_TESTS)
    )


def ok_to_test(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    allow = not orders[-1].cancel
    later = [p for p in facts.thread.posts if p.written_at > post.written_at and p.author in facts.people.trusted]
    if allow and any(order.cancel for other in later for order in orders_in(other, ALLOW_TESTS)):
        return
    if allow and facts.policy.ci.bind_ok_to_test and not saw_this_head(facts, post):
        result.failures.append("The commits have changed since you wrote that. Say `/ok-to-test` again.")
    elif not overtaken(facts.thread, post, "Labeled", "Unlabeled", subject=OK_TO_TEST):
        result.set_labels(facts.thread, {OK_TO_TEST: allow})


def _testers_only(facts: Facts, post: Post, order: Order) -> str | None:
    if post.author in facts.people.trusted or tests_may_run(facts):
        return None
    return "Tests cannot be rerun until a collaborator or a member has said `/ok-to-test`."


FEATURE = Feature(
    "ci",
    decide,
    commands={ALLOW_TESTS: ok_to_test, RETEST: rerun, RETEST_REQUIRED: rerun, TEST: rerun},
    rules={Who.TESTER: _testers_only},
    needs=Needs({"members": "read", "actions": "write", "checks": "read"}, (*CHECK_EVENTS, "pull_request_review")),
    reads=[Read.CHECKS],
    people=lambda thread, _: authors(thread),
    sign_offs=lambda thread: [post for post in thread.posts if orders_in(post, ALLOW_TESTS)],
)
