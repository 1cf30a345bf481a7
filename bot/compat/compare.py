"""Comparisons made from patches alone, and the first view of differences."""

from collections.abc import Iterable, Sequence

from bot.git.patches import FileChange, Patch
from bot.picks.compare.align import Alignment
from bot.picks.compare.bumps import compare_bumps
from bot.picks.compare.classify import Classifier, Study
from bot.picks.compare.dependencies import manifest_kind
from bot.picks.compare.findings import Finder
from bot.picks.compare.generated import excused
from bot.picks.compare.manifests import Manifests
from bot.picks.compare.model import Comparison, Excerpt, Original
from bot.picks.compare.order import lines_with
from bot.picks.compare.paths import PathRules


class Siblings:
    """Without the files, the lines that a patch removes and adds stand in for them."""

    def __init__(
        self, patches: Sequence[Patch], net: Alignment, originals: Sequence[Original], rules: PathRules
    ) -> None:
        self._patches, self._net, self._originals, self._rules = patches, net, originals, rules

    def classify(self) -> list[Comparison]:
        net = self._net
        texts: dict[str, list[str]] = {}
        for file in (*net.theirs.files, *net.ours.files):
            texts |= {file.old_blob: _side(file, b"-"), file.new_blob: _side(file, b"+")}
        manifests = _manifests(net.ours.files)
        bump = compare_bumps(manifests.changes, _manifests(net.theirs.files).changes)
        passed = excused(net, manifests, bump, self._rules)
        unproved = [file for file in net.ours.files if file.path not in net.proved and file.path not in passed]
        left_out = [file.path for file in net.unpaired[1] if file.path not in net.whole]
        findings = Finder(net, None).find(unproved, texts)
        study = Study(net, findings, passed, (), left_out, self._originals, bump=bump, manifests=manifests)
        return Classifier(self._patches, study, self._rules).classify()


def same_bump(ours: Iterable[FileChange], theirs: Iterable[FileChange]) -> bool:
    return compare_bumps(_manifests(ours).changes, _manifests(theirs).changes).same


def diff_lines(excerpts: Sequence[Excerpt], most: int | None = None) -> list[str]:
    lines = [line for excerpt in excerpts for line in (f"@@ {excerpt.path} @@", *excerpt.lines)]
    if most is not None and len(lines) > most + 1:
        return [*lines[:most], f"@@ {len(lines) - most} more lines @@"]
    return lines


def _side(file: FileChange, sign: bytes) -> list[str]:
    return [f"{line}\n" for hunk in file.hunks for line in lines_with(sign, hunk)]


def _manifests(files: Iterable[FileChange]) -> Manifests:
    manifests = [file for file in files if manifest_kind(file.path) and not file.generated]
    return Manifests(*({file.path: _side(file, sign) for file in manifests} for sign in (b"-", b"+")))
