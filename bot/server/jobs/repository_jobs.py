"""Running a feature's job for a whole repository. The feature sees only a `JobContext`."""

import math
import time
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from bot.base.errors import BotError, Unavailable
from bot.changes import Locator
from bot.git.workbench import Workbench
from bot.github.client import Json
from bot.github.publisher import AsTheBot, Publisher, identity_of
from bot.github.repository import read_own_login, read_repository
from bot.github.writes import comment_writes
from bot.messages.text import Markdown
from bot.project.repository import ForkRepository
from bot.server.features.job import Document, FetchedFork
from bot.server.features.registry import jobs_of
from bot.server.jobs.job import Job, Result
from bot.server.jobs.store import Store
from bot.server.visit.checklist import Ticks, find_issue, keep_checklist
from bot.server.visit.gather import Gatherer
from bot.server.visit.runtime import Runtime
from bot.threads.checklist import Checklist, key_of
from bot.threads.facts import Facts
from bot.threads.markers import with_marker
from bot.threads.model import Thread

T = TypeVar("T")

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
        remarks = tuple(declared.run(context) or ())
    failed = [remark for remark in remarks if remark.error]
    return Result(
        unfinished=next((remark.text for remark in failed if isinstance(remark.error, Unavailable)), None),
        refusal=next((remark.text for remark in failed), None),
        writes=tuple(context.writer.made),
        remarks=remarks,
    )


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
        self.may_run_commands = runtime.may_run_commands

    def now(self) -> float:
        return self._runtime.clock()

    def identity(self) -> str:
        login = self._runtime.github.login or read_own_login(self._gatherer.client)
        return identity_of(login, self._runtime.github.settings.server_url)

    def markup(self) -> Markdown:
        withholds = self._gatherer.withholds_upstream(is_private=self._is_private)
        return Markdown(self._runtime.github.settings.server_url, withholds_upstream=withholds)

    def with_fork(self, work: Callable[[FetchedFork], T]) -> T:
        return self._with_fork(work, since=math.inf)

    def issue(self) -> Facts | None:
        return self._gatherer.facts(self._issue) if self._issue else None

    def keep_comment(self, number: int, purpose: str, text: str | None) -> None:
        body = with_marker(text, purpose) if text else None
        self.writer.apply([comment_writes(self._gatherer.thread(number), purpose, body)])

    def update_document(self, work: Callable[[FetchedFork, Document], Document]) -> Document:
        try:
            fields = self._with_fork(lambda fork: work(fork, self._document), since=self._gatherer.sources.since)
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
        number = keep_checklist(
            self._gatherer, self.writer, job.kind, self._issue, checklist, Ticks(logins, job.is_patient)
        )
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

    def _with_fork(self, work: Callable[[FetchedFork], T], since: float) -> T:
        """The branches are at least as new as they were at the time `since`."""
        self._runtime.require_mirror(self.repository, self.policy)
        sources = self._gatherer.sources
        sources.default_branch = self._described["default_branch"]

        def fetch_and_work() -> T:
            sources.upstream().open()
            sources.mirror.fetch_branches(sources.fork_remote, since)
            tips = sources.fork_branches()
            with Workbench(sources.mirror.git) as bench:
                pusher = AsTheBot(bench.git, sources.fork_remote, self.writer)
                fork = FetchedFork(
                    Locator(bench, sources.upstream(), self.policy),
                    tips,
                    sources.default_branch,
                    sources.cache_dir,
                    ForkRepository(bench.git, sources.fork_branch_tips, sources.cache_dir),
                    sources.upstream,
                    Publisher(self._gatherer.client, self.writer, self.repository, pusher, tips),
                    self._is_private,
                )
                return work(fork)

        return sources.mirror.repairing(fetch_and_work, sources.close)

    def _keep(self, fields: Document) -> None:
        self._document |= fields
        self._store.keep_document(self.repository, self._job.kind, self._document)

    @property
    def _is_private(self) -> bool:
        return bool(self._described.get("private"))

    @cached_property
    def _issue(self) -> Thread | None:
        if not self._described.get("has_issues", True):
            return None
        return find_issue(self._gatherer, self.repository, self._job.kind, self._document.get("issue"))

    @cached_property
    def _described(self) -> Json:
        return read_repository(self._gatherer.client, self.repository)
