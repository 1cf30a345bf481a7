"""Finding the upstream pull request or commit that a commit came from. Every lead is confirmed by content."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace

from bot.base.errors import Unavailable
from bot.changes.comparer import Case, Comparer
from bot.changes.line_search import LineSearch
from bot.changes.model import Comparison
from bot.changes.similarity import LEAST_SHARE
from bot.conventions.model import Reading
from bot.git.objects import Commit, read_commits
from bot.upstream.history import Entry
from bot.upstream.mentions import plain_title
from bot.upstream.model import Landing
from bot.upstream.source import Upstream

_TRAILER = re.compile(r"\b(?:cherry[- ]picked from commit|upstream[- ]commit:?)\s+([0-9a-f]{7,40})\b", re.I)
_SUFFIX = re.compile(r"\(#(\d{1,9})\)")
_LEADS_BY_LINES = 5
_LEADS_BY_TITLE = 3
# A carry of more files is a vendored tree, which takes long to read and has no one origin.
_MOST_OWN_FILES = 500
# Twins differ a little where a release branch needed adapting.
_TWIN_MARGIN = 0.2


@dataclass(frozen=True)
class Origin:
    # None for a commit that upstream has without a known pull request.
    number: int | None
    sha: str
    comparison: Comparison
    on_default: bool
    # Only known of a commit that was looked for by itself.
    subject: str = ""
    has_same_title: bool = False
    # Written later, under another title, as when a release's changelog is copied to the default branch.
    is_forward_port: bool = False


class OriginFinder:
    def __init__(self, upstream: Upstream, comparer: Comparer, among: Container[str] | None = None) -> None:
        """`among` narrows the search by lines to those commits."""
        self._upstream, self._comparer = upstream, comparer
        self._search = LineSearch(upstream, among)

    def find(self, commit: Commit, reading: Reading) -> Origin | None:
        # If the fork has had that commit all along, upstream has since undone it, and this is the fork's own choice.
        found = self.candidates(commit, reading)
        inherited = self._comparer.ancestors_among(commit, (origin.sha for origin in found))
        return _best([origin for origin in found if origin.sha not in inherited])

    def find_commit(self, commit: Commit, reading: Reading) -> Origin | None:
        """The one commit to cite: a merge only where no single commit will do."""
        history = self._upstream.history
        leads = [entry for found in self._leads(commit, reading) or () for entry in found]
        tried = self._try(commit, leads)
        if not any(comparison.content == "identical" for comparison in tried.values()):
            merges = (history.get(entry.landing) for entry in leads)
            tried |= self._try(commit, [merge for merge in merges if merge and merge not in leads])
        written = read_commits(self._upstream.git, [entry.sha for entry in tried])

        def described(entry: Entry, comparison: Comparison) -> Origin:
            origin = Origin(history.number_of(entry), entry.sha, comparison, entry.on_default, entry.subject)
            if entry.title == plain_title(reading.title):
                return replace(origin, has_same_title=True)
            return replace(origin, is_forward_port=written[entry.sha].authored_at > commit.committed_at)

        found = {entry: described(entry, comparison) for entry, comparison in tried.items()}
        closest = max((origin.comparison.share for origin in found.values()), default=0)

        def rank(entry: Entry) -> tuple[float, ...]:
            """Of twins the older is the original: a default branch may merge its release branches back."""
            comparison = found[entry].comparison
            fit = comparison.share >= closest - _TWIN_MARGIN, comparison.exact, comparison.content == "identical"
            standing = entry.on_default, not history.reverts_of(entry), found[entry].has_same_title
            return not found[entry].is_forward_port, *fit, *standing, comparison.share, not entry.is_merge, -entry.at

        return found[max(found, key=rank)] if found else None

    def _try(self, commit: Commit, entries: list[Entry]) -> dict[Entry, Comparison]:
        """Those that its content confirms, and that it does not descend from."""
        entries = list(dict.fromkeys(entries))
        results = self._comparer.compare([Case([commit], entry.span, thorough=False) for entry in entries])
        return {
            entry: comparison
            for entry, [comparison] in zip(entries, results, strict=True)
            if _confirms(comparison) and not self._comparer.descends_from(commit, entry.sha)
        }

    def candidates(self, commit: Commit, reading: Reading) -> list[Origin]:
        """Every confirmed origin, in the order of the leads."""
        if not (found := self._leads(commit, reading)):
            return []
        by_commit, by_title = found
        numbers = self._upstream.numbers_of([*by_commit, *by_title])
        leads: list[tuple[int | None, Entry | None]] = [
            *((numbers.get(entry.sha), entry) for entry in by_commit),
            *((int(number), None) for number in _SUFFIX.findall(commit.subject)[-2:]),
            *((numbers.get(entry.sha), entry) for entry in by_title),
        ]
        return self._confirm(commit, list(dict.fromkeys(leads)))

    def _leads(self, commit: Commit, reading: Reading) -> tuple[list[Entry], list[Entry]] | None:
        """By id or by lines, and by title. None if the commit is not worth a search."""
        is_own = reading.well_formed and reading.claim and reading.claim.kind != "pick"
        if is_own and self._comparer.is_wider_than(commit, _MOST_OWN_FILES):
            return None
        patch = self._comparer.patches([commit])[commit.sha]
        if not patch.files or patch.too_large:
            return None
        history = self._upstream.history
        shas = [*_TRAILER.findall(commit.message)[-3:], *filter(None, [reading.sha]), *reading.commits[-3:]]
        shas += self._search.commits_like(patch, _LEADS_BY_LINES)
        by_commit = [entry for sha in shas if (entry := history.get(sha.lower()))]
        by_title = history.titled(reading.title, _LEADS_BY_TITLE) if reading.title else []
        return by_commit, by_title

    def _confirm(self, commit: Commit, leads: list[tuple[int | None, Entry | None]]) -> list[Origin]:
        pulls = self._upstream.pulls(number for number, _ in leads if number)
        if problem := next((pull.problem for pull in pulls.values() if pull.state == "unknown"), None):
            raise Unavailable(problem)
        landings = self._upstream.landings(pulls.values())
        trials: dict[tuple[str, str], tuple[Landing | None, str, bool]] = {}
        for number, entry in leads:
            landing = landings.get(number or 0)
            if landing and entry and entry.landing not in landing.commits:
                landing = None  # the number belongs to an imported history
            if landing:
                trials.setdefault(landing.span, (landing, landing.after, landing.on_default))
            if entry:
                # The commit alone, too: the rest of its pull request may have rewritten its lines.
                trials.setdefault(entry.span, (landing, entry.sha, entry.on_default))
        results = self._comparer.compare([Case([commit], span, thorough=False) for span in trials])
        return [
            Origin(landing.pull.number if landing else None, sha, comparison, on_default)
            for (landing, sha, on_default), [comparison] in zip(trials.values(), results, strict=True)
            if _confirms(comparison)
        ]


def _confirms(comparison: Comparison) -> bool:
    """Many pull requests raise the same module, so that alone names no origin."""
    return comparison.related and comparison.share > LEAST_SHARE


def _best(origins: list[Origin]) -> Origin | None:
    if not origins:
        return None
    closest = max(origin.comparison.share for origin in origins)

    def rank(origin: Origin) -> tuple[bool, bool, bool, bool, float, bool]:
        comparison = origin.comparison
        close = comparison.share >= closest - _TWIN_MARGIN
        identical = comparison.content == "identical"
        return close, bool(origin.number), comparison.exact, origin.on_default, comparison.share, identical

    return max(origins, key=rank)
