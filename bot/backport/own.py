"""The fork's own commits on other branches. A branch that has the original of a pick has no need of the pick."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from bot.backport.steps import title_of
from bot.backport.wanted import Wanted, change_of, wanted_commit
from bot.changes import Case, Change, Locator, Presence
from bot.git.objects import Commit


@dataclass(frozen=True)
class Source:
    """What of upstream's a commit cites, and its content confirms."""

    wanted: Wanted
    # With the other commits that cite it, the commit is all of that and nothing else.
    identical: bool
    # The commit has nothing of its own.
    exact: bool = True


@dataclass(frozen=True)
class Located:
    change: Change
    # By tip.
    presences: dict[str, Presence]
    source: Source | None = None


def worth_keeping(locator: Locator, commits: Sequence[Commit]) -> list[Commit]:
    """Without merges, upstream's commits, and those that are marked to be dropped."""

    def is_dropped(commit: Commit) -> bool:
        claim = locator.convention.read(commit.message).claim
        return bool(claim and claim.kind == "drop")

    history = locator.upstream.history
    return [commit for commit in commits if not (commit.is_merge or history.get(commit.sha) or is_dropped(commit))]


def locate_own(
    locator: Locator, commits: Sequence[Commit], tips: Collection[str], *, explain: bool = True
) -> list[Located]:
    changes = [Change(commit, title_of(commit)) for commit in commits]
    found = [Located(*pair) for pair in zip(changes, locator.locate(changes, tips, explain=explain), strict=True)]
    lacked = {own.change.commit.sha for own in found if any(p.state != "present" for p in own.presences.values())}
    sources = _sources(locator, commits, lacked)
    cited = list(dict.fromkeys(source.wanted for source in sources.values()))
    of_cited = dict(zip(cited, locator.locate([change_of(locator, each) for each in cited], tips), strict=True))
    return [
        replace(
            own,
            presences={tip: _either(own.presences[tip], of_cited[source.wanted][tip], source, locator) for tip in tips},
            source=source,
        )
        if (source := sources.get(own.change.commit.sha))
        else own
        for own in found
    ]


def _either(own: Presence, original: Presence, source: Source, locator: Locator) -> Presence:
    if own.was_taken_in:
        return own
    later = (*original.undone_by, *original.rewritten_by)
    if original.how == "merge" and original.state == "partial" and later:
        # The branch descends from the original, and only upstream itself has changed that since.
        original = replace(original, had_it=all(locator.upstream.history.get(commit.sha) for commit in later))
    if original.was_taken_in and not source.exact:
        remark = "the branch has upstream's original, but not what this pick does otherwise"
        return replace(original, state="partial", had_it=True, lacking=own.lacking, remark=remark)
    return original if original.was_taken_in or (original.state, own.state) == ("reverted", "missing") else own


def _sources(locator: Locator, commits: Sequence[Commit], concerned: set[str]) -> dict[str, Source]:
    upstream = locator.upstream
    by_number: dict[int, list[Commit]] = defaultdict(list)
    groups: dict[Wanted, list[Commit]] = defaultdict(list)
    for commit in commits:
        reading = locator.convention.read(commit.message)
        claim, history = reading.claim, upstream.history
        if claim and (claim.revert or claim.repository):
            continue
        if claim and claim.number:
            by_number[claim.number].append(commit)
        # A squash of several is judged by its own content alone.
        entries = {entry for sha in reading.commits if (entry := history.named(sha))}
        hinted = (history.hinted(hint) for hint in reading.hints)
        entries = entries or set(islice(filter(None, hinted), 1))
        if len(entries) == 1 and commit.sha in concerned:
            groups[wanted_commit(upstream, locator.commit(entries.pop().sha))].append(commit)
    numbers = [number for number, group in by_number.items() if any(c.sha in concerned for c in group)]
    for number, landing in upstream.landings(upstream.pulls(numbers).values() if numbers else ()).items():
        groups[Wanted(upstream, landing, None)] = by_number[number]
    cases = [Case(group, each.landing.span, None if each.commit else each.landing) for each, group in groups.items()]
    return {
        commit.sha: Source(wanted, all(other.content == "identical" for other in comparisons), comparison.exact)
        for (wanted, group), comparisons in zip(groups.items(), locator.comparer.compare(cases), strict=True)
        for commit, comparison in zip(group, comparisons, strict=True)
        if comparison.related
    }
