"""/retest, /retest-required and /test."""

from collections import defaultdict

from bot.messages.text import code, listed
from bot.server.commands.declaration import NOT_THE_BODY, Command, Order, Who
from bot.server.commands.result import BEGUN, CommandResult
from bot.server.features.ci.checks import answers_to, is_optional, short_name
from bot.threads.facts import Facts
from bot.threads.intents import Dispatch, Rerun
from bot.threads.model import Check, Post, WorkflowRun

RETEST = Command(
    "retest", "Rerun what failed, and check the commits again.", Who.TESTER, "ci", posts=NOT_THE_BODY, rechecks=True
)
RETEST_REQUIRED = Command(
    "retest-required", "Rerun what failed, bar optional checks.", Who.TESTER, "ci", posts=NOT_THE_BODY
)
TEST = Command(
    "test", "Rerun the named checks, or all; `?` lists them.", Who.TESTER, "ci", "NAME...", posts=NOT_THE_BODY
)
DISPATCH_EVENT = "backport-bot-test"


def rerun(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    chosen = list(dict.fromkeys(check for order in orders for check in _chosen(facts, order, result)))
    by_run: dict[WorkflowRun, list[Check]] = defaultdict(list)
    for check in chosen:
        if check.run:
            by_run[check.run].append(check)
    for run, checks in by_run.items():
        if _started_since(run, post):
            continue
        if run.state == "held":
            result.notes.append(f"{code(run.name)} is waiting for `/ok-to-test`; a rerun does not release it.")
        elif run.state == "running":
            result.notes.append(f"{code(run.name)} is still running, and GitHub reruns only what has finished.")
        else:
            result.one_off.append(_rerun(run, checks, [check for check in facts.checks if check.run == run]))
    if others := [check for check in chosen if not check.run]:
        _ask_other_ci(facts, post, others, result)


def _chosen(facts: Facts, order: Order, result: CommandResult) -> list[Check]:
    if order.command is not TEST:
        failed = [check for check in facts.checks if check.state == "failed"]
        return [check for check in failed if order.command is RETEST or not is_optional(facts, check)]
    words = [word.lower().strip(",") for word in order.words]
    if "all" in words:
        return list(facts.checks)
    chosen = [check for check in facts.checks if any(answers_to(check, word) for word in words)]
    if not chosen or "?" in words:
        names = listed(map(code, sorted(set(map(short_name, facts.checks)))), 60)
        known = f"`/test` takes `all`, or any of {names}." if names else "This head has no checks to rerun."
        (result.notes if "?" in words else result.refusals).append(known)
    return chosen


def _started_since(run: WorkflowRun, post: Post) -> bool:
    """A later attempt has done what was asked. Within the same second, it is ours only if we had begun."""
    if run.state == "held":
        return False
    maybe_ours = run.attempt > 1 and (BEGUN in post.reactions or post.kind != "comment")
    return run.started_at > post.written_at or (run.started_at == post.written_at and maybe_ours)


def _rerun(run: WorkflowRun, chosen: list[Check], jobs: list[Check]) -> Rerun:
    """A run can be restarted only once at a time, so take the narrowest way that covers what was asked."""
    only_failures = all(check.state == "failed" and check.job_id for check in chosen)
    if only_failures and (len(chosen) > 1 or sum(job.state == "failed" for job in jobs) == 1):
        return Rerun(run, failed_only=True)
    if len(chosen) == 1 < len(jobs) and chosen[0].job_id:
        return Rerun(run, job_id=chosen[0].job_id)
    return Rerun(run)


def _ask_other_ci(facts: Facts, post: Post, checks: list[Check], result: CommandResult) -> None:
    names = listed(code(check.name) for check in checks)
    if BEGUN in post.reactions:
        # A dispatch leaves no trace, and sending it twice would run the tests twice.
        result.notes.append(f"I was interrupted while asking for {names}. If nothing starts, repeat the command.")
        return
    payload = {
        "pull_request": facts.thread.number,
        "sha": facts.thread.head,
        "checks": [check.name for check in checks],
        "requested_by": post.author,
        "comment_id": post.id,
    }
    result.one_off.append(Dispatch(DISPATCH_EVENT, payload))
    result.notes.append(
        f"GitHub does not let me rerun {names}, which another CI runs. I ask for it with a `repository_dispatch` "
        f"of type `{DISPATCH_EVENT}`, which that CI must listen for."
    )
