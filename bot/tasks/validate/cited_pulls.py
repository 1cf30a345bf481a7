"""Finding what each commit is a pick of, where subjects cite pull requests by a prefix."""

from collections import defaultdict

from bot.changes import (
    Case,
)
from bot.git.damage import is_damage
from bot.git.objects import Commit, existing
from bot.git.run import GitError, lines
from bot.project.upstream.model import Landing
from bot.tasks.validate.examination import MOST_SEARCHES, Examination, noting_failure, only_mentions, picked_number
from bot.tasks.validate.model import Evidence
from bot.tasks.validate.verdict import settles_origin


def trace_pulls(exam: Examination, ours: list[Evidence]) -> None:
    picks = [evidence for evidence in ours if picked_number(evidence) is not None]
    with noting_failure(picks):
        _compare_with_pulls(exam, picks)
    # A fix for an advisory reaches upstream without a pull request, so its pick is a carry that names a commit.
    exam.resolve_and_compare([evidence for evidence in ours if only_mentions(evidence)])
    for evidence in list(filter(exam.lacks_origin, ours))[:MOST_SEARCHES]:
        with noting_failure([evidence]):
            evidence.origin = exam.finder.find(evidence.commit, evidence.reading)
            if evidence.origin and evidence.pull and (proposed := exam.upstream.proposal(evidence.pull)):
                [[comparison]] = exam.comparer.compare([Case([evidence.commit], proposed)])
                evidence.is_proposed = settles_origin(comparison)


def _compare_with_pulls(exam: Examination, picks: list[Evidence]) -> None:
    siblings: dict[int, list[Evidence]] = defaultdict(list)
    for evidence in picks:
        siblings[picked_number(evidence) or 0].append(evidence)
    pulls = exam.upstream.pulls(siblings)
    landings = exam.upstream.landings(pulls.values())
    history = exam.upstream.history
    descended = _ancestors(exam, [landing.after for landing in landings.values()])
    for number, group in siblings.items():
        landing = landings.get(number)
        reverts = history.reverts(number, landing.commits) if landing else []
        fixes = history.fixes(number, landing.commits) if landing else []
        for evidence in group:
            evidence.pull = landing.pull if landing else pulls[number]
            evidence.problem = pulls[number].problem or None
            evidence.landed = bool(landing)
            evidence.landed_on_default = bool(landing and landing.on_default)
            evidence.changes = (landing.span,) if landing else ()
            if landing and landing.after in descended:
                evidence.inherited = _restores_what_upstream_took_out(exam, evidence.commit, landing)
            evidence.reverts = tuple(reverts)
            evidence.all_fixes = tuple(fixes)
            evidence.fixes = tuple(fix for fix in fixes if fix.number not in siblings and fix not in reverts)
    if not exam.compares:
        return
    groups = [(siblings[number], landing) for number, landing in landings.items()]
    try:
        _compare(exam, groups)
    except GitError as error:
        if is_damage(error):
            raise
        # One object that cannot be read must not cost the other picks their verdicts.
        for group, landing in groups:
            with noting_failure(group):
                _compare(exam, [(group, landing)])


def _restores_what_upstream_took_out(exam: Examination, commit: Commit, landing: Landing) -> bool:
    """If the upstream commit that the branch is based on has what the pick brings, only the fork had lost it."""
    if not exam.comparer.descends_from(commit, landing.after):
        return False
    bases = exam.bench.git.text("merge-base", "--all", commit.sha, *exam.upstream.tips.all).split()
    return not all(exam.bench.changes_nothing(commit.span, base) for base in bases)


def _ancestors(exam: Examination, shas: list[str]) -> set[str]:
    """Those of upstream's commits that the range's last commit descends from."""
    known = existing(exam.fork.git, shas)
    beyond = exam.bench.git.text("rev-list", "--stdin", stdin=lines([*known, f"^{exam.head}"])) if known else ""
    return known - set(beyond.split())


def _compare(exam: Examination, groups: list[tuple[list[Evidence], Landing]]) -> None:
    cases = [Case([e.commit for e in group], landing.span, landing) for group, landing in groups]
    for (group, _), comparisons in zip(groups, exam.comparer.compare(cases), strict=True):
        exam.note(group, comparisons)
