"""Gathering the evidence on a range of commits, and judging them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from bot.changes import (
    files_with_markers,
)
from bot.git.objects import Commit
from bot.git.run import MissingObjects
from bot.git.workbench import Workbench
from bot.project.config.policy import Policy
from bot.project.conventions import convention_of
from bot.project.repository import UNNAMED, ForkRepository, UpstreamFor
from bot.tasks.validate.cited_commits import trace_commits
from bot.tasks.validate.cited_pulls import trace_pulls
from bot.tasks.validate.comment_budget import crowded_out
from bot.tasks.validate.examination import Examination, noting_failure
from bot.tasks.validate.folds import note_folds
from bot.tasks.validate.model import Evidence, Judgement, RebaseRole, Report, Verdict
from bot.tasks.validate.verdict import judge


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
        evidence.in_own_project = policy.is_own_upstream
        evidence.may_lack_prefix = policy.unprefixed == "approve"
        evidence.role = roles.get(evidence.commit.sha) if roles else None
        if evidence.repository is not None:
            by_repository[evidence.repository].append(evidence)
    for name, concerned in by_repository.items():
        with noting_failure(concerned):
            upstream = upstream_for(name)
            upstream.open()
            with Workbench(fork.git, upstream.git) as bench:
                _gather(Examination(fork, upstream, policy, bench, commits[-1].sha), concerned, is_main=name == main)
    # The comparison has looked at the others, and knows which markers are upstream's own.
    unseen = [e for e in everything if not (e.in_upstream or e.clean_merge or e.problem or _is_settled(e))]
    with noting_failure(unseen):
        found = files_with_markers(fork.git, [evidence.commit for evidence in unseen])
        for evidence in unseen:
            evidence.unresolved = found[evidence.commit.sha]
    ours = [evidence for evidence in everything if not evidence.in_upstream]
    with suppress(MissingObjects):  # it only changes the advice
        note_folds(fork.git, ours)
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


def _gather(exam: Examination, everything: list[Evidence], is_main: bool) -> None:
    for evidence in everything:
        evidence.in_upstream = is_main and bool(exam.upstream.history.get(evidence.commit.sha))
    ours = [evidence for evidence in everything if not evidence.in_upstream]
    exam.places = {evidence.commit.sha: place for place, evidence in enumerate(ours)}
    for evidence in ours:
        if evidence.commit.is_merge and evidence.role != "tie":
            with noting_failure([evidence]):
                evidence.clean_merge = _is_clean_merge(exam, evidence)
    if exam.convention.cites_commits:
        trace_commits(exam, [evidence for evidence in ours if not evidence.commit.is_merge])
    else:
        trace_pulls(exam, ours)
    targets = [] if exam.upstream.is_own else exam.standing.note_targets(everything)
    vouched = [evidence for evidence in (*targets, *ours) if evidence.changes and exam.proves]
    with noting_failure(vouched):
        exam.standing.note_taken_out(vouched)
    if exam.compares and not exam.dependencies.note_own(list(filter(_is_no_pick, ours))):
        exam.upstream.made_do = True


def _is_clean_merge(exam: Examination, evidence: Evidence) -> bool:
    try:
        return exam.bench.is_clean_merge(evidence.commit)
    except MissingObjects:
        # A join reads much that a partial clone lacks. It then needs approval, and its review still stands.
        if evidence.role == "join":
            return False
        raise


def _is_no_pick(evidence: Evidence) -> bool:
    """Whether it brings content that no comparison with upstream shows."""
    is_compared = evidence.comparison and evidence.comparison.related
    return not (is_compared or evidence.commit.is_merge or evidence.problem or evidence.role)
