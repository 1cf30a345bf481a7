"""Commits that only amend an earlier one of the same range, and where each belongs."""

import re
from collections.abc import Sequence

from bot.git.objects import Commit
from bot.git.patches import iter_changed_files
from bot.git.run import Git
from bot.tasks.validate.model import Evidence, Fold
from bot.tasks.validate.verdict import is_fixup

# The subjects that GitHub gives to a reviewer's suggestions. A single one is named after its file.
_SUGGESTIONS = re.compile(r"Apply suggestions? from \S.*|Update (?P<path>\S+)")
_MARKS = re.compile(r"(?:(?:fixup|squash|amend)! )+")


def note_folds(git: Git, ours: Sequence[Evidence]) -> None:
    """`ours` are the range's commits that are not upstream's, oldest first."""
    commits = [evidence.commit for evidence in ours]
    for place, evidence in enumerate(ours):
        if is_fixup(evidence) and (target := _named(evidence.commit, commits[:place])):
            evidence.fold = Fold(target, _has_merges(commits, target))
    suggested = [place for place, evidence in enumerate(ours) if _is_suggestion(evidence)]
    if not suggested or len(suggested) == len(ours):
        return
    spans = [commit.span for commit in commits]
    paths = [{file.path for file in files} for _, files in iter_changed_files(git, spans)]
    others = [place for place, commit in enumerate(commits) if place not in suggested and not commit.is_merge]
    targets = {
        n: next((commits[x] for x in reversed(others) if x < n and paths[x] & paths[n]), None) for n in suggested
    }
    # If they are the last commits and all belong to one, a single command folds them.
    is_simple = suggested[0] == len(ours) - len(suggested) and len(set(targets.values())) == 1
    for place, target in targets.items():
        if target:
            last = commits[suggested[0] - 1].sha if is_simple else None
            ours[place].fold = Fold(target, _has_merges(commits, target), is_suggestion=True, follows=last)


def _is_suggestion(evidence: Evidence) -> bool:
    commit = evidence.commit
    match = None if evidence.reading.claim or commit.is_merge else _SUGGESTIONS.fullmatch(commit.subject)
    return bool(match and (not match["path"] or "\nCo-authored-by: " in commit.message))


def _named(fixup: Commit, earlier: Sequence[Commit]) -> Commit | None:
    """As `git rebase --autosquash` finds it."""
    name = _MARKS.sub("", fixup.subject, count=1)
    return next((each for each in earlier if each.subject.startswith(name) or each.sha.startswith(name)), None)


def _has_merges(commits: Sequence[Commit], target: Commit) -> bool:
    return any(commit.is_merge for commit in commits[commits.index(target) :])
