"""The fork's commits that say they are a change. They are leads, even where they share no file with it."""

from collections import defaultdict
from collections.abc import Iterable

from bot.branches.ground import Ground
from bot.branches.sought import Sought
from bot.git.objects import Commit
from bot.git.patches import iter_changed_files
from bot.picks.compare.dependencies import manifest_kind

_ABBREVIATION = 7


def citing_commits(ground: Ground, everything: list[Sought], own: Iterable[Commit]) -> dict[Sought, list[Commit]]:
    by_number: dict[int, list[Commit]] = defaultdict(list)
    by_id: dict[str, list[Commit]] = defaultdict(list)
    for commit in (commit for commit in own if not commit.is_merge):
        reading = ground.convention.read(commit.message)
        if not (claim := reading.claim) or claim.revert or claim.repository:
            continue
        if claim.number:
            by_number[claim.number].append(commit)
        for sha in reading.commits:
            by_id[sha[:_ABBREVIATION]].append(commit)
    found = {}
    for sought in everything:
        change, history = sought.change, ground.upstream.history
        members = [entry.sha for sha in change.landed for entry in history.members(sha)] if by_id else []
        citing = [commit for sha in (*change.landed, *members) for commit in by_id.get(sha[:_ABBREVIATION], ())]
        citing += by_number.get(change.number or 0, ()) if change.landing else ()
        found[sought] = list(dict.fromkeys(citing))
    return found


def source_paths(ground: Ground, commits: Iterable[Commit]) -> dict[str, list[str]]:
    spans, is_generated = list({commit.span for commit in commits}), ground.rules.is_generated
    return {
        sha: [file.path for file in files if not is_generated(file.path) and not manifest_kind(file.path)]
        for (_, sha), files in (iter_changed_files(ground.bench.git, spans) if spans else ())
    }
