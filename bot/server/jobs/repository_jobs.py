"""Running a feature's job for a whole repository. The feature sees only a `JobContext`."""

import time
from collections.abc import Callable
from functools import cached_property

from bot.base.errors import BotError
from bot.changes import Locator
from bot.git.workbench import Workbench
from bot.github.client import Json
from bot.github.repository import read_repository
from bot.server.features.job import Document, FetchedFork
from bot.server.features.registry import jobs_of
from bot.server.jobs.job import Job, Result
from bot.server.jobs.store import Store
from bot.server.visit.checklist import Ticks, find_issue, keep_checklist
from bot.server.visit.gather import Gatherer
from bot.server.visit.runtime import Runtime
from bot.threads.checklist import Checklist, key_of

_TICKED = "ticked "


def note_ticks(store: Store, job: Job) -> None:
    """Ticks are stored when they are delivered, since the job may give way to a later one."""
    for tick in job.ticks:
        store.set_moment(_TICKED + job.repository, f"{tick} {job.kind}", job.created)


def run_repository_job(runtime: Runtime, store: Store, job: Job) -> Result:
    """Nothing happens if the job's feature has been turned off since it was queued."""
    policy = runtime.config().repositories[job.repository]
    if not (declared := next((each for each in jobs_of(policy) if each.name == job.kind), None)):
        return Result()
    page_url = runtime.page_url(f"{declared.page.path}/{job.repository}") if declared.page else ""
    with Gatherer(runtime, job.repository, policy, job.created, awaited=job.urgent) as gatherer:
        context = _Context(runtime, store, job, gatherer, page_url)
        declared.run(context)
    return Result(writes=tuple(context.writer.made))


class _Context:
    def __init__(self, runtime: Runtime, store: Store, job: Job, gatherer: Gatherer, page_url: str) -> None:
        self._runtime = runtime
        self._store = store
        self._job = job
        self._gatherer = gatherer
        self._document = store.document(job.repository, job.kind)
        self.repository = job.repository
        self.policy = runtime.config().repositories[job.repository]
        self.page_url = page_url
        self.writer = runtime.writer(job.repository)

    def update_document(self, work: Callable[[FetchedFork, Document], Document]) -> Document:
        try:
            self._runtime.require_mirror(self.repository, self.policy)
            sources = self._gatherer.sources
            fields = sources.mirror.repairing(lambda: self._with_fork(work), sources.close)
        except BotError as error:
            # What was found earlier stays on the page, under a warning.
            self._keep({"problem": str(error)})
            raise
        self._keep(fields | {"problem": None, "seen": time.time()})
        return self._document

    def keep_issue(self, checklist: Checklist) -> None:
        if not self._described.get("has_issues", True):
            return
        job = self._job
        noted = self._noted_ticks(checklist)
        logins = {key: login for key, login, *_ in map(str.split, (*noted, *job.ticks))}
        issue = find_issue(self._gatherer, self.repository, job.kind, self._document.get("issue"))
        number = keep_checklist(self._gatherer, self.writer, job.kind, issue, checklist, Ticks(logins, job.is_patient))
        for tick, at in noted.items():
            self._store.clear_moment(_TICKED + self.repository, tick, up_to=at)
        if number != self._document.get("issue"):
            self._keep({"issue": number})

    def _noted_ticks(self, checklist: Checklist) -> dict[str, float]:
        """Each is a box's key, a login and a job's name. Release f37210f stored no name."""
        keys = set(map(key_of, checklist.offered))
        noted = self._store.moments(_TICKED + self.repository)
        return {
            tick: at for tick, at in noted.items() if tick.split()[0] in keys or tick.split()[2:] == [self._job.kind]
        }

    def _with_fork(self, work: Callable[[FetchedFork, Document], Document]) -> Document:
        default_branch = self._described["default_branch"]
        sources = self._gatherer.sources
        upstream = sources.upstream()
        upstream.open()
        sources.mirror.fetch_branches(sources.fork_remote, sources.since)
        with Workbench(sources.mirror.git) as bench:
            locator = Locator(bench, upstream, self.policy)
            return work(
                FetchedFork(locator, sources.fork_branches(), default_branch, sources.cache_dir), self._document
            )

    def _keep(self, fields: Document) -> None:
        self._document |= fields
        self._store.keep_document(self.repository, self._job.kind, self._document)

    @cached_property
    def _described(self) -> Json:
        return read_repository(self._gatherer.client, self.repository)
