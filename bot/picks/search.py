"""Finding upstream commits that changed the same lines as a patch, without diffing upstream's history."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable

from bot.git.objects import iter_blobs
from bot.git.patches import FileChange, Patch
from bot.picks.overlap import exact_lines
from bot.upstream.source import Upstream

_FILES = 4
_LINES_PER_FILE = 12
_VERSIONS_PER_FILE = 1500
_SHORTEST_LINE = 4


class LineSearch:
    """A few telling lines are counted in each version of a few files; a commit that moves the count is a lead."""

    def __init__(self, upstream: Upstream, among: Container[str] | None = None) -> None:
        self._upstream, self._among = upstream, among

    def commits_like(self, patch: Patch, most: int) -> list[str]:
        """The best lead first."""
        scores: Counter[str] = Counter()
        searched, searched_source = 0, False
        for file in _most_telling(patch)[: _FILES * 4]:
            # Lock files are long, change all the time, and say nothing that their manifest does not.
            if file.generated and searched_source:
                break
            touches = self._upstream.history.touches(file.path, _VERSIONS_PER_FILE)
            if not touches:
                continue
            searched_source = searched_source or not file.generated
            touches = [touch for touch in touches if self._among is None or touch.sha in self._among]
            probes = _probes(file)
            counts: dict[str, list[int]] = defaultdict(lambda: [0] * _LINES_PER_FILE)
            blobs = (blob for touch in touches for blob in (touch.new_blob, touch.old_blob) if blob.strip("0"))
            for blob, data in iter_blobs(self._upstream.git, blobs if probes else []):
                counts[blob] = [sign * data.count(text) for sign, text in probes]
            for touch in touches:
                old, new = counts[touch.old_blob], counts[touch.new_blob]
                moved = sum(after > before for before, after in zip(old, new, strict=False))
                same_result = touch.new_blob == file.new_blob
                scores[touch.sha] += 100 * moved // max(len(probes), 1) + 50 * same_result
            searched += 1
            if searched == _FILES:
                break
        return [sha for sha, score in scores.most_common(most) if score >= 30]


def _most_telling(patch: Patch) -> list[FileChange]:
    return sorted(patch.files, key=lambda file: (file.generated, -min(sum(hunk.size for hunk in file.hunks), 50)))


def _probes(file: FileChange) -> list[tuple[int, bytes]]:
    """Long lines from all over the change, each with +1 if it is added and -1 if it is removed."""
    changed = [line for line in exact_lines(file) if line[:1] in b"+-" and len(line[1:].strip()) >= _SHORTEST_LINE]
    # Indentation differs between branches, so it counts only where nothing else changed.
    balance = _balance((line[:1], line[1:].strip()) for line in changed) or _balance(
        (line[:1], b"\n" + line[1:]) for line in changed
    )
    # What is added says more: the lines removed depend on where the fork stood.
    ranked = sorted(balance, key=lambda text: (balance[text] < 0, -min(len(text), 30)))
    wide = ranked[: max(_LINES_PER_FILE, len(ranked) // 2)]
    chosen = wide[:: max(1, len(wide) // _LINES_PER_FILE)][:_LINES_PER_FILE]
    return [(1 if balance[text] > 0 else -1, text) for text in chosen]


def _balance(lines: Iterable[tuple[bytes, bytes]]) -> dict[bytes, int]:
    counts: Counter[bytes] = Counter()
    for sign, text in lines:
        counts[text] += 1 if sign == b"+" else -1
    return {text: count for text, count in counts.items() if count}
