"""Sorting what a branch lacks by what a release manager should do about it. This only orders and folds the list."""

import re
from collections.abc import Iterable
from typing import Literal

from bot.backport.wanted import change_of, wanted_commit
from bot.changes import Locator, Query
from bot.git.objects import Commit, is_ancestor, resolve
from bot.upstream.history import Entry, LaterCommit
from bot.upstream.mentions import mentions, plain_title

# In the order in which they are listed.
Group = Literal["security", "follow-up", "incomplete", "other", "release", "notes", "no-such-code"]
LEFT_OUT: tuple[Group, ...] = ("release", "notes", "no-such-code")

_VERSION = re.compile(r"\bv?\d+(?:\.(?:\d+|x))+[\w.+-]*")
_RELEASE_WORDS = re.compile(
    r"\b(?:[a-z]+-\d+|minor|chore|releas(?:e|ed|ing)|versions?|bump(?:ed|ing)?|prepar(?:e|ed|ing)|post|next|new|start"
    r"|development|dev|iteration|snapshot|changelog|notes|update[ds]?|maven|plugin|rc\d*|for|to|the|of|up|and)\b|\W"
)
_ABOUT_A_RELEASE = re.compile(r"\b(?:release|version)")
# Not an address, which has four parts.
_NUMBER = re.compile(r"(?<![\d.])\d{1,9}(?:\.\d{1,9}){1,2}(?!\.?\d)")
_MOST_TARGETS = 5


def is_release(locator: Locator, query: Query) -> bool:
    """Its title says only that, as in "Prepare release 1.2.1", and it changes nothing but numbers and notes."""
    title = plain_title(query.change.title)
    is_named = bool(_VERSION.search(title) or _ABOUT_A_RELEASE.search(title))
    if not is_named or _RELEASE_WORDS.sub("", _VERSION.sub("", title)):
        return False
    code = [f for f in query.code if not locator.rules.is_aside(f.path) and "version" not in f.path.lower()]
    lines = (line for file in code for hunk in file.hunks for line in hunk.lines)
    return all(re.search(rb"\d", line) or not line[1:].strip() for line in lines)


def is_passed_bump(locator: Locator, query: Query, tip: str) -> bool:
    """It changes only versions in lines such as `tag: builder-4.19`, and the branch has those lines with later ones."""
    for file in query.code:
        lines = [line.decode(errors="replace").rstrip() for hunk in file.hunks for line in hunk.lines]
        removed, added = ([line[1:] for line in lines if line[0] == sign] for sign in "-+")
        if not added or list(map(_shape, removed)) != list(map(_shape, added)):
            return False
        there = {_shape(line): _numbers(line) for line in locator.lines_at(tip, file.path)}
        if not all(_numbers(line) and there.get(_shape(line), []) > _numbers(line) for line in added):
            return False
    return bool(query.code) and (not query.versions or locator.has_versions(query.change, tip))


def _shape(line: str) -> str:
    return _NUMBER.sub("#", line)


def _numbers(line: str) -> list[list[int]]:
    return [list(map(int, version.split("."))) for version in _NUMBER.findall(line)]


def needs_other_code(locator: Locator, query: Query, tip: str) -> bool:
    """For a change that conflicts: whether the branch has none of the code that it edits."""
    return not query.versions and not query.is_all_aside and locator.lacks_what_it_edits(query, tip)


def followed(locator: Locator, commits: Iterable[Commit], tip: str) -> tuple[LaterCommit, ...]:
    """The changes that these commits say they fix or revert, and that the branch has."""
    history, git, shas = locator.upstream.history, locator.bench.git, list[str]()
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
        if is_ancestor(git, commit.sha, tip) or locator.locate([change], [tip], explain=False)[0][tip].has_any:
            found.append(LaterCommit(commit.sha, change.title, change.number))
    return tuple(found)


def _of_this_repository(locator: Locator, target: str) -> Entry | None:
    number, _, name = target.partition("@")
    is_ours = (locator.upstream.name or f"/{name}").partition("/")[2] == name
    return locator.upstream.history.hinted(number) if is_ours else None
