"""What else upstream has to say of a cited commit: its pull request, the rest of that, reverts and fixes."""

import logging
from collections.abc import Iterable, Sequence
from functools import cached_property

from bot.base.errors import BotError
from bot.base.names import SHORTEST_ID
from bot.changes import PathRules
from bot.git.damage import is_damage
from bot.git.objects import iter_messages
from bot.git.run import Git, lines
from bot.project.conventions.model import Convention
from bot.project.upstream.history import HistoryEntry, LaterCommit
from bot.project.upstream.mentions import plain_title
from bot.project.upstream.model import Landing
from bot.project.upstream.source import MOST_ORIGINALS, Upstream
from bot.tasks.validate.model import Evidence
from bot.tasks.validate.verdict import is_convincing
from bot.tasks.validate.withdrawn import Withdrawals

log = logging.getLogger(__name__)


class FollowUpFinder:
    def __init__(self, upstream: Upstream, git: Git, convention: Convention, rules: PathRules, head: str) -> None:
        """`git` sees both upstream and `head`, the last commit of the range."""
        self._upstream = upstream
        self._git = git
        self._convention = convention
        self._head = head
        self._withdrawals = Withdrawals(git, rules, head)

    def note(self, everything: Sequence[Evidence]) -> None:
        picks = [evidence for evidence in everything if evidence.cited]
        landings = self._landings([entry for evidence in picks for entry in evidence.cited])
        # Whoever is told to cite a commit is not also told that it is missing.
        here = {entry.sha for evidence in picks for entry in evidence.cited}
        here |= {evidence.origin.sha for evidence in everything if evidence.origin and is_convincing(evidence.origin)}
        told: set[HistoryEntry] = set()
        for evidence in reversed(picks):
            self._note_later_commits(evidence, here)
            pulls = list(dict.fromkeys(landings[entry.sha] for entry in evidence.cited if entry.sha in landings))
            evidence.pull = pulls[0].pull if pulls else None
            if evidence.inherited or (evidence.comparison and not evidence.comparison.related):
                continue
            rest = [entry for landing in pulls for entry in self._commits_of(landing) if entry not in evidence.cited]
            # Once for each pull request, after its last commit.
            evidence.left_out = _named(self._lacking([entry for entry in rest if entry not in told], here))
            told.update(rest)
            if rest and evidence.comparison:
                later = self._withdrawals.of(evidence.commit, evidence.cited, pulls, rest[-MOST_ORIGINALS:])
                evidence.withdrawn_by = _named(later)

    def _note_later_commits(self, evidence: Evidence, here: set[str]) -> None:
        history = self._upstream.history
        evidence.reverts, evidence.all_fixes = (
            tuple(dict.fromkeys(later for entry in evidence.cited for later in find(entry)))
            for find in (history.reverts_of, history.fixes_of)
        )
        fixes = [history.get(fix.sha) for fix in evidence.all_fixes if fix not in evidence.reverts]
        lacking = {entry.sha for entry in self._lacking(list(filter(None, fixes)), here)}
        evidence.fixes = tuple(fix for fix in evidence.all_fixes if fix.sha in lacking)

    def _landings(self, cited: Sequence[HistoryEntry]) -> dict[str, Landing]:
        """The pull request of each commit. These only add to the notes, so a failed lookup costs no verdict."""
        upstream = self._upstream
        try:
            numbers = upstream.numbers_of(cited)
            pulls = upstream.pulls(set(numbers.values())).values()
            upstream.made_do |= any(pull.problem for pull in pulls)
            landings = upstream.landings(pulls)
        except BotError as error:
            if is_damage(error):
                raise
            log.warning("%s", error)
            upstream.made_do = True
            return {}
        found = ((entry, landings.get(numbers.get(entry.sha, 0))) for entry in cited)
        return {entry.sha: landing for entry, landing in found if landing and entry.landing in landing.commits}

    def _commits_of(self, landing: Landing) -> list[HistoryEntry]:
        members = (entry for sha in landing.commits for entry in self._upstream.history.members(sha))
        return [entry for entry in members if not entry.is_merge]

    def _lacking(self, entries: Sequence[HistoryEntry], here: set[str]) -> list[HistoryEntry]:
        """Those that neither the range nor the branch under it has, by citation, by title or by descent."""
        shas = {
            entry.sha
            for entry in entries
            if here.isdisjoint([entry.sha, entry.landing])
            and self._on_the_branch.isdisjoint([entry.sha[:SHORTEST_ID], entry.landing[:SHORTEST_ID], entry.title])
        }
        if not shas:
            return []
        shas &= set(self._git.text("rev-list", "--stdin", stdin=lines([*shas, f"^{self._head}"])).split())
        return [entry for entry in entries if entry.sha in shas]

    @cached_property
    def _on_the_branch(self) -> set[str]:
        """The titles of the branch's own commits, and the starts of the ids that they cite."""
        found = set()
        for *_, message in iter_messages(self._git, [self._head, *(f"^{tip}" for tip in self._upstream.tips.all)]):
            reading = self._convention.read(message)
            found |= {plain_title(reading.title), *(cited[:SHORTEST_ID] for cited in reading.commits)}
        return found


def _named(entries: Iterable[HistoryEntry]) -> tuple[LaterCommit, ...]:
    return tuple(LaterCommit(entry.sha, entry.subject, None) for entry in entries)
