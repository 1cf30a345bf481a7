"""What a proof found."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from bot.git.diffs import Entry

# `edits`:    the file is not the branch's file with upstream's edits.
# `left-out`: some or all of upstream's edits to it are not there.
# `short`:    a module does not reach the version that upstream's change gives.
# `version`:  a module moves to a version that nobody vouches for, or is removed.
# `lock`:     a lock file has an entry that nobody vouches for, or has lost one.
# `unknown`:  nothing trusted has this vendored file at that version.
# `differs`:  a trusted copy of that version has other content.
GapKind = Literal["edits", "left-out", "short", "version", "lock", "unknown", "differs"]


@dataclass(frozen=True, order=True)
class ProofGap:
    kind: GapKind
    path: str
    # The module, where the gap is about one.
    module: str = ""
    # A Go proxy has what is needed to decide it, and none was named.
    wants_proxy: bool = False


@dataclass(frozen=True)
class Proof:
    gaps: tuple[ProofGap, ...] = ()
    # Files in which git's cherry-pick conflicts, or whose code has moved, and which have exactly upstream's edits.
    resolved: tuple[str, ...] = ()

    @property
    def holds(self) -> bool:
        return not self.gaps

    @property
    def paths(self) -> list[str]:
        return sorted({gap.path for gap in self.gaps})

    def having(self, *kinds: GapKind) -> list[ProofGap]:
        return [gap for gap in self.gaps if gap.kind in kinds]


@dataclass(frozen=True)
class Sides:
    """One file: the change takes `base` to `theirs`, and the pick takes `ours` to `result`."""

    base: Entry
    theirs: Entry
    ours: Entry
    result: Entry
    # git has merged the change into the file already, so `base` is `ours`, and `theirs` is git's result.
    is_clean: bool

    @property
    def entries(self) -> Collection[Entry]:
        return self.base, self.theirs, self.ours, self.result
