"""The repositories that a search reads, and what it has read of them."""

from collections.abc import Collection
from functools import cache

from bot.branches.files import Files
from bot.config.policy import Policy
from bot.conventions import convention_of
from bot.git.objects import Commit, read_commits
from bot.git.patches import Span
from bot.git.replay import Replay
from bot.git.workbench import Merged, Workbench
from bot.picks.compare.comparer import Comparer
from bot.picks.compare.paths import PathRules
from bot.upstream.source import Upstream


class Ground:
    """The bench sees the fork and upstream, which is open."""

    def __init__(self, bench: Workbench, upstream: Upstream, policy: Policy) -> None:
        self.bench, self.upstream, self.policy = bench, upstream, policy
        self.convention = convention_of(policy)
        self.rules = PathRules(policy.generated, policy.owners_filenames)
        self.comparer = Comparer(bench.git, upstream, self.rules, bench, bench.git)
        self.files = Files(bench.git)
        self._commits: dict[str, Commit] = {}
        self._replays, self.trial = cache(lambda tip: Replay(bench, tip)), cache(self._try)

    def commits(self, shas: Collection[str]) -> list[Commit]:
        self._commits |= read_commits(self.bench.git, set(shas) - self._commits.keys())
        return [self._commits[sha] for sha in shas]

    def commit(self, sha: str) -> Commit:
        return self.commits([sha])[0]

    def is_idle(self, change: Span, tip: str) -> bool:
        return self._replays(tip).is_idle(self.trial(change, tip))

    def _try(self, change: Span, tip: str) -> Merged:
        return self._replays(tip).attempt_as_able(change)
