"""Reading the facts about a thread. Nothing here writes."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Self

from bot.base.errors import Unavailable
from bot.config.policy import Policy
from bot.features.engine import decide, people_who_matter
from bot.features.feature import Decision, Read
from bot.features.registry import enabled, reads_of
from bot.git.mirror import is_damage
from bot.git.run import GitError
from bot.github.checks import read_checks
from bot.github.lookup import GitHubLookup
from bot.github.people import PeopleReader
from bot.github.read import read_bare_pull, read_thread
from bot.messages.text import is_login
from bot.thread.facts import Facts, author_of
from bot.thread.model import People, Thread
from bot.thread.record import read_record
from bot.visit.pull_commits import PullCommits
from bot.visit.pull_files import PullFiles
from bot.visit.runtime import Runtime
from bot.workspace.sources import Sources

log = logging.getLogger(__name__)

_ROUNDS_OF_NAMES = 4


class Gatherer:
    """For one job. It rereads GitHub each time, but works on the same commits only once."""

    def __init__(self, runtime: Runtime, repository: str, policy: Policy, since: float | None = None) -> None:
        self._runtime, self._repository, self._policy = runtime, repository, policy
        self._features, self._reads = enabled(policy), reads_of(policy)
        self._pool = ThreadPoolExecutor(3)
        self.client = runtime.github.client(repository)
        self._people = PeopleReader(self.client, repository)
        self.sources = Sources(runtime.github, repository, policy, since)
        self.commits = PullCommits(self.sources, policy, self._pool)
        self._files = PullFiles(self.sources)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
        self.sources.close()

    def thread(self, number: int) -> Thread:
        if not self.client.token():
            return read_bare_pull(self.client, self._repository, number)
        checks, queue = Read.CHECKS in self._reads, Read.MERGE_QUEUE in self._reads
        thread, self._runtime.github.login = read_thread(
            self.client, self._repository, number, checks=checks, queue=queue, pushed=self.commits.is_fetching
        )
        return thread

    def facts(self, thread: Thread, *, even_if_closed: bool = False) -> Facts:
        runtime = self._runtime
        facts = Facts(
            thread,
            self._policy,
            runtime.clock(),
            runtime.github.settings.server_url,
            runtime.page_url(f"pulls/{self._repository}/{thread.number}"),
            self._look_up(people_who_matter(thread, self._policy)),
            read_record(thread).with_features(self._policy.features, runtime.clock()),
            author=author_of(thread),
        )
        if not thread.is_pull or (thread.state != "open" and not even_if_closed):
            return facts
        return self.sources.mirror.repairing(lambda: self._with_commits(facts), self.commits.forget)

    def decision(self, facts: Facts) -> tuple[Facts, Decision]:
        """Decides again if it turns out that someone whom it would name has left the project."""
        decision = decide(facts)
        for _ in range(_ROUNDS_OF_NAMES if self.client.token() else 0):
            unheard = set(filter(is_login, decision.named)) - facts.people.asked_about
            if not unheard:
                break
            facts = replace(facts, people=self._look_up(unheard))
            decision = decide(facts)
        return facts, decision

    def _look_up(self, logins: set[str]) -> People:
        return self._people.read(logins, self._runtime.github.login or "") if self.client.token() else People()

    def _with_commits(self, facts: Facts) -> Facts:
        thread, policy = facts.thread, self._policy
        pull = self.commits.judge(thread)
        facts = replace(facts, report=pull.report, change=pull.change, record=facts.record.seeing(pull.change))
        if Read.OWNERS in self._reads:
            ownership = self._files.ownership(pull, policy.owners)
            facts = replace(facts, **vars(ownership))
        signed = {facts.record.seen_by(post) for feature in self._features for post in feature.sign_offs(thread)}
        earlier = filter(None, signed - {pull.change})
        facts = replace(facts, equivalent=frozenset(old for old in earlier if self._files.is_equivalent(old, pull)))
        if Read.CONFLICTS in self._reads:
            try:
                facts = replace(facts, conflicts=self._files.conflicts(pull))
            except GitError as error:
                if is_damage(error):
                    raise
                log.warning("%s", error)
        if parents := [number for feature in self._features for number in feature.parents(thread)]:
            facts = replace(facts, parent_bodies=self._bodies(parents))
        return replace(facts, checks=read_checks(self.client, thread)) if Read.CHECKS in self._reads else facts

    def _bodies(self, numbers: list[int]) -> tuple[str, ...]:
        pulls = GitHubLookup(self.client, self.client).pulls(self._repository, numbers).values()
        if problem := next((pull.problem for pull in pulls if pull.problem), None):
            raise Unavailable(problem)
        return tuple(pull.body for pull in pulls)
