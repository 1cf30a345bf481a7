"""Comparisons made from patches alone, and the first view of differences."""

from collections import Counter
from collections.abc import Iterable, Sequence

from bot.base.versions import version_key
from bot.changes.classify import Classifier
from bot.changes.conflicts import Expected
from bot.changes.departures import departures
from bot.changes.findings import Finding
from bot.changes.model import Comparison, Excerpt, Original
from bot.changes.order import lines_with
from bot.changes.paths import PathRules
from bot.changes.study import Study
from bot.compat.alignment import Alignment
from bot.compat.dependencies import parse_dependency
from bot.deps.bumps import ModuleChange, compare_bumps, module_changes
from bot.deps.model import Pin
from bot.git.patches import FileChange, Patch


class Siblings:
    """Without the files, the lines that a patch removes and adds stand in for them."""

    def __init__(
        self, patches: Sequence[Patch], net: Alignment, originals: Sequence[Original], rules: PathRules
    ) -> None:
        self._patches, self._net, self._originals, self._rules = patches, net, originals, rules

    def classify(self) -> list[Comparison]:
        net = self._net
        whole = {path for path in net.exact if path not in net.pairs or net.pairs[path].path in net.whole}
        differing = [file for file in net.ours.files if file.path not in whole]
        study = Study(
            net.ours,
            net.theirs,
            net.pairs,
            is_identical=bool(net.ours.files) and net.all_exact and net.all_whole,
            differing={file.path for file in differing},
            homes=net.pairs,
            findings={file.path: self._finding(file) for file in differing if not file.generated},
            excused={file.path for file in differing if file.generated},
            left_out=[file.path for file in net.unpaired[1] if file.path not in net.whole],
            originals=self._originals,
            bump=compare_bumps(_modules(net.ours.files), _modules(net.theirs.files)),
        )
        return Classifier(self._patches, study, self._rules).classify()

    def _finding(self, file: FileChange) -> Finding:
        other, before = self._net.pairs.get(file.path), _side(file, b"-")
        expected = (
            [*(line for line in before if line not in _side(other, b"-")), *_side(other, b"+")] if other else before
        )
        found = departures(file.path, before, Expected(expected), _side(file, b"+"))
        return Finding(found, only_omits=file.path in self._net.exact, is_opaque=file.opaque)


def same_bump(ours: Iterable[FileChange], theirs: Iterable[FileChange]) -> bool:
    return compare_bumps(_modules(ours), _modules(theirs)).same


def diff_lines(excerpts: Sequence[Excerpt], most: int | None = None) -> list[str]:
    lines = [line for excerpt in excerpts for line in (f"@@ {excerpt.path} @@", *excerpt.lines)]
    if most is not None and len(lines) > most + 1:
        return [*lines[:most], f"@@ {len(lines) - most} more lines @@"]
    return lines


def _side(file: FileChange, sign: bytes) -> list[str]:
    return [f"{line}\n" for hunk in file.hunks for line in lines_with(sign, hunk)]


def _modules(files: Iterable[FileChange]) -> list[ModuleChange]:
    def pins(file: FileChange, sign: bytes) -> dict[str, Pin]:
        lines = (line for hunk in file.hunks for line in hunk.lines if line.startswith(sign))
        found = filter(None, (parse_dependency(file.path, line) for line in lines))
        return {each.name: Pin(each.version, order=version_key(each.version)) for each in found}

    return [c for f in files if not f.generated for c in module_changes(f.path, pins(f, b"-"), pins(f, b"+"))]


def surplus(lines: Iterable[bytes], others: Iterable[bytes]) -> list[bytes]:
    """The lines, in order, that are left when each of the others has cancelled one."""
    available = Counter(others)
    left = []
    for line in lines:
        if available[line] > 0:
            available[line] -= 1
        else:
            left.append(line)
    return left
