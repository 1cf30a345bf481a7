"""What one commit does and a sibling undoes. It is in no net change, yet a rebase or a bisection can meet it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from bot.base.diff import Line, remark
from bot.changes.compare.differences import as_lines, shown
from bot.changes.diff import marks, net_lines
from bot.git.patches import FileChange, Patch


def transient_lines(
    patches: Sequence[Patch], net: Patch, drafts: Callable[[], Iterable[Patch]]
) -> list[dict[str, list[Line]]]:
    """For each commit, its lines by path. Those that upstream's own commits have, `drafts`, are left out."""
    touched = Counter(path for patch in patches for file in patch.files for path in file.paths)
    found: list[dict[str, list[Line]]] = [{} for _ in patches]
    upstreams: list[FileChange] | None = None
    for own, patch in zip(found, patches, strict=True):
        for file in (file for file in patch.files if any(touched[path] > 1 for path in file.paths)):
            if undone := _changes([file]) - _changes(other for other in net.files if other.paths & file.paths):
                if upstreams is None:
                    upstreams = [other for draft in drafts() for other in draft.files]
                same = [other for other in upstreams if other.paths & file.paths]
                if undone := undone - sum((_changes([other]) for other in same), Counter[Line]()):
                    own[file.path] = list(undone.elements())
    return found


def _changes(files: Iterable[FileChange]) -> Counter[Line]:
    """Lines, modes, and stand-ins for content that is not kept as lines."""
    files = list(files)
    lines = map(shown, net_lines(files).elements())
    others = (remark(mark) for file in files for mark in marks(file))
    unread = (remark(f"content {file.new_blob}") for file in files if any(hunk.text is None for hunk in file.hunks))
    return Counter([*lines, *as_lines("+", [*others, *unread])])
