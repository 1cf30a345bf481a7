"""Whether upstream still stands by a change. Not every commit that takes one out says that it is a revert.

Code that upstream has moved or rewritten since still stands. This can only send a pick for approval.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bot.base.diff import texts_of
from bot.base.linediff import Edit, Text, edits, is_meaningful, squeezed
from bot.changes.code import not_code
from bot.changes.diff import significant
from bot.changes.paths import NOT_VENDORED, PathRules
from bot.changes.texts import read_texts
from bot.git.objects import iter_blobs, object_ids
from bot.git.patches import NO_BLOB, FileChange, Span, iter_changed_files, read_patches
from bot.git.run import Git
from bot.project.deps.bumps import module_changes
from bot.project.deps.manifests import read_manifest
from bot.project.deps.model import Pin, is_later
from bot.project.deps.vendoring import holds_versions, vendor_folder

# Of one change, and of the later commits to one of its files.
_MOST_FILES = 300
_MOST_COMMITS = 500


@dataclass(frozen=True)
class TakenOut:
    path: str
    # The commit that did it, on the first-parent line of upstream's branch.
    by: str


def taken_out(git: Git, rules: PathRules, changes: Mapping[Span, str]) -> dict[Span, list[TakenOut]]:
    """`changes` has the tip of the branch on which each landed."""
    listed = dict(iter_changed_files(git, list(changes))) if changes else {}
    files = {span: [file for file in listed[span] if not vendor_folder(file.path)] for span in changes}
    at_tip = object_ids(git, (f"{tip}:{file.path}" for span, tip in changes.items() for file in files[span]))
    found = {}
    for span, tip in changes.items():
        blobs = {file.path: at_tip.get(f"{tip}:{file.path}", NO_BLOB) for file in files[span]}
        edited_since = {file.path: file for file in files[span] if blobs[file.path] != file.new_blob}
        aside = not_code(git, span[1], blobs, rules) if edited_since else set()
        code = [file for path, file in edited_since.items() if path not in aside and not rules.is_listed(path)]
        gone = list(_RemovalSearch(git, span, tip).run(code[:_MOST_FILES], blobs))
        # Upstream deletes files whenever it reorganises. That undoes a change only along with the change's other edits.
        deleted = {file.path for file in code if file.old_blob == blobs[file.path] == NO_BLOB}
        only_adds = all(file.old_blob == NO_BLOB for file in files[span] if file.path not in aside)
        undoing = {each.by for each in gone if only_adds or each.path not in deleted}
        found[span] = [each for each in gone if each.by in undoing]
    return found


class _RemovalSearch:
    def __init__(self, git: Git, change: Span, tip: str) -> None:
        self._git = git
        self._change = change
        self._tip = tip
        self._added: dict[str, set[str]] = {}

    def run(self, files: Sequence[FileChange], at_tip: Mapping[str, str]) -> Iterator[TakenOut]:
        texts = read_texts(self._git, (b for file in files for b in (file.old_blob, file.new_blob, at_tip[file.path])))
        for file in files:
            before, after, tip = (texts.get(blob) for blob in (file.old_blob, file.new_blob, at_tip[file.path]))
            if holds_versions(file.path):
                commit = self._lowering(file, at_tip[file.path])
            elif before is None or after is None or tip is None:
                commit = self._restoring(file) if at_tip[file.path] == file.old_blob else None
            else:
                commit = self._undoing(file, _Undoing(before, after), Text(tip))
            if commit:
                yield TakenOut(file.path, commit)

    def _undoing(self, file: FileChange, change: "_Undoing", tip: Text) -> str | None:
        gone = [edit for edit in change.edits if change.is_gone(edit, tip)]
        later = self._later(file.path) if gone else []
        texts = read_texts(self._git, (blob for _, blob in later))
        for commit, blob in later:
            text = Text(texts.get(blob) or ())
            just_gone = [edit for edit in gone if change.is_gone(edit, text)]
            gone = [edit for edit in gone if edit not in just_gone]
            undone = (edit for edit in just_gone if change.is_as_before(edit, text))
            if any(not self._has_moved(change.new_lines(edit), commit) for edit in undone):
                return commit
            if not gone:
                break
        return None

    def _has_moved(self, lines: set[str], commit: str) -> bool:
        """Whether the commit that took the lines from their place has put most of them in another."""
        if lines and commit not in self._added:
            span = self._git.text("rev-parse", f"{commit}^"), commit
            patch = read_patches(self._git, [span], lambda _: False, NOT_VENDORED, ("--no-renames",))[span]
            self._added[commit] = {squeezed(text) for file in patch.files for text in texts_of("+", file.lines)}
        return bool(lines) and 2 * len(lines & self._added[commit]) >= len(lines)

    def _lowering(self, file: FileChange, tip: str) -> str | None:
        """The commit that took a module back below the version to which the change had raised it."""

        def pins(*blobs: str) -> Iterator[Mapping[str, Pin]]:
            data = dict(iter_blobs(self._git, blobs))
            for blob in blobs:
                manifest = read_manifest(file.path, data.get(blob, b""))
                yield manifest.pins if manifest else {}

        before, after, now = pins(file.old_blob, file.new_blob, tip)
        raised = [each for each in module_changes(file.path, before, after) if each.before and each.is_raised]
        lowered = [
            each
            for each in raised
            if (pin := now.get(each.name)) and is_later(each.after, pin) and not is_later(pin, each.before)
        ]
        later = self._later(file.path) if lowered else []
        for (commit, _), then in zip(later, pins(*(blob for _, blob in later)), strict=True):
            if any(is_later(each.after, then.get(each.name)) for each in lowered):
                return commit
        return None

    def _restoring(self, file: FileChange) -> str | None:
        return next((commit for commit, blob in self._later(file.path) if blob == file.old_blob), None)

    def _later(self, path: str) -> list[tuple[str, str]]:
        """Each commit that landed on the branch afterwards and changed the file, oldest first, with its blob."""
        options = ("--first-parent", "--reverse", self._tip, f"^{self._change[1]}")
        commits = self._git.text("rev-list", *options, "--", f":(top,literal){path}").split()[:_MOST_COMMITS]
        blobs = object_ids(self._git, (f"{commit}:{path}" for commit in commits))
        return [(commit, blobs.get(f"{commit}:{path}", NO_BLOB)) for commit in commits]


class _Undoing:
    """The edits of one file, and how to tell that a later version of the file is without one. No I/O."""

    def __init__(self, before: Sequence[str], after: Sequence[str]) -> None:
        self._before = Text(before)
        self._after = Text(after)
        self.edits = [edit for edit in edits(self._before.lines, self._after.lines) if any(self._lines(edit))]

    def new_lines(self, edit: Edit) -> set[str]:
        return set(self._lines(edit)[1])

    def is_gone(self, edit: Edit, file: Text) -> bool:
        """Whether the lines that it removed are back, and those that it added are not there."""
        removed, added = self._lines(edit)
        before, after, now = (text.squeezed for text in (self._before, self._after, file))
        fresh = [line for line in added if not before[line]]
        are_gone = not any(now[line] for line in fresh) if fresh else all(now[line] < after[line] for line in added)
        return are_gone and all(now[line] > after[line] for line in removed)

    def is_as_before(self, edit: Edit, file: Text) -> bool:
        """Whether its place reads as it did before, with nothing else instead."""
        lines = self._before.lines
        top = next(place for place in reversed(range(edit.start)) if is_meaningful(lines[place]))
        bottom = next(place for place in range(edit.end, len(lines)) if is_meaningful(lines[place]))
        return file.count(lines[top : bottom + 1]) > self._after.count(lines[top : bottom + 1])

    def _lines(self, edit: Edit) -> tuple[Counter[str], Counter[str]]:
        old = Counter(significant(self._before.lines[edit.start : edit.end]))
        new = Counter(significant(self._after.lines[edit.new_start : edit.new_end]))
        return old - new, new - old
