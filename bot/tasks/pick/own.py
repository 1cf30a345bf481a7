"""The fork's own commits on other branches. A branch that has the original of a pick has no need of the pick."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from bot.changes import Case, Change, Comparison, Locator, Presence
from bot.git.objects import Commit
from bot.tasks.pick.steps import title_of
from bot.tasks.pick.wanted import Wanted, change_of, wanted_commit


@dataclass(frozen=True)
class Source:
    """What of upstream's a commit cites, and its content confirms."""

    wanted: Wanted
    # With the other commits that cite it, the commit is all of that and nothing else.
    identical: bool
    # It is proved to have no code of its own.
    exact: bool = True


@dataclass(frozen=True)
class Located:
    change: Change
    # By tip.
    presences: dict[str, Presence]
    source: Source | None = None


def is_marked_drop(locator: Locator, commit: Commit) -> bool:
    claim = locator.convention.read(commit.message).claim
    return bool(claim and claim.kind == "drop")


def own_changes(locator: Locator, commits: Sequence[Commit]) -> list[Commit]:
    """The commits that are neither merges nor upstream's."""
    return [commit for commit in commits if not (commit.is_merge or locator.upstream.history.get(commit.sha))]


def worth_keeping(locator: Locator, commits: Sequence[Commit]) -> list[Commit]:
    return [commit for commit in own_changes(locator, commits) if not is_marked_drop(locator, commit)]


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
            presences={tip: _either(own.presences[tip], of_cited[source.wanted][tip], source) for tip in tips},
            source=source,
        )
        if (source := sources.get(own.change.commit.sha))
        else own
        for own in found
    ]


def _either(own: Presence, original: Presence, source: Source) -> Presence:
    """The pick's own standing, unless that of its original says more."""
    if own.is_proved:
        return own
    if original.is_proved or (original.is_as_upstream and original.state == "partial"):
        if source.exact:
            return original
        remark = "the branch has upstream's original, but not what this pick does otherwise"
        return Presence(
            "partial", original.how, original.commits, has_original=True, lacking=own.lacking, remark=remark
        )
    is_undone = (original.state, own.state) == ("reverted", "missing")
    return replace(original, is_as_upstream=False) if is_undone else own


def _has_no_own_code(locator: Locator, commit: Commit, comparison: Comparison) -> bool:
    if comparison.exact or not comparison.proof:
        return comparison.exact
    [query] = locator.read([Change(commit, title_of(commit))])
    own = {gap.path for gap in comparison.proof.gaps if gap.kind not in ("left-out", "short")}
    return own <= {file.path for file in query.aside}


def _sources(locator: Locator, commits: Sequence[Commit], concerned: set[str]) -> dict[str, Source]:
    upstream = locator.upstream
    by_number: dict[int, list[Commit]] = defaultdict(list)
    groups: dict[Wanted, list[Commit]] = defaultdict(list)
    for commit in commits:
        reading = locator.convention.read(commit.message)
        claim = reading.claim
        history = upstream.history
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
        commit.sha: Source(
            wanted,
            all(other.content == "identical" for other in comparisons),
            _has_no_own_code(locator, commit, comparison),
        )
        for (wanted, group), comparisons in zip(groups.items(), locator.proving_comparer.compare(cases), strict=True)
        for commit, comparison in zip(group, comparisons, strict=True)
        if comparison.related
    }
