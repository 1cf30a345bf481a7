"""Fetching a pull request's commits and judging them. git lists them all, where GitHub's API stops at 250."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

from bot.base.errors import Paused
from bot.git.objects import Commit, commits_between
from bot.git.run import EMPTY_TREE
from bot.github.sources import Sources
from bot.project.config.policy import Policy
from bot.project.repository import ForkRepository
from bot.server.visit.kept_reports import Judged, KeptReports
from bot.tasks.rebase.review import examine_range
from bot.tasks.validate.advisories import with_advisories
from bot.tasks.validate.examine import cited_numbers
from bot.tasks.validate.model import Report
from bot.tasks.validate.oversize import refuse_oversized
from bot.threads.model import Thread
from bot.threads.record import PullChange


@dataclass(frozen=True)
class ExaminedPull:
    report: Report
    change: PullChange
    # The commit of the base branch that the pull request is held against.
    base_tip: str
    # With several merge bases, merging may change more than the difference from any one of them shows.
    crossed: bool
    # Whether a verdict went by what the fork's branches hold.
    follows_branches: bool = False


class PullCommits:
    def __init__(
        self,
        sources: Sources,
        policy: Policy,
        pool: ThreadPoolExecutor,
        kept: KeptReports,
        require_mirror: Callable[[], None],
    ) -> None:
        self._kept = kept
        self._require_mirror = require_mirror
        self._sources = sources
        self._policy = policy
        self._pool = pool
        self._mirror = sources.mirror
        self._opening: Future[None] | None = None
        self._fetching: Future[None] | None = None
        self._examined: dict[tuple[str, str, str | None], ExaminedPull] = {}

    def start(self, pushed_to: int | None = None) -> None:
        """Begin the fetches, so that they overlap each other and the API's round trips."""
        if self._opening:
            return
        self._require_mirror()
        upstream = self._sources.upstream()
        cold = not upstream.has_fetched
        opening = self._opening = self._pool.submit(upstream.open)
        if cold:
            opening.exception()  # the fork shares most of its history, which need not come twice
        if pushed_to:
            self._fetching = self._pool.submit(self._mirror.fetch_branches, self._sources.fork_remote, pull=pushed_to)

    @property
    def is_fetching(self) -> bool:
        return self._fetching is not None

    def judge(self, thread: Thread) -> ExaminedPull:
        key = (thread.head, thread.base, thread.base_tip if thread.state == "open" else thread.base_sha)
        if key not in self._examined:
            self._examined[key] = self._judge(thread)
        return self._examined[key]

    def _fetch(self, thread: Thread) -> str:
        """Have the head and the base in the mirror, and return the base's commit."""
        remote = self._sources.fork_remote
        if fetching := self._fetching:
            self._fetching = None
            fetching.exception()  # whatever it failed to bring is asked for again below

        def tips() -> tuple[str | None, str | None]:
            refs = self._mirror.refs(remote) if self._mirror.has_fetched(remote) else {}
            return refs.get(f"pull/{thread.number}"), refs.get(f"heads/{thread.base}")

        head, base = tips()
        if head != thread.head or not base or base != thread.base_tip:
            self._mirror.fetch_branches(remote, pull=thread.number)
            head, base = tips()
        if thread.state != "open" or not base:
            base = thread.base_sha
            self._mirror.fetch_commits(remote, [base])
        if head != thread.head:  # refs/pull can lag behind the API, or be ahead of it
            self._mirror.fetch_commits(remote, [thread.head])
        return base

    def _judge(self, thread: Thread) -> ExaminedPull:
        self.start()
        assert self._opening
        upstream = self._sources.upstream()
        lookup = self._pool.submit(upstream.pulls, cited_numbers(thread.headlines, self._policy))
        try:
            base = self._fetch(thread)
            git = self._mirror.git
        finally:
            lookup.exception()
        commits = commits_between(git, base, thread.head)
        is_checked = self._policy.checks(thread.base, thread.default_branch)
        upstream.pulls(cited_numbers([commit.subject for commit in commits if is_checked], self._policy))
        # One parent outside the range is the merge base, without asking git.
        outside = {p for commit in commits for p in commit.parents} - {commit.sha for commit in commits}
        starts = (
            list(outside)
            if len(outside) == 1
            else git.text("merge-base", "--all", base, thread.head, ok=(0, 1)).split()
        )
        failure = self._opening.exception()
        if isinstance(failure, Paused):
            raise failure
        change = PullChange(min(starts, default=EMPTY_TREE), thread.head)
        if not is_checked:
            return ExaminedPull(Report((), self._policy.upstream), change, base, len(starts) > 1)
        # After any other failure, `examine` tries once more and reports it.
        key = (thread.repository, self._policy.model_dump_json(), thread.head, *sorted(starts))
        judged = None if failure else self._kept.recall(key, self._sources)
        if not judged or (judged.report.rebase and judged.report.rebase.base != base):
            if not failure:
                refuse_oversized(git, commits, self._sources.upstream)
            judged = self._examine(base, commits)
            self._kept.keep(key, judged, self._sources)
        follows_branches = judged.fork_tips is not None or judged.report.rebase is not None
        report = with_advisories(judged.report, upstream, self._policy, self._sources.cache_dir)
        return ExaminedPull(report, change, base, len(starts) > 1, follows_branches)

    def _examine(self, base: str, commits: list[Commit]) -> Judged:
        tips = cache(self._sources.fork_branch_tips)
        report = examine_range(
            ForkRepository(self._mirror.git, tips, self._sources.cache_dir),
            base,
            commits,
            self._policy,
            self._sources.upstream,
        )
        return Judged(report, tips() if tips.cache_info().currsize else None)

    def forget(self) -> None:
        """Let go of all that came from the mirror, before a damaged one is rebuilt."""
        self._examined.clear()
        if self._opening:
            self._opening.exception()
        self._sources.close()
        self._opening = None
