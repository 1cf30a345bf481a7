"""/ok-to-test, /retest, /retest-required and /test."""

from collections import defaultdict

from bot.commands.registry import Order, orders_in
from bot.commands.response import BEGUN, Response, overtaken
from bot.messages.text import code, listed
from bot.model import Check, Post, Run
from bot.names import OK_TO_TEST
from bot.plan import Write, label_writes
from bot.review.ci import answers_to, is_optional, saw_this_head, short_name, tests_may_run
from bot.review.facts import Facts

DISPATCH_EVENT = "backport-bot-test"


def ok_to_test(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    allow = not orders[-1].cancel
    later = [p for p in facts.thread.posts if p.written_at > post.written_at and p.author in facts.people.trusted]
    if allow and any(order.cancel for other in later for order in orders_in(other, "ok-to-test")):
        return
    if allow and facts.policy.ci.bind_ok_to_test and not saw_this_head(facts, post):
        response.failures.append("The commits have changed since you wrote that. Say `/ok-to-test` again.")
    elif not overtaken(facts.thread, post, "Labeled", "Unlabeled", subject=OK_TO_TEST):
        response.writes += label_writes(facts.thread, {OK_TO_TEST: allow})


def rerun(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    if post.author not in facts.people.trusted and not tests_may_run(facts):
        response.refusals.append("Tests cannot be rerun until a collaborator or a member has said `/ok-to-test`.")
        return
    chosen = list(dict.fromkeys(check for order in orders for check in _chosen(facts, order, response)))
    by_run: dict[Run, list[Check]] = defaultdict(list)
    for check in chosen:
        if check.run:
            by_run[check.run].append(check)
    for run, checks in by_run.items():
        if _started_since(run, post):
            continue
        if run.state == "held":
            response.notes.append(f"{code(run.name)} is waiting for `/ok-to-test`; a rerun does not release it.")
        elif run.state == "running":
            response.notes.append(f"{code(run.name)} is still running, and GitHub reruns only what has finished.")
        else:
            response.one_off.append(_rerun(run, checks, [check for check in facts.checks if check.run == run]))
    if others := [check for check in chosen if not check.run]:
        _ask_other_ci(facts, post, others, response)


def _chosen(facts: Facts, order: Order, response: Response) -> list[Check]:
    if order.name != "test":
        failed = [check for check in facts.checks if check.state == "failed"]
        return [check for check in failed if order.name == "retest" or not is_optional(facts, check)]
    words = [word.lower().strip(",") for word in order.words]
    if "all" in words:
        return list(facts.checks)
    chosen = [check for check in facts.checks if any(answers_to(check, word) for word in words)]
    if not chosen or "?" in words:
        names = listed(map(code, sorted(set(map(short_name, facts.checks)))), 60)
        known = f"`/test` takes `all`, or any of {names}." if names else "This head has no checks to rerun."
        (response.notes if "?" in words else response.refusals).append(known)
    return chosen


def _started_since(run: Run, post: Post) -> bool:
    """A later attempt has done what was asked. Within the same second, it is ours only if we had begun."""
    if run.state == "held":
        return False
    maybe_ours = run.attempt > 1 and (BEGUN in post.reactions or post.kind != "comment")
    return run.started_at > post.written_at or (run.started_at == post.written_at and maybe_ours)


def _rerun(run: Run, chosen: list[Check], jobs: list[Check]) -> Write:
    """A run can be restarted only once at a time, so take the narrowest way that covers what was asked."""
    path: tuple[object, ...] = ("actions", "runs", run.id, "rerun")
    if all(check.state == "failed" and check.job_id for check in chosen) and (
        len(chosen) > 1 or sum(job.state == "failed" for job in jobs) == 1
    ):
        path = ("actions", "runs", run.id, "rerun-failed-jobs")
    elif len(chosen) == 1 < len(jobs):
        path = ("actions", "jobs", chosen[0].job_id, "rerun")
    return Write(f"rerun {run.name}", "POST", path, None, "Actions")


def _ask_other_ci(facts: Facts, post: Post, checks: list[Check], response: Response) -> None:
    names = listed(code(check.name) for check in checks)
    if BEGUN in post.reactions:
        # A dispatch leaves no trace, and sending it twice would run the tests twice.
        response.notes.append(f"I was interrupted while asking for {names}. If nothing starts, repeat the command.")
        return
    payload = {
        "pull_request": facts.thread.number,
        "sha": facts.thread.head,
        "checks": [check.name for check in checks],
        "requested_by": post.author,
        "comment_id": post.id,
    }
    body = {"event_type": DISPATCH_EVENT, "client_payload": payload}
    response.one_off.append(Write("ask the other CI for a rerun", "POST", ("dispatches",), body, "Contents"))
    response.notes.append(
        f"GitHub does not let me rerun {names}, which another CI runs. I ask for it with a `repository_dispatch` "
        f"of type `{DISPATCH_EVENT}`, which that CI must listen for."
    )
