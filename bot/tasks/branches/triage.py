"""Sorting what a branch lacks by what a release manager should do about it. These guesses only order and fold."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from bot.base.diff import texts_of
from bot.changes import Change, Locator, Query, looks_like_a_release
from bot.git.objects import Commit, is_ancestor, resolve
from bot.project.deps.vendoring import is_vendored
from bot.project.upstream.history import HistoryEntry, LaterCommit
from bot.project.upstream.mentions import mentions
from bot.tasks.branches.gap import Gap, GapGroup
from bot.tasks.branches.security import commits_of
from bot.tasks.pick.wanted import change_of, wanted_commit

# Not an address, which has four parts.
_NUMBER = re.compile(r"(?<![\d.])\d{1,9}(?:\.\d{1,9}){1,2}(?!\.?\d)")
_MOST_TARGETS = 5


def grouped(
    locator: Locator, gaps: Sequence[Gap], branch: str, source: str, inherited: Collection[Change]
) -> list[Gap]:
    found = []
    carried = set[str]()
    for gap, commits in zip(gaps, commits_of(locator, gaps), strict=True):
        queries = locator.read(gap.changes)
        paths = {path for query in queries for path in query.paths}
        gap = replace(
            gap, follows=_followed(locator, commits, branch), is_all_aside=all(q.is_all_aside for q in queries)
        )
        group = "overridden" if gap.first in inherited and not gap.is_security else _group(locator, gap, branch, source)
        # A commit that builds on an earlier one of the fork's own is lost with that one.
        if (
            group == "other"
            and gap.conflicts
            and carried.isdisjoint(paths)
            and _needs_other_code(locator, queries[0], branch)
        ):
            group = "no-such-code"
        elif not locator.upstream.history.get(gap.first.commit.sha):
            carried |= paths
        found.append(replace(gap, group=group))
    return found


def _group(locator: Locator, gap: Gap, branch: str, source: str) -> GapGroup:
    queries = locator.read(gap.changes)
    if gap.is_security:
        return "security"
    if all(looks_like_a_release(locator, query) or _is_passed_bump(locator, query, branch) for query in queries):
        return "release"
    if all(locator.rules.is_generated(path) for query in queries for path in query.paths) and _has_tool_marks(queries):
        return "generated"
    if gap.presence.has_original:
        return "adapted"
    if all(locator.at(change, source).state == "reverted" for change in gap.changes):
        return "withdrawn"
    if gap.presence.state != "missing":
        return "incomplete"
    return "follow-up" if gap.follows else "other"


def _has_tool_marks(queries: Iterable[Query]) -> bool:
    """A few vendored files without a version are a patch by hand, which is picked like any other."""
    return all(query.too_large or query.versions or not any(map(is_vendored, query.paths)) for query in queries)


def _is_passed_bump(locator: Locator, query: Query, tip: str) -> bool:
    """Whether it only raises versions in lines such as `tag: builder-4.19`, and the branch has later ones."""
    for file in query.code:
        removed = [text.rstrip() for text in texts_of("-", file.lines)]
        added = [text.rstrip() for text in texts_of("+", file.lines)]
        if not added or list(map(_shape, removed)) != list(map(_shape, added)):
            return False
        if any(_numbers(new) < _numbers(old) for old, new in zip(removed, added, strict=True)):
            return False
        there = {_shape(line): _numbers(line) for line in locator.lines_at(tip, file.path)}
        if not all(_numbers(line) and there.get(_shape(line), []) > _numbers(line) for line in added):
            return False
    return bool(query.code) and (not query.versions or locator.has_versions(query.change, tip))


def _shape(line: str) -> str:
    return _NUMBER.sub("#", line)


def _numbers(line: str) -> list[list[int]]:
    return [list(map(int, version.split("."))) for version in _NUMBER.findall(line)]


def _needs_other_code(locator: Locator, query: Query, tip: str) -> bool:
    """For a change that conflicts: whether the branch has none of the code that it edits."""
    return not query.versions and not query.is_all_aside and locator.lacks_what_it_edits(query, tip)


def _followed(locator: Locator, commits: Iterable[Commit], tip: str) -> tuple[LaterCommit, ...]:
    """The changes that these commits say they fix or revert, and that the branch has."""
    history = locator.upstream.history
    git = locator.bench.git
    shas = list[str]()
    for _, target in (each for commit in commits for each in mentions(commit.message)):
        if target.startswith("title:"):
            shas += [entry.sha for entry in history.titled(target.removeprefix("title:"), 1)]
        elif entry := history.hinted(target) if "@" not in target else _of_this_repository(locator, target):
            shas.append(entry.sha)
        elif not target.startswith("#"):
            shas += filter(None, [resolve(git, target)])
    found = []
    for commit in locator.commits(list(dict.fromkeys(shas))[:_MOST_TARGETS]):
        change = change_of(locator, wanted_commit(locator.upstream, commit))
        if is_ancestor(git, commit.sha, tip) or locator.at(change, tip).has_any:
            found.append(LaterCommit(commit.sha, change.title, change.number))
    return tuple(found)


def _of_this_repository(locator: Locator, target: str) -> HistoryEntry | None:
    number, _, name = target.partition("@")
    is_ours = (locator.upstream.name or f"/{name}").partition("/")[2] == name
    return locator.upstream.history.hinted(number) if is_ours else None
