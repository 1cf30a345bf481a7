"""Lines that a pull request added and then took out again. They never landed, so they are not upstream's."""

from collections.abc import Sequence

from bot.base.diff import texts_of
from bot.changes import PathRules, all_loose_lines
from bot.git.objects import Commit, is_ancestor
from bot.git.patches import Patch, Span, read_patches
from bot.git.run import Git
from bot.project.upstream.history import HistoryEntry
from bot.project.upstream.model import Landing


class Withdrawals:
    def __init__(self, git: Git, rules: PathRules, head: str) -> None:
        self._git = git
        self._rules = rules
        self._head = head
        self._changes: dict[Span, tuple[set[str], set[str]]] = {}

    def of(
        self, commit: Commit, cited: Sequence[HistoryEntry], pulls: Sequence[Landing], rest: Sequence[HistoryEntry]
    ) -> list[HistoryEntry]:
        """Those of the pull requests' other commits that took out lines which the commit adds, and the range keeps."""
        landed = set[str]().union(*(added for added, _ in self._read([landing.span for landing in pulls])))
        theirs = set[str]().union(*(added - removed for added, removed in self._read([e.span for e in cited])))
        doubtful = theirs - landed
        # By content, since a message may name the later commit without having its change.
        for span in (commit.span, (commit.parent, self._head)):
            if doubtful:
                [(added, removed)] = self._read([span])
                doubtful &= added - removed
        if not doubtful:
            return []
        changes = zip(rest, self._read([entry.span for entry in rest]), strict=True)
        removing = [entry for entry, (added, removed) in changes if doubtful & (removed - added)]
        # If an earlier commit took a line out, the cited one only put it back.
        return [entry for entry in removing if any(is_ancestor(self._git, one.sha, entry.sha) for one in cited)]

    def _read(self, spans: Sequence[Span]) -> list[tuple[set[str], set[str]]]:
        """The lines of source that each change adds, and those that it removes."""
        unread = [span for span in spans if span not in self._changes]
        patches = read_patches(self._git, unread, self._rules.is_generated, self._rules.not_vendored) if unread else {}
        self._changes |= {span: _added_and_removed(patch) for span, patch in patches.items()}
        return [self._changes[span] for span in spans]


def _added_and_removed(patch: Patch) -> tuple[set[str], set[str]]:
    changed = all_loose_lines(file for file in patch.files if not file.generated)
    return set(texts_of("+", changed)), set(texts_of("-", changed))
