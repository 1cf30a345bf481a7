"""Which of the changes that a branch lacks are security fixes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.changes import Locator
from bot.git.objects import Commit, commits_between
from bot.tasks.advisories.flaw_words import advisories_named_in
from bot.tasks.branches.gap import Gap
from bot.tasks.pick.steps import PRIVATE_FIX
from bot.tasks.validate.advisories import Catalogue


def commits_of(locator: Locator, gaps: Sequence[Gap]) -> list[list[Commit]]:
    """For each, the commits that landed it, and those that they merged."""

    def shas_of(gap: Gap) -> Iterable[str]:
        for change in gap.changes:
            if change.commit.subject.startswith(PRIVATE_FIX):
                yield from (commit.sha for commit in commits_between(locator.bench.git, *change.span))
            else:
                yield change.commit.sha
                yield from (entry.sha for entry in locator.upstream.history.members(change.commit.sha))

    shas = [list(shas_of(gap)) for gap in gaps]
    locator.commits([sha for each in shas for sha in each])  # in one process
    return list(map(locator.commits, shas))


def with_advisories(locator: Locator, gaps: Sequence[Gap], catalogue: Catalogue | None) -> list[Gap]:
    found = []
    for gap, commits in zip(gaps, commits_of(locator, gaps), strict=True):
        spelled = {name for commit in commits for name in advisories_named_in(commit.message)}
        recorded = _recorded(gap, spelled, catalogue) if catalogue else []
        was_private = any(commit.subject.startswith(PRIVATE_FIX) for commit in commits)
        found.append(replace(gap, advisories=tuple(sorted({*spelled, *recorded})), was_private=was_private))
    return found


def _recorded(gap: Gap, mentioned: set[str], catalogue: Catalogue) -> list[str]:
    """The ids and aliases of the records that name it as a fix, or that its messages name."""
    history = catalogue.upstream.history
    originals = filter(None, map(history.named, gap.references))
    shas = {*(sha for change in gap.changes for sha in change.landed), *(entry.sha for entry in originals)}
    # A commit that is only a part of a pull request has that number too.
    is_whole = str(gap.number) in gap.references or not history.get(gap.first.commit.sha)
    fixing = catalogue.fixed_by(gap.number if is_whole else None, shas)
    named = (each for each in catalogue.advisories if any(map(each.is_named, mentioned)))
    return [name for advisory in (*fixing, *named) for name in advisory.names]
