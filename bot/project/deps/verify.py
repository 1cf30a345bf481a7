"""Holding the vendored files of a Go module against trusted copies of the same version."""

import posixpath
from collections.abc import Collection, Mapping, Sequence

from bot.git.objects import read_file
from bot.git.run import Git
from bot.git.trees import list_files
from bot.project.deps.module_source import ModuleSource, ModuleStore, NotOffered
from bot.project.deps.vendoring import VendoredModule, Vendoring, VendoringState, local_folder, packages_of


class VendoredCopy:
    """The first source that has a file decides about it, and the first that has a package says what that needs."""

    def __init__(self, files: Mapping[str, str], removed: Collection[str] = ()) -> None:
        """`files` has the blob of each path inside the module. The copy had the `removed` paths before."""
        self._files = files
        self._removed = removed
        self.differing: set[str] = set()
        # For each file that somebody has edited or added, the blob that it should have; an empty id if none.
        self.patched: dict[str, str] = {}
        # No source so far has had these files, or these packages.
        self.unknown_files = set(files)
        self.unknown_packages = packages_of(files)

    @property
    def is_decided(self) -> bool:
        return not self.unknown_files and not self.unknown_packages

    def hold_against(self, source: ModuleSource, *, is_whole: bool) -> None:
        """A source that is not whole has only the packages that somebody needed."""
        decided = set(self.unknown_files) if is_whole else self.unknown_files & source.blobs.keys()
        self.differing |= {path for path in decided if not source.has(path, self._files[path])}
        theirs = packages_of(source.blobs)
        added = (path for path in self.unknown_files - source.blobs.keys() if packages_of([path]) & theirs)
        self.patched |= {path: source.blobs.get(path, "") for path in (*(self.differing & decided), *added)}
        self.unknown_files -= decided
        # A zip does not say which of its other files are embedded, so those that were vendored must stay.
        kept = (path for path in self._removed if path in source.blobs and is_vendored_with_its_package(path))
        lacking = (path for path in (*source.needed, *kept) if path not in self._files)
        self.differing |= {path for path in lacking if package_of(path, theirs) in self.unknown_packages}
        self.unknown_packages = set() if is_whole else self.unknown_packages - theirs


def package_of(path: str, packages: Collection[str]) -> str | None:
    """The nearest one above the file. A package may embed files from its subfolders."""
    folder = posixpath.dirname(path)
    while folder and folder not in packages:
        folder = posixpath.dirname(folder)
    return folder if folder in packages else None


def is_vendored_with_its_package(path: str) -> bool:
    """`go mod vendor` leaves some files out, and a fork's `.gitignore` often hides dotfiles."""
    name = posixpath.basename(path)
    return name not in ("go.mod", "go.sum") and not name.endswith("_test.go") and not name.startswith(".")


def files_of(module: VendoredModule, vendored: Mapping[str, str]) -> dict[str, str]:
    """Of files by their paths below `vendor/`, the module's own, by their paths inside it."""
    folder = f"{module.name}/"
    nested = tuple(f"{other}/" for other in module.nested)
    inside = (path for path in vendored if path.startswith(folder) and not path.startswith(nested))
    return {path.removeprefix(folder): vendored[path] for path in inside}


def local_source(git: Git, commit: str, module: VendoredModule) -> ModuleSource | None:
    """The module's own folder, if a `replace` takes it from the same repository."""
    folder = local_folder(module.root, module.pin)
    return None if folder is None else ModuleSource("", list_files(git, commit, folder), ())


def verify_vendoring(git: Git, commit: str, modules: Sequence[VendoredModule], proxy: ModuleStore) -> Vendoring:
    """All of each module's files count, so one that a bump left behind is found too."""
    differing = []
    obstacles = []
    vendored = {root: list_files(git, commit, f"{root}vendor/") for root in {module.root for module in modules}}
    for module in modules:
        if not (files := files_of(module, vendored[module.root])):
            continue
        try:
            source = local_source(git, commit, module) or proxy.source(*module.download)
        except NotOffered as error:
            obstacles.append(str(error))
            continue
        copy = VendoredCopy(files)
        copy.hold_against(source, is_whole=True)
        differing += [module.folder + path for path in sorted(copy.differing)]
        if source.h1 and not _is_summed(git, commit, module, source.h1):
            differing.append(f"{module.root}go.sum")
    state: VendoringState = "differs" if differing else "unverified" if obstacles else "verified"
    return Vendoring(state, tuple(dict.fromkeys(differing)), tuple(obstacles))


def _is_summed(git: Git, commit: str, module: VendoredModule, h1: str) -> bool:
    sums = read_file(git, commit, f"{module.root}go.sum")
    entries = (line.split() for line in (sums or b"").decode(errors="replace").splitlines())
    return sums is None or {entry[2] for entry in entries if entry[:2] == [*module.download] and entry[2:]} == {h1}
