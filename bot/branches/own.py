"""The fork's own commits on other branches. A branch has a pick if it has that, or what that is a pick of."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from bot.branches.locator import Locator
from bot.branches.model import Change, Presence
from bot.git.objects import Commit
from bot.picks.compare.comparer import Case
from bot.picks.picker import Wanted, wanted_commit


@dataclass(frozen=True)
class Source:
    """What of upstream's a commit cites, and its content confirms."""

    wanted: Wanted
    # With the other commits that cite it, the commit is all of that and nothing else.
    identical: bool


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


def locate_own(locator: Locator, commits: Sequence[Commit], tips: Collection[str]) -> list[Located]:
    changes = [Change(commit, commit.subject) for commit in commits]
    found = [Located(*pair) for pair in zip(changes, locator.locate(changes, tips), strict=True)]
    lacked = {own.change.commit.sha for own in found if any(p.state != "present" for p in own.presences.values())}
    sources = _sources(locator, commits, lacked)
    cited = list(dict.fromkeys(source.wanted for source in sources.values()))
    of_cited = dict(zip(cited, locator.locate([locator.change_of(each) for each in cited], tips), strict=True))
    return [
        replace(own, presences=_either(own.presences, of_cited[source.wanted]), source=source)
        if (source := sources.get(own.change.commit.sha))
        else own
        for own in found
    ]


def _either(own: dict[str, Presence], cited: dict[str, Presence]) -> dict[str, Presence]:
    def decides(tip: str) -> bool:
        is_news = cited[tip].state == "present" or (cited[tip].state, own[tip].state) == ("reverted", "missing")
        return own[tip].state != "present" and is_news

    return {tip: cited[tip] if decides(tip) else own[tip] for tip in own}


def _sources(locator: Locator, commits: Sequence[Commit], concerned: set[str]) -> dict[str, Source]:
    upstream = locator.upstream
    by_number: dict[int, list[Commit]] = defaultdict(list)
    groups: dict[Wanted, list[Commit]] = defaultdict(list)
    for commit in commits:
        reading = locator.convention.read(commit.message)
        if not (claim := reading.claim) or claim.revert or claim.repository:
            continue
        if claim.number:
            by_number[claim.number].append(commit)
        # A squash of several is judged by its own content alone.
        entries = {entry for sha in reading.commits if (entry := upstream.history.get(sha))}
        if len(entries) == 1 and commit.sha in concerned:
            groups[wanted_commit(upstream, locator.commit(entries.pop().sha))].append(commit)
    numbers = [number for number, group in by_number.items() if any(c.sha in concerned for c in group)]
    for number, landing in upstream.landings(upstream.pulls(numbers).values() if numbers else ()).items():
        groups[Wanted(upstream, landing, None)] = by_number[number]
    cases = [Case(group, each.landing.span, None if each.commit else each.landing) for each, group in groups.items()]
    return {
        commit.sha: Source(wanted, all(other.content == "identical" for other in comparisons))
        for (wanted, group), comparisons in zip(groups.items(), locator.comparer.compare(cases), strict=True)
        for commit, comparison in zip(group, comparisons, strict=True)
        if comparison.related
    }
