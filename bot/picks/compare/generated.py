"""Which generated files need not be read. The rest are source. No I/O."""

from bot.git.patches import ABSENT, FileChange
from bot.picks.compare.align import Alignment
from bot.picks.compare.bumps import Bump
from bot.picks.compare.manifests import Manifests, is_vendored
from bot.picks.compare.paths import PathRules


def excused(net: Alignment, ours: Manifests, bump: Bump, rules: PathRules) -> set[str]:
    regenerates = any(file.generated for file in net.theirs.files)
    upstreams = {row.name for row in bump.rows if row.is_upstreams}

    def is_excused(file: FileChange) -> bool:
        if is_upstreams_file(file, net):
            return True
        if not is_vendored(file.path):
            return regenerates or rules.is_listed(file.path) or ours.explains_listing(file.path)
        if not all(ours.is_in_changed_module(path) for path in file.paths):
            return False
        # Upstream has vendored this very file at this very version, and got something else.
        other, owner = net.pairs.get(file.path), ours.owner(file.path)
        both_have_it = other and other.path == file.path and ABSENT not in (file.new_mode, other.new_mode)
        return not (both_have_it and owner and owner[1] in upstreams)

    return {file.path for file in net.ours.files if file.generated and file.path not in net.proved and is_excused(file)}


def only_leaves(file: FileChange, ours: Manifests) -> bool:
    """It brings no code that is not excused. A bump leaves packages unused, and they go; to name them is enough."""
    moves_in = file.old_path != file.path and ours.is_in_changed_module(file.path)
    return file.generated and is_vendored(file.old_path) and (file.new_mode == ABSENT or moves_in)


def is_upstreams_file(file: FileChange, net: Alignment) -> bool:
    """Upstream generated the very same, from whatever start."""
    other = net.pairs.get(file.path)
    return bool(
        other
        and file.generated
        and other.generated
        and (file.new_mode, file.new_blob) == (other.new_mode, other.new_blob)
    )
