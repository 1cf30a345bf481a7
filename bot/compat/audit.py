"""Whether the target has caught up with a dependency bump. No I/O."""

from collections.abc import Callable

from bot.base.versions import version_key
from bot.compat.dependencies import Dependency, parse_dependency
from bot.git.patches import Patch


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
    return have.source != wanted.source or version_key(have.version) < version_key(wanted.version)
