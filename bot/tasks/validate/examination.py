"""What examining a range takes under either convention: its tools, and the steps that both share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bot.base.errors import BotError
from bot.changes import (
    Comparer,
    Comparison,
    OriginFinder,
    PathRules,
    Prover,
)
from bot.git.damage import is_damage
from bot.git.workbench import Workbench
from bot.project.config.policy import Policy
from bot.project.conventions import convention_of
from bot.project.repository import ForkRepository
from bot.project.upstream.source import Upstream
from bot.tasks.validate.citations import Citations, citing_the_same
from bot.tasks.validate.dependencies import Dependencies, precedents_for
from bot.tasks.validate.model import Evidence
from bot.tasks.validate.standing import StandingChecker
from bot.tasks.validate.verdict import is_fixup, settles_origin

# A search takes a few git processes. Past this many, commits get what their text alone suggests.
MOST_SEARCHES = 250


def picked_number(evidence: Evidence) -> int | None:
    claim = evidence.reading.claim
    return claim.number if claim and not claim.revert and not evidence.commit.is_merge else None


def only_mentions(evidence: Evidence) -> bool:
    claim = evidence.reading.claim
    is_own = not claim or (claim.kind != "pick" and not claim.revert)
    return is_own and bool(evidence.reading.mentioned) and not evidence.commit.is_merge and evidence.role != "replay"


@contextmanager
def noting_failure(concerned: Sequence[Evidence]) -> Iterator[None]:
    try:
        yield
    except BotError as error:
        if is_damage(error):
            raise
        for evidence in concerned:
            evidence.problem = str(error)


class Examination:
    """The tools for examining a range against one upstream. `head` is the last commit of the range."""

    def __init__(self, fork: ForkRepository, upstream: Upstream, policy: Policy, bench: Workbench, head: str) -> None:
        self.fork = fork
        self.upstream = upstream
        self.bench = bench
        self.head = head
        self.proves = policy.content == "strict"
        self.compares = policy.content != "off"
        self.convention = convention_of(policy)
        self.needs_citations = policy.citations == "required"
        self.rules = PathRules.of(policy)
        precedents = precedents_for(fork, upstream, policy, bench)
        prover = Prover(bench, self.rules, precedents)
        self.dependencies = Dependencies(fork, precedents, prover, head)
        self.standing = StandingChecker(upstream, bench, self.rules, head)
        self.comparer = Comparer(fork.git, upstream, self.rules, bench, prover=prover if self.proves else None)
        self.finder = OriginFinder(upstream, self.comparer)
        self.citations = Citations(upstream, self.comparer, bench, self.rules, prover if self.proves else None, head)
        # Where each commit stands in the range.
        self.places: dict[str, int] = {}

    def compare_with_commits(self, picks: list[Evidence]) -> None:
        for group in citing_the_same(picks) if self.compares else ():
            with noting_failure(group):
                self.note(group, self.citations.compare(group))
            for evidence in group:
                evidence.changes = tuple(entry.span for entry in evidence.cited)

    def resolve_and_compare(self, citing: list[Evidence], resolved: Sequence[Evidence] = ()) -> None:
        for evidence in citing:
            with noting_failure([evidence]):
                self.citations.resolve(evidence)
        self.compare_with_commits(sorted([*citing, *resolved], key=lambda each: self.places[each.commit.sha]))

    def note(self, group: list[Evidence], comparisons: list[Comparison]) -> None:
        for evidence, comparison in zip(group, comparisons, strict=True):
            evidence.comparison = comparison
            evidence.unresolved = comparison.unresolved
            if comparison.related:
                with noting_failure([evidence]):
                    self.dependencies.note_pick(evidence, comparison, group[-1].commit)
            if comparison.unreadable:
                evidence.problem = str(self.bench.git.failure(f"{comparison.unreadable[0]} cannot be read"))

    def lacks_origin(self, evidence: Evidence) -> bool:
        claim = evidence.reading.claim
        comparison = evidence.comparison
        if not self.compares or evidence.commit.is_merge or evidence.problem or is_fixup(evidence):
            return False
        if evidence.role == "replay" and picked_number(evidence) is None and not evidence.reading.commits:
            return False
        if evidence.inherited and evidence.reading.commits:
            return True
        if claim and (claim.revert or (claim.kind != "pick" and claim.repository)):
            return False
        if only_mentions(evidence):
            return True
        return not settles_origin(comparison) and not (comparison and comparison.too_large)
