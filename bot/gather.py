"""Reading the facts about a thread. Nothing here decides or writes."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Self

from bot.config import Policy
from bot.github.people import PeopleReader
from bot.github.read import read_bare_pull, read_thread
from bot.model import Thread
from bot.pull_commits import PullCommits
from bot.review.decide import people_who_matter
from bot.review.facts import Facts
from bot.review.record import read_record
from bot.runtime import Runtime
from bot.sources import Sources


class Gatherer:
    """For one job. It rereads GitHub each time, but judges the same commits only once."""

    def __init__(self, runtime: Runtime, repository: str, policy: Policy, since: float | None = None) -> None:
        self._runtime, self._repository, self._policy = runtime, repository, policy
        self._pool = ThreadPoolExecutor(2)
        self._people = PeopleReader(runtime.github.client(repository), repository)
        self.client = runtime.github.client(repository)
        self.sources = Sources(runtime.github, repository, policy, since)
        self.commits = PullCommits(self.sources, policy, self._pool)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
        self.sources.close()

    def thread(self, number: int) -> Thread:
        if not self.client.token():
            return read_bare_pull(self.client, self._repository, number)
        thread, self._runtime.github.login = read_thread(
            self.client, self._repository, number, checks=False, queue=False
        )
        return thread

    def facts(self, thread: Thread, *, even_if_closed: bool = False) -> Facts:
        runtime = self._runtime
        facts = Facts(
            thread,
            self._policy,
            time.time(),
            runtime.github.settings.server_url,
            runtime.page_url(f"pulls/{self._repository}/{thread.number}"),
            self._people.read(people_who_matter(thread), runtime.github.login or ""),
            read_record(thread),
        )
        if not thread.is_pull or (thread.state != "open" and not even_if_closed):
            return facts
        judged = self.commits.judge(thread)
        return replace(facts, report=judged.report, change=judged.change, record=facts.record.seeing(judged.change))
