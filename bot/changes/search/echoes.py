"""Where the fork's own changes undo upstream's, or repeat them. It goes by lines, so each finding is only a lead."""

from collections.abc import Collection, Iterator
from functools import cache

from bot.base.diff import Line
from bot.base.linediff import Text
from bot.changes.code import not_code
from bot.changes.diff import is_significant, net_significant_lines
from bot.changes.paths import PathRules
from bot.changes.search.line_search import LineSearch, keys_of
from bot.changes.texts import read_texts
from bot.git.diffs import changed_entries
from bot.git.objects import ancestors_among
from bot.git.patches import ABSENT, NO_BLOB, FileChange, Span, read_patches
from bot.git.run import Git
from bot.project.deps.manifests import kind_of
from bot.project.upstream.source import Upstream

# Of the files that the fork has changed.
MOST_FILES = 300


class Echoes:
    """In each method, the span `own` runs from upstream's commit under a branch to the branch."""

    def __init__(self, git: Git, upstream: Upstream, rules: PathRules) -> None:
        self._git = git
        self._rules = rules
        self._search = LineSearch(upstream)
        self._own_code = cache(self._read_own_code)
        self._entries = cache(lambda old, new: changed_entries(git, old, new, rules.not_vendored))

    def overridden(self, own: Span, paths: Collection[str]) -> set[str] | None:
        """Upstream's commits that last wrote a line which the fork takes out of these files, or the reverse.

        None if there are too many files to search. To edit a file is no loss of the commit that began it.
        """
        files = [file for file in self._own_code(own) if file.old_mode != ABSENT and file.old_path in paths]
        if len(files) > MOST_FILES:
            return None
        unmoved = net_significant_lines(self._own_code(own))
        return {sha for file in files for sha in self._last_writers(file, unmoved, own[0])}

    def undone(self, own: Span, work: Span) -> list[str]:
        """The files in which the fork takes back lines of this work of upstream's."""
        return [path for path, ours, theirs in self._meeting(own, work) if ours & {line.inverted for line in theirs}]

    def repeated(self, own: Span, work: Span) -> list[str]:
        """The files in which the fork makes some of the same edits as this work of upstream's."""
        return [path for path, ours, theirs in self._meeting(own, work) if ours & theirs]

    def _meeting(self, own: Span, work: Span) -> Iterator[tuple[str, frozenset[Line], set[Line]]]:
        """Each file of source that both change, with the fork's lines, and those that upstream brings in or ends."""
        entries = self._entries(*work)
        files = [file for file in self._own_code(own) if file.old_path in entries and self._is_source(file)]
        texts = read_texts(self._git, (blob for file in files for _, blob in entries[file.old_path]))
        for file in files:
            before, after = (Text(texts.get(blob) or [blob]).squeezed.keys() for _, blob in entries[file.old_path])
            theirs = {*(Line("+", text) for text in after - before), *(Line("-", text) for text in before - after)}
            yield file.path, net_significant_lines([file]), theirs

    def _is_source(self, file: FileChange) -> bool:
        return not kind_of(file.path) and self._rules.guard(file) not in ("owners file", "workflow")

    def _last_writers(self, file: FileChange, unmoved: Collection[Line], base: str) -> Iterator[str]:
        wanted = set(keys_of(x.inverted for x in file.lines if is_significant(x.text) and x.squeezed in unmoved))
        changes = (self._search.changes(file.old_path) if wanted else None) or {}
        is_deleted = file.new_mode == ABSENT
        touches = [x for x, lines in changes.items() if lines & wanted and (x.old_blob == NO_BLOB) == is_deleted]
        inherited = ancestors_among(self._git, (touch.sha for touch in touches), base)
        for touch in touches:
            if touch.sha in inherited and changes[touch] & wanted:
                wanted -= changes[touch]
                yield touch.sha

    def _read_own_code(self, own: Span) -> list[FileChange]:
        rules = self._rules
        patch = read_patches(self._git, [own], lambda _: False, rules.not_vendored)[own]
        files = [file for file in patch.files if kind_of(file.path) != "lock" and not rules.is_listed(file.path)]
        if unread := next((file for file in files if file.unreadable), None):
            raise self._git.failure(f"{unread.path} cannot be read")
        aside = not_code(self._git, own[0], [file.old_path for file in files], rules)
        return [file for file in files if file.old_path not in aside]
