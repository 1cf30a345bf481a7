"""The job that keeps a fork's page of advisories current, and its issue."""

import hashlib
import time
from typing import Any

from bot import __version__
from bot.base.errors import BotError
from bot.changes import Locator
from bot.git.workbench import Workbench
from bot.github.apply import Writer
from bot.github.repository import read_repository
from bot.github.sources import Sources
from bot.messages.branches.advisories import as_data
from bot.messages.presence import options_for
from bot.project.branches import Branch
from bot.project.config.policy import Policy
from bot.project.order import age_key
from bot.server.jobs.job import Job
from bot.server.jobs.store import Store
from bot.server.visit.dashboard import KnownIssue, keep_dashboard
from bot.server.visit.runtime import Runtime
from bot.tasks.advisories.assessor import Assessor, upstreams_commits_under
from bot.tasks.validate.advisories import read_catalogue

PAGE = "advisories"
_TICKED, _PATIENT_ATTEMPTS = "ticked ", 3


def note_ticks(store: Store, job: Job) -> None:
    """When they are delivered: the job may give way to a later one."""
    for tick in job.ticks:
        store.set_moment(_TICKED + job.repository, tick, job.created)


def update_advisories(runtime: Runtime, store: Store, job: Job, writer: Writer) -> None:
    name, policy = job.repository, runtime.config().repositories[job.repository]
    page = store.document(name, PAGE)
    try:
        runtime.require_mirror(name, policy)
        repository = read_repository(runtime.github.client(name), name)
        with runtime.sources(name, policy, job.created) as sources:
            assessed = sources.mirror.repairing(
                lambda: _assess(sources, policy, repository["default_branch"], page), sources.close
            )
    except BotError as error:
        # What was found earlier stays on the page, under a warning.
        store.keep_document(name, PAGE, page | {"problem": str(error)})
        raise
    page |= assessed | {"problem": None, "seen": time.time()}
    store.keep_document(name, PAGE, page)
    if policy.advisories.issue and repository.get("has_issues", True):
        noted = store.moments(_TICKED + name)
        ticks = {key: login for key, _, login in (tick.partition(" ") for tick in (*noted, *job.ticks))}
        known = KnownIssue(page.get("issue"), ticks, job.failures < _PATIENT_ATTEMPTS)
        number = keep_dashboard(runtime, writer, name, policy, page["data"], known)
        for tick, at in noted.items():
            store.clear_moment(_TICKED + name, tick, up_to=at)
        if number != page.get("issue"):
            store.keep_document(name, PAGE, page | {"issue": number})


def _assess(sources: Sources, policy: Policy, default_branch: str, before: dict[str, Any]) -> dict[str, Any]:
    """Nothing, if all that the last assessment rests on is as it was."""
    upstream, mirror = sources.upstream(), sources.mirror
    upstream.open()
    mirror.fetch_branches(sources.fork_remote, sources.since)
    tips = {ref[6:]: sha for ref, sha in mirror.refs(sources.fork_remote).items() if ref.startswith("heads/")}
    names = sorted((name for name in tips if policy.is_release(name) or name == default_branch), key=age_key)
    with Workbench(mirror.git) as bench:
        locator = Locator(bench, upstream, policy)
        bases = upstreams_commits_under(locator, [tips[name] for name in names]).values()
        catalogue = read_catalogue(upstream, policy, sources.cache_dir, bases)
        facts = (__version__, policy.model_dump_json(), catalogue.advisories, sorted(upstream.refs().items()))
        basis = hashlib.sha256(ascii((facts, [(name, tips[name]) for name in names])).encode()).hexdigest()
        if basis == before.get("basis"):
            return {"data": before["data"] | {"as_of": catalogue.as_of}}
        found = Assessor(locator, catalogue).assess([(Branch(name, tips[name]), name) for name in names])
    return {"basis": basis, "data": as_data(found, options_for(policy))}
