"""Finding upstream commits that changed the same lines as a patch, without diffing upstream's history."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from functools import lru_cache

from bot.base.diff import Line
from bot.changes.diff import exact_lines
from bot.git.objects import iter_blobs
from bot.git.patches import FileChange, Patch
from bot.project.upstream.history import Touch
from bot.project.upstream.source import Upstream

_FILES = 4
_VERSIONS_PER_FILE = 1500
_REMEMBERED_FILES = 64
_SHORTEST_LINE = 4
_LEAST_SCORE = 30


class LineSearch:
    """Only the versions of a few of the patch's files are read, each once for all the commits that are searched."""

    def __init__(self, upstream: Upstream, among: Container[str] | None = None) -> None:
        self._upstream = upstream
        self._among = among
        self.changes = lru_cache(_REMEMBERED_FILES)(self._read_changes)

    def commits_like(self, patch: Patch, most: int) -> list[str]:
        """The best lead first."""
        scores: Counter[str] = Counter()
        searched: list[FileChange] = []
        for file in _most_telling(patch)[: _FILES * 4]:
            # Lock files are long, change all the time, and say nothing that their manifest does not.
            if len(searched) == _FILES or (file.generated and any(not other.generated for other in searched)):
                break
            changes = self.changes(file.path)
            if changes is None:
                continue
            searched.append(file)
            ours = keys_of(exact_lines(file))
            for touch, theirs in changes.items():
                shared = len(ours & theirs)
                # Of two commits that have all the lines, the one with less else is likelier.
                scores[touch.sha] += 100 * shared // max(len(ours), 1) + 10 * shared // max(len(theirs), 1)
                scores[touch.sha] += 50 * (touch.new_blob == file.new_blob)
        return [sha for sha, score in scores.most_common(most) if score >= _LEAST_SCORE]

    def _read_changes(self, path: str) -> dict[Touch, frozenset[int]] | None:
        """The lines that each of upstream's commits changed in the file; None if upstream has no such file."""
        touches = self._upstream.history.touches(path, _VERSIONS_PER_FILE)
        if not touches:
            return None
        touches = [touch for touch in touches if self._among is None or touch.sha in self._among]
        waiting: dict[str, set[Touch]] = defaultdict(set)
        for touch in touches:
            for blob in (touch.new_blob, touch.old_blob):
                waiting[blob].add(touch)
        nothing = "0" * 40
        versions: dict[str, bytes] = {nothing: b""}
        changes = dict.fromkeys(touches, frozenset[int]())
        for blob, data in iter_blobs(self._upstream.git, [blob for blob in waiting if blob != nothing]):
            versions[blob] = data
            for touch in [t for t in waiting[blob] if t.old_blob in versions and t.new_blob in versions]:
                changes[touch] = keys_of(_changed_lines(versions[touch.old_blob], versions[touch.new_blob]))
                for used in {touch.old_blob, touch.new_blob} - {nothing}:
                    waiting[used].discard(touch)
                    if not waiting[used]:
                        del versions[used]
        return changes


def _changed_lines(before: bytes, after: bytes) -> list[Line]:
    """Most of a long file stands before the first change or after the last, and is not split."""
    shorter = min(len(before), len(after))
    start = before.rfind(b"\n", 0, _alike(shorter, lambda i, j: before[i:j] == after[i:j])) + 1
    tail = _alike(
        shorter - start,
        lambda i, j: before[len(before) - j : len(before) - i] == after[len(after) - j : len(after) - i],
    )
    line_end = before.find(b"\n", len(before) - tail)
    tail = len(before) - line_end if line_end >= 0 else 0
    old, new = (Counter(text[start : len(text) - tail].split(b"\n")) for text in (before, after))
    differing = {line for line, _ in old.items() ^ new.items()}
    return [Line("+" if new[line] > old[line] else "-", line.decode(errors="surrogateescape")) for line in differing]


def _alike(length: int, is_same: Callable[[int, int], bool]) -> int:
    """How many bytes agree, found by halving."""
    low = 0
    high = length
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if is_same(low, middle) else (low, middle - 1)
    return low


def _most_telling(patch: Patch) -> list[FileChange]:
    return sorted(patch.files, key=lambda file: (file.generated, -min(sum(hunk.size for hunk in file.hunks), 50)))


def keys_of(lines: Iterable[Line]) -> frozenset[int]:
    """The lines to search for. Their indentation is dropped, since it differs between branches."""
    return frozenset(hash((line.sign, text)) for line in lines if len(text := line.text.strip()) >= _SHORTEST_LINE)
