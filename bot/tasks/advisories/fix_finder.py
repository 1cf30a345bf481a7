"""Ranking the changes that may be the fix of an advisory which names none. A candidate proves nothing."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.changes import PathRules
from bot.git.objects import Commit
from bot.git.patches import Span
from bot.git.run import Git
from bot.project.osv.records import Advisory
from bot.tasks.advisories.flaw_words import advisories_named_in, may_name_a_flaw, remedies_for, terms_of, words_in
from bot.tasks.advisories.numbering import FixedRelease
from bot.tasks.advisories.release_changes import ReleaseChange, changes_in
from bot.tasks.advisories.release_index import ReleaseIndex
from bot.tasks.pick.steps import PRIVATE_FIX

MOST_CANDIDATES = 5
# Once a run has read so many changes, it reads no further release.
_MOST_CHANGES = 6000
_LONGEST_DETAILS = 2000
# Fitted to records that do name their fix. docs/figures.md says how well they do on others.
_WEIGHTS = {
    "names it": 3.0,
    "names another": -0.5,
    "was private": 1.6,
    "speaks of security": 1.6,
    "speaks of an attack": 1.5,
    "is in every release": 3.2,
    "edits the language": 2.2,
    "hardens": 0.7,
    "adds a guard": 1.0,
    "is routine": -1.4,
    "is late": 2.8,
    "title matches": 1.7,
    "message matches": 0.5,
    "paths match": 0.5,
    "tests match": 0.8,
    "all matches": 1.0,
    "remedy matches": 1.6,
    "remedies named": 1.3,
}
_LANGUAGES = {
    "Go": (".go", ".c"),
    "npm": (".js", ".mjs", ".cjs", ".ts", ".jsx", ".tsx"),
    "PyPI": (".py", ".pyx", ".c", ".cc", ".rs"),
    "Maven": (".java", ".kt", ".scala", ".groovy"),
    "crates.io": (".rs",),
    "RubyGems": (".rb", ".c"),
    "NuGet": (".cs",),
}
_ATTACK = re.compile(r"\b(?:malformed|attack|spoof|malicious|crafted|fuzz|untrusted|exploit)", re.I)
_HARDENS = re.compile(
    r"\b(?:validat|check|limit|prevent|reject|restrict|sanitiz|escap|bound|enforc|harden|guard|verif|ensure|disallow"
    r"|avoid|protect|requir)",
    re.I,
)
_ROUTINE = re.compile(
    r"\A(?:\[.*?\]:? *)?(?:chore|docs?|ci|build|tests?|style|refactor|bump|prepare|release|feat|perf)\b"
    r"|\b(?:release|changelog|version)s?\b.*\d\.\d|\brelease.notes",
    re.I,
)
_GUARD = re.compile(r"\s*(?:\} else )?if\b|.*\b(?:Errorf|errors\.New|raise|throw)\b")


@dataclass(frozen=True)
class Candidate:
    commit: Commit
    # The fixed version that it came with.
    version: str
    # The names of the signals that speak for it, and the words that its message shares with the advisory.
    signals: frozenset[str]
    shared_words: tuple[str, ...]
    number: int | None = None
    title: str = ""


class FixFinder:
    def __init__(self, git: Git, rules: PathRules) -> None:
        self._git = git
        self._rules = rules
        self._indexes: dict[Span, ReleaseIndex] = {}

    def candidates(self, advisory: Advisory, release: FixedRelease, others: Sequence[FixedRelease]) -> list[Candidate]:
        """From the changes of one fixed release, the likeliest first. `others` are the advisory's other ones."""
        if not (index := self._index(release)):
            return []
        description = f"{advisory.summary} {advisory.details[:_LONGEST_DETAILS]}"
        terms = terms_of(description)
        remedies = remedies_for(description)
        elsewhere = list(filter(None, map(self._index, others)))
        matches = {
            "title matches": _shares(index.scores(terms, title=1)),
            "message matches": _shares(index.scores(terms, message=1)),
            "paths match": _shares(index.scores(terms, paths=1)),
            "tests match": _shares(index.scores(terms, tests=1)),
            "all matches": list(map(math.log1p, index.scores(terms))),
            "remedy matches": _shares(index.scores(remedies)),
        }
        rated = []
        for place, change in enumerate(index.changes):
            words = set(words_in(change.messages).lower().split())
            signals = _signals(advisory, change) | {name: scores[place] for name, scores in matches.items()}
            signals["is late"] = (1 + place) ** -0.5
            signals["remedies named"] = math.log1p(len(words.intersection(remedies)))
            signals["is in every release"] = sum(other.has_like(change) for other in elsewhere) / (len(elsewhere) or 1)
            strong = frozenset(name for name, value in signals.items() if value >= 1)
            candidate = Candidate(change.commit, release.version, strong, tuple(filter(words.__contains__, terms)))
            rated.append((sum(_WEIGHTS[name] * value for name, value in signals.items()), candidate))
        return [candidate for _, candidate in sorted(rated, key=lambda each: -each[0])[:MOST_CANDIDATES]]

    def _index(self, release: FixedRelease) -> ReleaseIndex | None:
        if release.span not in self._indexes and sum(len(x.changes) for x in self._indexes.values()) < _MOST_CHANGES:
            self._indexes[release.span] = ReleaseIndex(changes_in(self._git, self._rules, release.span))
        return self._indexes.get(release.span)


def _signals(advisory: Advisory, change: ReleaseChange) -> dict[str, float]:
    messages = "\n".join(change.messages)
    titles = "\n".join(change.titles)
    named = advisories_named_in("\n".join((messages, *change.lines, *change.test_lines)))
    ecosystems = {entry.package.ecosystem for entry in advisory.affected if entry.package}
    endings = tuple(ending for name in ecosystems for ending in _LANGUAGES.get(name, ())) or ("",)
    is_code = any(path.endswith(endings) for path in change.paths)
    is_routine = bool(_ROUTINE.search(titles))
    names_it = any(map(advisory.is_named, named))
    return {
        # A release's notes name it too.
        "names it": names_it * (1 if is_code and not is_routine else 0.4),
        "names another": bool(named) and not names_it,
        "was private": change.commit.subject.startswith(PRIVATE_FIX),
        "speaks of security": may_name_a_flaw(messages),
        "speaks of an attack": bool(_ATTACK.search(messages)),
        "edits the language": is_code,
        "hardens": bool(_HARDENS.search(titles)),
        "adds a guard": any(map(_GUARD.match, change.lines)),
        "is routine": is_routine,
    }


def _shares(scores: Sequence[float]) -> list[float]:
    best = max(scores, default=0) or 1
    return [score / best for score in scores]
