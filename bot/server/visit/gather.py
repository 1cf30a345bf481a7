"""Reading the facts about a thread. Nothing here writes."""

import logging
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import Self

from bot.base.errors import Unavailable
from bot.base.names import OK_TO_TEST, VALIDATED
from bot.git.damage import is_damage
from bot.git.run import GitError
from bot.github.checks import read_checks
from bot.github.lookup import GitHubLookup
from bot.github.people import PeopleReader
from bot.github.read import read_bare_pull, read_committers, read_thread
from bot.messages.text import is_login
from bot.project.config.policy import Policy
from bot.project.upstream.model import UpstreamPull
from bot.server.features.engine import decide, people_who_matter
from bot.server.features.feature import Decision, Read
from bot.server.features.registry import enabled, reads_of
from bot.server.visit.newer_branches import read_newer
from bot.server.visit.pull_commits import ExaminedPull, PullCommits
from bot.server.visit.pull_files import PullFiles
from bot.server.visit.runtime import Runtime
from bot.server.visit.sightings import Sightings
from bot.tasks.validate.automation import as_a_robots
from bot.tasks.validate.publicity import for_readers
from bot.threads.facts import Facts, author_of, is_robots_alone
from bot.threads.model import People, Thread
from bot.threads.plan import Plan
from bot.threads.record import Pushes, read_record
from bot.threads.scope import is_passed_over

log = logging.getLogger(__name__)

_ROUNDS_OF_NAMES = 4
_SIGNING_LABELS = (VALIDATED, OK_TO_TEST)


class Gatherer:
    """Reads the facts for one job. It rereads GitHub each time, but judges the same commits only once."""

    def __init__(
        self,
        runtime: Runtime,
        repository: str,
        policy: Policy,
        since: float | None = None,
        *,
        awaited: bool = True,
        pushes: Callable[[], Pushes] = Pushes,
        for_a_terminal: bool = False,
    ) -> None:
        """Work that is not `awaited` by somebody relies more on what earlier jobs learnt."""
        self._runtime = runtime
        self._repository = repository
        self._policy = policy
        self._pushes = pushes
        self._for_a_terminal = for_a_terminal
        self._is_public = cache(lambda upstream: runtime.is_public(upstream, repository))
        self._features = enabled(policy)
        self._reads = reads_of(policy)
        self._pool = ThreadPoolExecutor(3)
        self.client = runtime.github.client(repository)
        self._people = PeopleReader(self.client, repository, runtime.standings, recall_outsiders=not awaited)
        self.sources = runtime.sources(repository, policy, since, fresh=awaited)
        self.commits = PullCommits(
            self.sources, policy, self._pool, runtime.reports, lambda: runtime.require_mirror(repository, policy)
        )
        self._files = PullFiles(self.sources, runtime.trial_merges)
        self._sightings = Sightings(self.sources, self.client, repository)
        self._committers = cache(lambda number, _head: read_committers(self.client, repository, number))
        self._parent_bodies = cache(self._bodies)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
        self.sources.close()

    def thread(self, number: int) -> Thread:
        if not self.client.token():
            return read_bare_pull(self.client, self._repository, number)
        checks = Read.CHECKS in self._reads
        queue = Read.MERGE_QUEUE in self._reads
        thread, self._runtime.github.login = read_thread(
            self.client, self._repository, number, checks=checks, queue=queue, pushed=self.commits.is_fetching
        )
        return thread

    def facts(self, thread: Thread, *, even_if_closed: bool = False) -> Facts:
        runtime = self._runtime
        self.sources.default_branch = thread.default_branch
        facts = Facts(
            thread,
            self._policy,
            runtime.clock(),
            runtime.github.settings.server_url,
            runtime.page_url(f"pulls/{self._repository}/{thread.number}"),
            self._look_up(people_who_matter(thread, self._policy)),
            read_record(thread).with_features(self._policy.features, runtime.clock()).covering(thread.posts),
            author=author_of(thread),
        )
        if (
            not thread.is_pull
            or (thread.state != "open" and not even_if_closed)
            or is_passed_over(thread, self._policy)
        ):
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
        if self._people.recalled and _lets_through(facts.thread, decision.plan):
            facts = self.confirming(facts, self._people.recalled)
            decision = decide(facts)
        return facts, decision

    def confirming(self, facts: Facts, logins: Iterable[str]) -> Facts:
        """With these people's permissions as GitHub gives them now, not as an earlier job learnt them."""
        return replace(facts, people=self._look_up(set(), afresh=set(logins)))

    @property
    def login(self) -> str | None:
        """The bot's own."""
        return self._runtime.github.login

    def is_trusted(self, login: str) -> bool:
        people = self._look_up({login}, afresh=[login])
        if login in people.unknown:
            raise Unavailable(f"could not look up the permissions of {login}")
        return login in people.trusted

    def withholds_upstream(self, *, is_private: bool) -> bool:
        """Whether some who can read the repository cannot read upstream."""
        others = (name for name in self._policy.upstreams if name != self._repository)
        return not is_private and not all(map(self._is_public, others))

    def own_pulls(self, numbers: Collection[int]) -> dict[int, UpstreamPull]:
        """The repository's own pull requests with these numbers, a hundred to a request."""
        pulls = GitHubLookup(self.client, self.client).pulls(self._repository, numbers)
        if problem := next((pull.problem for pull in pulls.values() if pull.problem), None):
            raise Unavailable(problem)
        return pulls

    def with_checks(self, facts: Facts) -> Facts:
        wanted = Read.CHECKS in self._reads and facts.report
        return replace(facts, checks=read_checks(self.client, facts.thread)) if wanted else facts

    def _look_up(self, logins: set[str], afresh: Iterable[str] = ()) -> People:
        return self._people.read(logins, self._runtime.github.login or "", afresh) if self.client.token() else People()

    def _with_commits(self, facts: Facts) -> Facts:
        thread = facts.thread
        policy = self._policy
        pull = self.commits.judge(thread)
        pushes = self._pushes()  # after the thread was read, so that they reach as far
        facts = replace(facts, record=facts.record.pushed_to_by(pushes.pushers - {thread.author}))
        if is_robots_alone(thread, policy, facts.record):
            pull = replace(pull, report=as_a_robots(pull.report))
        if not self._for_a_terminal:
            pull = replace(
                pull,
                report=for_readers(pull.report, withholds_upstream=self.withholds_upstream(is_private=thread.private)),
            )
        change = facts.record.with_earlier_doubts(replace(pull.change, doubts=pull.report.doubts))
        pull = replace(pull, change=change)
        facts = self._with_sign_offs(replace(facts, report=pull.report, change=pull.change), pull, pushes)
        if not pull.crossed and not pull.follows_branches and not pull.report.paths_to_review:
            facts = replace(facts, plain_base=pull.base_tip)
        if Read.OWNERS in self._reads:
            ownership = self._files.ownership(pull, policy.owners)
            facts = replace(facts, **vars(ownership))
        if Read.CONFLICTS in self._reads:
            try:
                facts = replace(facts, conflicts=self._files.conflicts(pull))
            except GitError as error:
                if is_damage(error):
                    raise
                log.warning("%s", error)
        if Read.BRANCHES in self._reads:
            newer = read_newer(self.sources, self.client, policy, thread, pull.report, self._runtime.newer)
            facts = replace(facts, newer=newer)
        if parents := [number for feature in self._features for number in feature.parents(thread)]:
            facts = replace(facts, parent_bodies=self._parent_bodies(*parents))
        return self.with_checks(facts)

    def _with_sign_offs(self, facts: Facts, pull: ExaminedPull, pushes: Pushes) -> Facts:
        """With the record of heads, and how each version that was signed compares with the present one."""
        thread = facts.thread
        posts = [post for feature in self._features for post in feature.sign_offs(thread)]
        labelled = (e for e in thread.events if e.kind == "Labeled" and e.subject in _SIGNING_LABELS and not e.mine)
        moments = {*(post.at for post in posts if post.kind == "comment"), *(event.at for event in labelled)}
        reviews = [post for post in posts if post.kind != "comment"]
        record = self._sightings.completed(facts.record.seeing(pull.change), pull, pushes.heads, moments, reviews)
        if self._runtime.shares_account:
            record = self._sightings.borne_out(record, pull, thread, moments, reviews, self.login or "")
        earlier = list(filter(None, {record.seen_by(post) for post in posts} - {pull.change}))
        committers = self._committers(thread.number, thread.head) if posts else {}
        upstreams = {each.commit.sha for each in pull.report.judgements if each.evidence.in_upstream}
        return replace(
            facts,
            committers=frozenset(login for sha, login in committers.items() if sha not in upstreams),
            record=record.seeing(pull.change),
            equivalent=frozenset(old for old in earlier if self._files.is_equivalent(old, pull)),
            differing={old: self._files.differing(old, pull) for old in earlier},
        )

    def _bodies(self, *numbers: int) -> tuple[str, ...]:
        return tuple(pull.body for pull in self.own_pulls(numbers).values())


def _lets_through(thread: Thread, plan: Plan) -> bool:
    """Whether the plan merges or releases something, or makes a status pass."""
    passing = {name for name, status in thread.statuses.items() if status.state == "success"}
    opens = any(status.state == "success" and name not in passing for name, status in plan.statuses.items())
    return opens or bool(plan.actions) or thread.in_merge_queue
