"""Gathering the evidence on a range of commits, and judging them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from bot.base.errors import BotError
from bot.changes import (
    Case,
    Comparer,
    Comparison,
    Origin,
    OriginFinder,
    PathRules,
    Prover,
    files_with_markers,
)
from bot.git.mirror import is_damage
from bot.git.objects import Commit, existing, read_commits
from bot.git.run import GitError, MissingObjects, lines
from bot.git.workbench import Workbench
from bot.project.config.policy import Policy
from bot.project.conventions import convention_of
from bot.project.repository import UNNAMED, ForkRepository, UpstreamFor
from bot.project.upstream.model import Landing
from bot.project.upstream.source import Upstream
from bot.tasks.validate.citations import Citations, citing_the_same
from bot.tasks.validate.comment_budget import crowded_out
from bot.tasks.validate.dependencies import Dependencies, precedents_for
from bot.tasks.validate.follow_ups import FollowUpFinder
from bot.tasks.validate.model import Evidence, Judgement, RebaseRole, Report, Verdict
from bot.tasks.validate.standing import StandingChecker
from bot.tasks.validate.verdict import is_convincing, is_fixup, judge, settles_origin

# A search takes a few git processes. Past this many, commits get what their text alone suggests.
MOST_SEARCHES = 250


def examine(
    fork: ForkRepository,
    commits: Sequence[Commit],
    policy: Policy,
    upstream_for: UpstreamFor,
    roles: Mapping[str, RebaseRole] | None = None,
) -> Report:
    """A failure to find something out becomes the verdict `error` on the commits that it concerns."""
    main = policy.upstream or UNNAMED
    everything = [_first_look(commit, policy) for commit in commits]
    by_repository: dict[str, list[Evidence]] = defaultdict(list)
    for evidence in everything:
        evidence.in_own_project, evidence.may_lack_prefix = policy.is_own_upstream, policy.unprefixed == "approve"
        evidence.role = roles.get(evidence.commit.sha) if roles else None
        if evidence.repository is not None:
            by_repository[evidence.repository].append(evidence)
    for name, concerned in by_repository.items():
        with _noting_failure(concerned):
            upstream = upstream_for(name)
            upstream.open()
            with Workbench(fork.git, upstream.git) as bench:
                _Examination(fork, upstream, policy, bench, commits[-1].sha).run(concerned, is_main=name == main)
    # The comparison has looked at the others, and knows which markers are upstream's own.
    unseen = [e for e in everything if not (e.in_upstream or e.clean_merge or e.problem or _is_settled(e))]
    with _noting_failure(unseen):
        found = files_with_markers(fork.git, [evidence.commit for evidence in unseen])
        for evidence in unseen:
            evidence.unresolved = found[evidence.commit.sha]
    return Report(_judge_all(everything, policy), policy.upstream)


def _is_settled(evidence: Evidence) -> bool:
    """Whether its markers need not be looked for."""
    return evidence.role in ("tie", "replay") or bool(evidence.comparison and evidence.comparison.content)


def _judge_all(everything: list[Evidence], policy: Policy) -> tuple[Judgement, ...]:
    def judged() -> tuple[Judgement, ...]:
        return tuple(judge(evidence, policy.content, convention_of(policy)) for evidence in everything)

    valid = [(j.evidence, j.comparison) for j in judged() if j.verdict is Verdict.VALID and j.comparison]
    valid = [(evidence, comparison) for evidence, comparison in valid if not comparison.is_proved]
    for place in crowded_out([comparison for _, comparison in valid]):
        valid[place][0].crowded_out = True
    return judged()


def cited_numbers(subjects: Iterable[str], policy: Policy) -> set[int]:
    """The main upstream's pull requests that `examine` will ask for."""
    claims = filter(None, (convention_of(policy).read(subject).claim for subject in subjects))
    return {claim.number for claim in claims if claim.number and not claim.repository and not claim.revert}


def _first_look(commit: Commit, policy: Policy) -> Evidence:
    reading = convention_of(policy).read(commit.message)
    named = reading.claim.repository if reading.claim and not commit.is_merge else None
    if not named:
        return Evidence(commit, reading, policy.upstream or UNNAMED)
    trusted = named.lower() in policy.upstreams
    return Evidence(commit, reading, named.lower() if trusted else None)


def _picked(evidence: Evidence) -> int | None:
    claim = evidence.reading.claim
    return claim.number if claim and not claim.revert and not evidence.commit.is_merge else None


def _only_mentions(evidence: Evidence) -> bool:
    claim = evidence.reading.claim
    is_own = not claim or (claim.kind != "pick" and not claim.revert)
    return is_own and bool(evidence.reading.mentioned) and not evidence.commit.is_merge and evidence.role != "replay"


def _is_no_pick(evidence: Evidence) -> bool:
    """Whether it brings content that no comparison with upstream shows."""
    is_compared = evidence.comparison and evidence.comparison.related
    return not (is_compared or evidence.commit.is_merge or evidence.problem or evidence.role)


@contextmanager
def _noting_failure(concerned: Sequence[Evidence]) -> Iterator[None]:
    try:
        yield
    except BotError as error:
        if is_damage(error):
            raise
        for evidence in concerned:
            evidence.problem = str(error)


class _Examination:
    def __init__(self, fork: ForkRepository, upstream: Upstream, policy: Policy, bench: Workbench, head: str) -> None:
        self._fork, self._upstream, self._bench, self._head = fork, upstream, bench, head
        self._proves = policy.content == "strict"
        self._compares = policy.content != "off"
        self._convention, self._needs_citations = convention_of(policy), policy.citations == "required"
        self._rules = PathRules.of(policy)
        precedents = precedents_for(fork, upstream, policy, bench)
        prover = Prover(bench, self._rules, precedents)
        self._dependencies = Dependencies(fork, precedents, prover, head)
        self._standing = StandingChecker(upstream, bench, self._rules, head)
        self._comparer = Comparer(fork.git, upstream, self._rules, bench, prover=prover if self._proves else None)
        self._finder = OriginFinder(upstream, self._comparer)
        self._citations = Citations(
            upstream, self._comparer, bench, self._rules, prover if self._proves else None, head
        )

    def run(self, everything: list[Evidence], is_main: bool) -> None:
        for evidence in everything:
            evidence.in_upstream = is_main and bool(self._upstream.history.get(evidence.commit.sha))
        ours = [evidence for evidence in everything if not evidence.in_upstream]
        self._places = {evidence.commit.sha: place for place, evidence in enumerate(ours)}
        for evidence in ours:
            if evidence.commit.is_merge and evidence.role != "tie":
                with _noting_failure([evidence]):
                    evidence.clean_merge = self._is_clean_merge(evidence)
        if self._convention.cites_commits:
            self._trace_commits([evidence for evidence in ours if not evidence.commit.is_merge])
        else:
            self._trace_pulls(ours)
        targets = [] if self._upstream.is_own else self._standing.note_targets(everything)
        vouched = [evidence for evidence in (*targets, *ours) if evidence.changes and self._proves]
        with _noting_failure(vouched):
            self._standing.note_taken_out(vouched)
        if self._compares and not self._dependencies.note_own(list(filter(_is_no_pick, ours))):
            self._upstream.made_do = True

    def _hold_against_commits(self, picks: list[Evidence]) -> None:
        for group in citing_the_same(picks) if self._compares else ():
            with _noting_failure(group):
                self._note(group, self._citations.compare(group))
            for evidence in group:
                evidence.changes = tuple(entry.span for entry in evidence.cited)

    def _resolve_and_hold(self, citing: list[Evidence], resolved: Sequence[Evidence] = ()) -> None:
        for evidence in citing:
            with _noting_failure([evidence]):
                self._citations.resolve(evidence)
        self._hold_against_commits(sorted([*citing, *resolved], key=lambda each: self._places[each.commit.sha]))

    def _trace_commits(self, ours: list[Evidence]) -> None:
        hinting = [evidence for evidence in ours if evidence.reading.hints and self._compares][:MOST_SEARCHES]
        for evidence in hinting:
            with _noting_failure([evidence]):
                self._citations.resolve_hints(evidence)
        self._resolve_and_hold([evidence for evidence in ours if evidence.reading.commits], hinting)
        searched, found = list(filter(self._lacks_origin, ours))[:MOST_SEARCHES], set()
        for evidence in searched:
            with _noting_failure([evidence]):
                origin = evidence.origin = self._finder.find_commit(evidence.commit, evidence.reading)
                if (
                    origin
                    and not evidence.reading.claim
                    and not evidence.cited
                    and self._may_stand_for(evidence, origin)
                ):
                    evidence.cited = tuple(filter(None, [self._upstream.history.get(origin.sha)]))
                    found.add(evidence.cited)
        self._hold_against_commits([evidence for evidence in ours if evidence.cited in found])
        with _noting_failure([evidence for evidence in ours if evidence.cited]):
            FollowUpFinder(self._upstream, self._bench.git, self._convention, self._rules, self._head).note(ours)

    def _may_stand_for(self, evidence: Evidence, origin: Origin) -> bool:
        """Whether an origin that was found by content counts as cited. Both may name one pull request by its URL."""
        if number := evidence.reading.pull_url:
            message = read_commits(self._upstream.git, [origin.sha])[origin.sha].message
            evidence.hint = f"#{number}" if self._convention.read(message).pull_url == number else None
        return bool(evidence.hint) or (not self._needs_citations and is_convincing(origin))

    def _trace_pulls(self, ours: list[Evidence]) -> None:
        picks = [evidence for evidence in ours if _picked(evidence) is not None]
        with _noting_failure(picks):
            self._hold_against_cited(picks)
        # A fix for an advisory reaches upstream without a pull request, so its pick is a carry that names a commit.
        self._resolve_and_hold([evidence for evidence in ours if _only_mentions(evidence)])
        for evidence in list(filter(self._lacks_origin, ours))[:MOST_SEARCHES]:
            with _noting_failure([evidence]):
                evidence.origin = self._finder.find(evidence.commit, evidence.reading)
                if evidence.origin and evidence.pull and (proposed := self._upstream.proposal(evidence.pull)):
                    [[comparison]] = self._comparer.compare([Case([evidence.commit], proposed)])
                    evidence.is_proposed = settles_origin(comparison)

    def _is_clean_merge(self, evidence: Evidence) -> bool:
        try:
            return self._bench.is_clean_merge(evidence.commit)
        except MissingObjects:
            # A join reads much that a partial clone lacks. It then needs approval, and its review still stands.
            if evidence.role == "join":
                return False
            raise

    def _hold_against_cited(self, picks: list[Evidence]) -> None:
        siblings: dict[int, list[Evidence]] = defaultdict(list)
        for evidence in picks:
            siblings[_picked(evidence) or 0].append(evidence)
        pulls = self._upstream.pulls(siblings)
        landings = self._upstream.landings(pulls.values())
        history, descended = self._upstream.history, self._ancestors([landing.after for landing in landings.values()])
        for number, group in siblings.items():
            landing = landings.get(number)
            reverts = history.reverts(number, landing.commits) if landing else []
            fixes = history.fixes(number, landing.commits) if landing else []
            for evidence in group:
                evidence.pull, evidence.problem = pulls[number], pulls[number].problem or None
                evidence.landed, evidence.landed_on_default = (
                    bool(landing),
                    bool(landing and landing.on_default),
                )
                evidence.changes = (landing.span,) if landing else ()
                if landing and landing.after in descended:
                    evidence.inherited = self._restores_what_upstream_took_out(evidence.commit, landing)
                evidence.reverts, evidence.all_fixes = tuple(reverts), tuple(fixes)
                evidence.fixes = tuple(fix for fix in fixes if fix.number not in siblings and fix not in reverts)
        if not self._compares:
            return
        groups = [(siblings[number], landing) for number, landing in landings.items()]
        try:
            self._compare(groups)
        except GitError as error:
            if is_damage(error):
                raise
            # One object that cannot be read must not cost the other picks their verdicts.
            for group, landing in groups:
                with _noting_failure(group):
                    self._compare([(group, landing)])

    def _restores_what_upstream_took_out(self, commit: Commit, landing: Landing) -> bool:
        """If the upstream commit that the branch is based on has what the pick brings, only the fork had lost it."""
        if not self._comparer.descends_from(commit, landing.after):
            return False
        bases = self._bench.git.text("merge-base", "--all", commit.sha, *self._upstream.tips.all).split()
        return not all(self._bench.changes_nothing(commit.span, base) for base in bases)

    def _ancestors(self, shas: list[str]) -> set[str]:
        """Those of upstream's commits that the range's last commit descends from."""
        known = existing(self._fork.git, shas)
        beyond = self._bench.git.text("rev-list", "--stdin", stdin=lines([*known, f"^{self._head}"])) if known else ""
        return known - set(beyond.split())

    def _compare(self, groups: list[tuple[list[Evidence], Landing]]) -> None:
        cases = [Case([e.commit for e in group], landing.span, landing) for group, landing in groups]
        for (group, _), comparisons in zip(groups, self._comparer.compare(cases), strict=True):
            self._note(group, comparisons)

    def _note(self, group: list[Evidence], comparisons: list[Comparison]) -> None:
        for evidence, comparison in zip(group, comparisons, strict=True):
            evidence.comparison, evidence.unresolved = comparison, comparison.unresolved
            if comparison.related:
                with _noting_failure([evidence]):
                    self._dependencies.note_pick(evidence, comparison, group[-1].commit)
            if comparison.unreadable:
                evidence.problem = str(self._bench.git.failure(f"{comparison.unreadable[0]} cannot be read"))

    def _lacks_origin(self, evidence: Evidence) -> bool:
        claim, comparison = evidence.reading.claim, evidence.comparison
        if not self._compares or evidence.commit.is_merge or evidence.problem or is_fixup(evidence):
            return False
        if evidence.role == "replay" and _picked(evidence) is None and not evidence.reading.commits:
            return False
        if evidence.inherited and evidence.reading.commits:
            return True
        if claim and (claim.revert or (claim.kind != "pick" and claim.repository)):
            return False
        if _only_mentions(evidence):
            return True
        return not settles_origin(comparison) and not (comparison and comparison.too_large)
