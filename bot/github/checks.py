"""Reading the checks of one commit: GitHub Actions, other Apps' check runs, and commit statuses."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from bot.base.errors import Refused
from bot.base.names import COMMITS_STATUS, READY_STATUS
from bot.github.client import Client, Json, expected_shape, route
from bot.github.read import seconds
from bot.threads.model import Check, CheckState, Thread, WorkflowRun

_STATUS_STATES: dict[str, CheckState] = {"success": "passed", "pending": "running"}
# What cannot be read must not count as passed.
_UNREADABLE = Check("possibly a check that the bot's credentials may not read", "running", "")


def read_checks(client: Client, thread: Thread) -> tuple[Check, ...]:
    with ThreadPoolExecutor(1) as pool, expected_shape():
        repository = thread.repository
        reading = pool.submit(_check_runs, client, thread)
        runs = list(client.pages(route(repository, "actions", "runs"), "workflow_runs", head_sha=thread.head))
        check_runs = reading.result() or []
        by_suite: dict[int, list[Json]] = defaultdict(list)
        for check_run in check_runs:
            by_suite[check_run["check_suite"]["id"]].append(check_run)
        # Reopening or relabelling starts a workflow afresh on the same commit. Only its newest run counts.
        newest = {(run["workflow_id"], run["event"]): run for run in sorted(runs, key=lambda run: run["id"])}
        own = client.settings.github_workflow
        others = [run for run in newest.values() if not own or run.get("name") != own]
        checks = [check for run in others for check in _jobs(run, by_suite[run["check_suite_id"]])]
        of_actions = {run["check_suite_id"] for run in runs}
        for check_run in check_runs:
            if check_run["check_suite"]["id"] not in of_actions:
                state = _state(check_run)
                url = check_run.get("details_url") or check_run["html_url"] or ""
                checks.append(Check(check_run["name"], "failed" if state == "held" else state, url))
    if reading.result() is None:
        checks.append(_UNREADABLE)
    statuses = {name: status for name, status in thread.statuses.items() if name not in (COMMITS_STATUS, READY_STATUS)}
    return (*checks, *(Check(name, _STATUS_STATES.get(s.state, "failed"), s.url) for name, s in statuses.items()))


def _check_runs(client: Client, thread: Thread) -> list[Json] | None:
    """None if these credentials may not use the Checks API, as a fine-grained token may not."""
    try:
        return list(client.pages(route(thread.repository, "commits", thread.head, "check-runs"), "check_runs"))
    except Refused as error:
        if error.status != 403:
            raise
        return None


def _jobs(shape: Json, jobs: list[Json]) -> list[Check]:
    started = seconds(shape.get("run_started_at") or shape["created_at"])
    run = WorkflowRun(shape["id"], shape.get("name") or "workflow", _state(shape), shape.get("run_attempt", 1), started)
    latest = {job["name"]: job for job in sorted(jobs, key=lambda job: job["id"])}
    checks = [Check(name, _state(job), job["html_url"] or "", run, job["id"]) for name, job in latest.items()]
    whole = Check(run.name, run.state, shape["html_url"], run)
    if run.state == "held" or not checks:
        return [whole]
    # The jobs can lag behind the run, and a run can fail without any job failing.
    unexplained = run.state in ("running", "failed") and all(check.state != run.state for check in checks)
    if unexplained and run.state == "running":
        checks = [check for check in checks if check.state != "failed"]
    return [*checks, whole] if unexplained else checks


def _state(shape: Json) -> CheckState:
    if "action_required" in (shape["status"], shape["conclusion"]):
        return "held"
    if shape["status"] != "completed":
        return "running"
    states: dict[str, CheckState] = {"success": "passed", "neutral": "skipped", "skipped": "skipped"}
    return states.get(shape["conclusion"], "failed")
