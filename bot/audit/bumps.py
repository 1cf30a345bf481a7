"""Whether the target has caught up with a dependency bump. No I/O."""

import re
from collections.abc import Callable

from bot.git.patches import Patch
from bot.picks.dependencies import Dependency, parse_dependency

_VERSION = re.compile(r"(?:v|go)?(?P<numbers>\d+(?:\.\d+)*)(?P<early>[^+]*)")


def bump_covered(patch: Patch, read_target: Callable[[str], bytes | None]) -> bool:
    """True if the patch sets versions, and the target has each of those modules at no lower one, or not at all."""
    found = False
    for file in patch.files:
        lines = (line for hunk in file.hunks for line in hunk.lines if line.startswith(b"+"))
        wanted = [new for line in lines if (new := parse_dependency(file.path, line))]
        if file.generated or not wanted:
            continue
        manifest = read_target(file.path)
        if manifest is None:
            return False
        present = [have for line in manifest.splitlines() if (have := parse_dependency(file.path, b"+" + line))]
        if any(_is_behind(have, new) for new in wanted for have in present if have.name == new.name):
            return False
        found = True
    return found


def _is_behind(have: Dependency, wanted: Dependency) -> bool:
    return have.source != wanted.source or _order(have.version) < _order(wanted.version)


def _order(version: str) -> tuple[tuple[int, ...], bool, str]:
    """A pre-release comes before its release."""
    match = _VERSION.match(version)
    if not match:
        return (), False, version
    return tuple(map(int, match["numbers"].split("."))), not match["early"], match["early"]
