"""Finding what each commit is a pick of, where messages cite commits by a trailer."""

from bot.changes import (
    Origin,
)
from bot.git.objects import read_commits
from bot.tasks.validate.examination import MOST_SEARCHES, Examination, noting_failure
from bot.tasks.validate.follow_ups import FollowUpFinder
from bot.tasks.validate.model import Evidence
from bot.tasks.validate.verdict import is_convincing


def trace_commits(exam: Examination, ours: list[Evidence]) -> None:
    hinting = [evidence for evidence in ours if evidence.reading.hints and exam.compares][:MOST_SEARCHES]
    for evidence in hinting:
        with noting_failure([evidence]):
            exam.citations.resolve_hints(evidence)
    exam.resolve_and_compare([evidence for evidence in ours if evidence.reading.commits], hinting)
    searched = list(filter(exam.lacks_origin, ours))[:MOST_SEARCHES]
    found = set()
    for evidence in searched:
        with noting_failure([evidence]):
            origin = evidence.origin = exam.finder.find_commit(evidence.commit, evidence.reading)
            if origin and not evidence.reading.claim and not evidence.cited and _may_stand_for(exam, evidence, origin):
                evidence.cited = tuple(filter(None, [exam.upstream.history.get(origin.sha)]))
                found.add(evidence.cited)
    exam.compare_with_commits([evidence for evidence in ours if evidence.cited in found])
    with noting_failure([evidence for evidence in ours if evidence.cited]):
        FollowUpFinder(exam.upstream, exam.bench.git, exam.convention, exam.rules, exam.head).note(ours)


def _may_stand_for(exam: Examination, evidence: Evidence, origin: Origin) -> bool:
    """Whether an origin that was found by content counts as cited. Both may name one pull request by its URL."""
    if number := evidence.reading.pull_url:
        message = read_commits(exam.upstream.git, [origin.sha])[origin.sha].message
        evidence.hint = f"#{number}" if exam.convention.read(message).pull_url == number else None
    return bool(evidence.hint) or (not exam.needs_citations and is_convincing(origin))
