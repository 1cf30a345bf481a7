"""Finding the upstream pull request or commit that a commit came from. Every lead is confirmed by content."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from bot.base.errors import Unavailable
from bot.changes.compare.comparer import Case, Comparer
from bot.changes.compare.model import Comparison
from bot.changes.compare.similarity import LEAST_SHARE
from bot.changes.search.line_search import LineSearch
from bot.git.objects import Commit, read_commits
from bot.project.conventions.model import Reading
from bot.project.upstream.history import HistoryEntry
from bot.project.upstream.mentions import plain_title
from bot.project.upstream.model import Landing
from bot.project.upstream.source import Upstream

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


@dataclass(frozen=True)
class _Leads:
    """Upstream's commits, by how each was found."""

    commit: Sequence[HistoryEntry] = ()
    lines: Sequence[HistoryEntry] = ()
    title: Sequence[HistoryEntry] = ()
    was_searched: bool = True

    def names(self, sha: str) -> bool:
        """Whether the commit's message points to this commit of upstream's, or to one that it merged."""
        return any(sha in (entry.sha, entry.landing) for entry in (*self.commit, *self.title))


class OriginFinder:
    def __init__(self, upstream: Upstream, comparer: Comparer, among: Container[str] | None = None) -> None:
        """`among` narrows the search by lines to those commits."""
        self._upstream = upstream
        self._comparer = comparer
        self._search = LineSearch(upstream, among)

    def find(self, commit: Commit, reading: Reading) -> Origin | None:
        # If the fork has had that commit all along, upstream has since undone it, and this is the fork's own choice.
        found = self.candidates(commit, reading)
        inherited = self._comparer.ancestors_among(commit, (origin.sha for origin in found))
        return _best([origin for origin in found if origin.sha not in inherited])

    def find_commit(self, commit: Commit, reading: Reading) -> Origin | None:
        """The one commit to cite: a merge only where no single commit will do."""
        history = self._upstream.history
        found_by = self._leads(commit, reading)
        leads = [*found_by.commit, *found_by.lines, *found_by.title]
        tried = self._try(commit, leads, found_by)
        if not any(comparison.content == "identical" for comparison in tried.values()):
            merges = (history.get(entry.landing) for entry in leads)
            tried |= self._try(commit, [merge for merge in merges if merge and merge not in leads], found_by)
        written = read_commits(self._upstream.git, [entry.sha for entry in tried])

        def described(entry: HistoryEntry, comparison: Comparison) -> Origin:
            origin = Origin(history.number_of(entry), entry.sha, comparison, entry.on_default, entry.subject)
            if entry.title == plain_title(reading.title):
                return replace(origin, has_same_title=True)
            return replace(origin, is_forward_port=written[entry.sha].authored_at > commit.committed_at)

        found = {entry: described(entry, comparison) for entry, comparison in tried.items()}
        closest = max((origin.comparison.share for origin in found.values()), default=0)

        def rank(entry: HistoryEntry) -> tuple[float, ...]:
            """Of twins the older is the original: a default branch may merge its release branches back."""
            comparison = found[entry].comparison
            fit = comparison.share >= closest - _TWIN_MARGIN, comparison.exact, comparison.content == "identical"
            standing = entry.on_default, not history.reverts_of(entry), found[entry].has_same_title
            return not found[entry].is_forward_port, *fit, *standing, comparison.share, not entry.is_merge, -entry.at

        return found[max(found, key=rank)] if found else None

    def _try(self, commit: Commit, entries: list[HistoryEntry], found_by: _Leads) -> dict[HistoryEntry, Comparison]:
        """Those that its content confirms, and that it does not descend from."""
        entries = list(dict.fromkeys(entries))
        results = self._comparer.compare([Case([commit], entry.span, thorough=False) for entry in entries])
        return {
            entry: comparison
            for entry, [comparison] in zip(entries, results, strict=True)
            if _confirms(comparison, is_named=found_by.names(entry.sha))
            and not self._comparer.descends_from(commit, entry.sha)
        }

    def candidates(self, commit: Commit, reading: Reading) -> list[Origin]:
        """Every confirmed origin, in the order of the leads."""
        found_by = self._leads(commit, reading)
        if not found_by.was_searched:
            return []
        by_commit = [*found_by.commit, *found_by.lines]
        by_title = found_by.title
        numbers = self._upstream.numbers_of([*by_commit, *by_title])
        leads: list[tuple[int | None, HistoryEntry | None]] = [
            *((numbers.get(entry.sha), entry) for entry in by_commit),
            *((int(number), None) for number in _SUFFIX.findall(commit.subject)[-2:]),
            *((numbers.get(entry.sha), entry) for entry in by_title),
        ]
        return self._confirm(commit, list(dict.fromkeys(leads)), found_by)

    def _leads(self, commit: Commit, reading: Reading) -> _Leads:
        is_own = reading.well_formed and reading.claim and reading.claim.kind != "pick"
        if is_own and self._comparer.is_wider_than(commit, _MOST_OWN_FILES):
            return _Leads(was_searched=False)
        patch = self._comparer.patches([commit])[commit.sha]
        if not patch.files or patch.too_large:
            return _Leads(was_searched=False)
        history = self._upstream.history
        shas = [*_TRAILER.findall(commit.message)[-3:], *filter(None, [reading.sha]), *reading.commits[-3:]]
        by_commit = [entry for sha in shas if (entry := history.get(sha.lower()))]
        by_lines = [entry for sha in self._search.commits_like(patch, _LEADS_BY_LINES) if (entry := history.get(sha))]
        by_title = history.titled(reading.title, _LEADS_BY_TITLE) if reading.title else []
        return _Leads(by_commit, by_lines, by_title)

    def _confirm(
        self, commit: Commit, leads: list[tuple[int | None, HistoryEntry | None]], found_by: _Leads
    ) -> list[Origin]:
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
        numbered = {landings[number].after for number, entry in leads if not entry and number in landings}
        return [
            Origin(landing.pull.number if landing else None, sha, comparison, on_default)
            for (landing, sha, on_default), [comparison] in zip(trials.values(), results, strict=True)
            if _confirms(comparison, is_named=sha in numbered or found_by.names(sha))
        ]


def _confirms(comparison: Comparison, *, is_named: bool) -> bool:
    """Many pull requests set the same version or write the same line, so that alone names no origin."""
    return comparison.related and comparison.share > LEAST_SHARE and (is_named or not comparison.may_be_chance)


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
