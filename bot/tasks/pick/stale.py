"""The generated files that a pick leaves to be made again."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.changes import PathRules
from bot.git.diffs import changed_paths
from bot.git.patches import Span
from bot.git.run import EMPTY_TREE, Git
from bot.project.deps.bumps import reaches
from bot.project.deps.imports import unvendored_imports
from bot.project.deps.manifests import LISTING
from bot.project.deps.tools import command_for
from bot.project.deps.vendoring import Mismatch, read_manifests, vendor_folder


@dataclass(frozen=True)
class Stale:
    # Generated files that conflicted, or are missing.
    paths: tuple[str, ...] = ()
    # Vendored modules that are not at the version which the manifest names.
    mismatches: tuple[Mismatch, ...] = ()
    # Go packages that the change imports, and that are not vendored.
    unvendored: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.paths or self.mismatches or self.unvendored)

    @property
    def command(self) -> str:
        """What makes them again. It is empty if only the project knows that."""
        roots = [*(each.root for each in self.mismatches), *([""] if self.unvendored else [])]
        return command_for([*self.paths, *(root + LISTING for root in roots)])


def stale_after(git: Git, start: str, head: str, conflicted: Iterable[str] = ()) -> Stale:
    """Upstream may not vendor what the fork does, so a pick without a conflict can leave old code there too."""
    if start == head:
        return Stale()
    paths = changed_paths(git, start, head)
    mismatches = read_manifests(git, paths, (start, head)).mismatches
    imports = unvendored_imports(git, (start, head)) if any(path.endswith(".go") for path in paths) else ()
    return Stale(tuple(dict.fromkeys(conflicted)), tuple(mismatches), tuple(imports))


def still_replaced(git: Git, change: Span, paths: Iterable[str], head: str) -> list[str]:
    """The Go modules that the change raises in vain, because the branch has a `replace` of its own for them."""
    manifests = [path for path in paths if path.rpartition("/")[2] == "go.mod"]
    if not manifests:
        return []
    have = read_manifests(git, manifests, (head, head))
    raised = (each for each in read_manifests(git, manifests, change).changes if each.is_raised)
    pins = ((each, have.pin(each.manifest, each.name)) for each in raised)
    return [each.name for each, pin in pins if pin and pin.replacement and not reaches(each, pin)]


def generated_roots(git: Git, rules: PathRules, commit: str) -> set[str]:
    """The commit's generated files, with each vendored tree as its folder. They are staged even if ignored."""
    return {vendor_folder(path) or path for path in filter(rules.is_generated, changed_paths(git, EMPTY_TREE, commit))}
