"""The commands that do the server's work once, without a server."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from bot.base.errors import BotError, Paused
from bot.base.logs import redact
from bot.cli.options import config_option, dry_run_option, start
from bot.github.auth import GitHub
from bot.messages.render import render
from bot.messages.text import printable
from bot.project.config.environment import OWN_ACCOUNT
from bot.project.config.file import load_config
from bot.project.config.policy import Config
from bot.server.jobs.direct import cache_store, run_directly
from bot.server.jobs.events import jobs_for
from bot.server.jobs.job import Job
from bot.server.visit.runtime import Runtime


@click.command()
@config_option(required=True)
@dry_run_option
def handle(config: Path, dry_run: bool) -> None:
    """Act on one event without a server.

    Reads GITHUB_EVENT_NAME and GITHUB_EVENT_PATH. A schedule or a manual run sweeps. Exits 0 whatever the verdict,
    and 2 if the work could not be done.
    """
    _run(config, dry_run, _jobs_for_event)


@click.command()
@config_option(required=True)
@dry_run_option
def sweep(config: Path, dry_run: bool) -> None:
    """Look at every open pull request, without a server."""
    _run(config, dry_run, _sweeps)


@click.command()
@config_option(required=True)
@dry_run_option
def follow(config: Path, dry_run: bool) -> None:
    """Keep each followed branch's pull request current, and the digest's issue, without a server.

    It alone runs the policy's `regenerate`, without the bot's credentials. Exits 1 if a person is needed, and 2 if
    the work could not be done.
    """
    _run(config, dry_run, _following, is_following=True)


def _following(config: Config) -> list[Job]:
    now = time.time()
    policies = {name: policy for name, policy in config.repositories.items() if policy.has("follow")}
    if not any(policy.follow.branches or policy.follow.issue for policy in policies.values()):
        raise BotError("nothing is followed; add `follow` to `features`, and name a branch under `follow.branches`")
    kinds = {name: ["follow", "digest"] if policy.follow.issue else ["follow"] for name, policy in policies.items()}
    return [Job(kind=kind, repository=name, created=now) for name in policies for kind in kinds[name]]


def _sweeps(config: Config) -> list[Job]:
    now = time.time()
    return [Job(kind="sweep", repository=repository, created=now) for repository in config.repositories]


def _jobs_for_event(config: Config) -> list[Job]:
    event = os.environ.get("GITHUB_EVENT_NAME")
    path = os.environ.get("GITHUB_EVENT_PATH")
    if event in ("schedule", "workflow_dispatch"):
        return _sweeps(config)
    if not event or not path:
        raise BotError("set GITHUB_EVENT_NAME and GITHUB_EVENT_PATH, as GitHub Actions does")
    try:
        payload = json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise BotError(f"GITHUB_EVENT_PATH: cannot read {path} as JSON: {error}") from None
    return jobs_for(event, payload, config, me=None, delivery=event, alone=True)


def _may_cache(runtime: Runtime, config: Config) -> bool:
    """Whether all who can read this repository's caches in GitHub Actions can read what the mirrors hold."""
    here = os.environ.get("GITHUB_REPOSITORY", "").lower()
    mirrored = [(name, fork) for fork, policy in config.repositories.items() for name in (fork, *policy.upstreams)]
    with suppress(Paused):
        return all(name == here or runtime.is_public(name, fork) for name, fork in mirrored)
    return False


def _run(path: Path, dry_run: bool, choose: Callable[[Config], list[Job]], *, is_following: bool = False) -> None:
    settings = start()
    config = load_config(path)
    settings.require_credentials()
    if settings.acts_as_a_person:
        click.echo(f"note: {OWN_ACCOUNT}", err=True)
    jobs = choose(config)
    with cache_store(settings.cache_dir / ("dry-run.sqlite" if dry_run else "threads.sqlite")) as store:
        runtime = Runtime(GitHub(settings), lambda: config, dry_run, shares_account=True, may_run_commands=is_following)
        finished = run_directly(runtime, store, jobs)
    rows = [done for done in finished if done.job.number or done.problem or done.writes or done.remarks]
    for done in rows:
        statuses = "; ".join(f"{name}: {state}" for name, state, _ in done.statuses)
        lines = [f"{done.job.repository}, branch {remark.text}" for remark in done.remarks]
        for line in lines or [f"{done.job.key}: {statuses or ('failed' if done.problem else 'done')}"]:
            click.echo(redact(printable(line, 1000)))
        if done.problem:
            click.echo(f"error: {done.job.key}: {redact(printable(done.problem, 1000))}", err=True)
    if not rows:
        click.echo("Nothing to do.")
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(redact(render("job_summary", rows=rows, dry_run=dry_run)) + "\n")
    if (output := os.environ.get("GITHUB_OUTPUT")) and _may_cache(runtime, config):
        with Path(output).open("a", encoding="utf-8") as file:
            file.write("may-cache=true\n")
    needs_a_person = is_following and any(remark.needs_a_person for done in rows for remark in done.remarks)
    raise SystemExit(2 if any(done.problem for done in rows) else int(needs_a_person))
