"""The lines by which a change is traced: with their sign, and without whitespace, punctuation or imports. No I/O."""

from collections import Counter
from collections.abc import Iterable

from bot.git.patches import FileChange, Hunk
from bot.picks.compare.dependencies import manifest_kind, parse_dependency
from bot.picks.compare.order import telling

Signed = frozenset[str]

# Fewer may stand in a file by chance.
LEAST_TELLING_LINES = 3


def opposite(line: str) -> str:
    return ("-" if line[0] == "+" else "+") + line[1:]


def hunk_lines(path: str, hunk: Hunk) -> list[str]:
    """Versions in manifests are traced by module instead."""
    changed = hunk.lines
    if manifest_kind(path):
        changed = [line for line in changed if not parse_dependency(path, line)]
    texts = (line.decode(errors="surrogateescape") for line in changed)
    return [text[0] + line for text in texts for line in telling([text[1:]])]


def net(files: Iterable[FileChange]) -> Signed:
    """A line that only moves cancels out."""
    counts = Counter(line for file in files for hunk in file.hunks for line in hunk_lines(file.path, hunk))
    return frozenset(line for line, count in counts.items() if count > counts.get(opposite(line), 0))


def holding(lines: Iterable[str], before: Counter[str], now: Counter[str]) -> Signed:
    """Added lines of which a file has more than it had before the change, and removed ones of which it has fewer."""
    return frozenset(line for line in lines if (now[line[1:]] - before[line[1:]]) * (1 if line[0] == "+" else -1) > 0)
