"""What a change does to its manifests and to the modules that it vendors. No I/O."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from bot.base.versions import version_key
from bot.git.patches import FileChange, Patch
from bot.picks.compare.bumps import ModuleChange, module_changes
from bot.picks.compare.dependencies import Pin, manifest_kind, read_manifest, read_modules_txt
from bot.picks.compare.paths import is_lock_file

_VENDORED = re.compile(r"(|.*?/)(vendor|node_modules)/(.+)", re.S)
_MANIFESTS = {"vendor": "go.mod", "node_modules": "package.json"}
_MOST_PATCHED = 20
LISTING = "vendor/modules.txt"


@dataclass(frozen=True)
class VendoredModule:
    """A Go module whose version a change sets, in a fork that vendors it."""

    # The folder that holds `go.mod` and `vendor/`: empty, or ending in a slash.
    root: str
    name: str
    pin: Pin
    # Other modules whose folders lie inside this one's.
    nested: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mismatch:
    """A module that `go.mod` and `vendor/modules.txt` disagree about."""

    root: str
    name: str
    required: Pin | None
    vendored: Pin | None


def manifest_paths(patch: Patch) -> set[str]:
    """The files to read, before and after the change."""
    paths = {file.path for file in patch.files if manifest_kind(file.path) and not file.generated}
    roots = {path.removesuffix("go.mod") for path in paths if manifest_kind(path) == "go.mod"}
    for file in patch.files:
        if vendored := _VENDORED.fullmatch(file.path):
            paths.add(vendored[1] + _MANIFESTS[vendored[2]])
            if vendored[2] == "vendor":
                roots.add(vendored[1])
    return paths | {root + LISTING for root in roots}


class Manifests:
    def __init__(self, before: Mapping[str, Sequence[str]], after: Mapping[str, Sequence[str]]) -> None:
        """The lines of those of `manifest_paths` that exist."""
        self._before, self._after = (
            {path: _read(path, lines) for path, lines in side.items()} for side in (before, after)
        )
        paths = sorted({*before, *after})
        self._changed = {p: module_changes(p, self._before.get(p, {}), self._after.get(p, {})) for p in paths}
        self._changed_names = {path: {change.name for change in changes} for path, changes in self._changed.items()}
        self._names = {path: {*self._before.get(path, ()), *self._after.get(path, ())} for path in paths}

    @property
    def changes(self) -> list[ModuleChange]:
        return [change for path, changes in self._changed.items() if not path.endswith(LISTING) for change in changes]

    def owner(self, path: str) -> tuple[str, str] | None:
        """The manifest and the module of a vendored file. Modules nest, so the longest name counts."""
        vendored = _VENDORED.fullmatch(path)
        if not vendored:
            return None
        root, folder, rest = vendored.groups()
        manifest = root + _MANIFESTS[folder]
        while rest := rest.rpartition("/")[0]:
            if any(rest in self._names.get(listing, ()) for listing in (manifest, root + LISTING)):
                return manifest, rest
        return None

    def pin(self, manifest: str, name: str) -> Pin | None:
        return self._after.get(manifest, {}).get(name) or self._after.get(_listing_of(manifest), {}).get(name)

    def has_changed(self, manifest: str, name: str) -> bool:
        listed = _listing_of(manifest)
        # Before Go 1.17, `go.mod` left most indirect modules out, so only the listing shows that they moved.
        may_move = self._changed.get(manifest) or name in self._after.get(manifest, {})
        return name in self._changed_names.get(manifest, ()) or bool(
            may_move and name in self._changed_names.get(listed, ())
        )

    def is_in_changed_module(self, path: str) -> bool:
        owner = self.owner(path)
        return bool(owner and self.has_changed(*owner))

    def explains_listing(self, path: str) -> bool:
        return path.endswith(LISTING) and bool(self._changed.get(path))

    def vendored(self, paths: Iterable[str]) -> list[VendoredModule]:
        """The Go modules that these files lie in, and those that the listing gives another version."""
        owners = set(filter(None, map(self.owner, paths)))
        for path, changes in self._changed.items():
            if path.endswith(LISTING):
                owners.update((path.removesuffix(LISTING) + "go.mod", change.name) for change in changes)
        modules = []
        for manifest, name in sorted(owners):
            if manifest.endswith("go.mod") and self.has_changed(manifest, name) and (pin := self.pin(manifest, name)):
                known = {*self._after.get(manifest, ()), *self._after.get(_listing_of(manifest), ())}
                nested = tuple(sorted(other for other in known if other.startswith(f"{name}/")))
                modules.append(VendoredModule(manifest.removesuffix("go.mod"), name, pin, nested))
        return modules

    @property
    def mismatches(self) -> list[Mismatch]:
        """Those that the change brings about. An older one is not its author's to answer for."""
        found = []
        for path, listed in self._after.items():
            manifest = path.removesuffix(LISTING) + "go.mod"
            if not path.endswith(LISTING) or manifest not in self._after:
                continue
            pins = self._after[manifest]
            lists_all = version_key(str(pins.get("go", ""))) >= version_key("1.17")
            for name in sorted((self._changed_names[manifest] | self._changed_names[path]) - {"go", "toolchain"}):
                required, vendored = pins.get(name), listed.get(name)
                agree = required == vendored if required and required.required else not (vendored and lists_all)
                if not agree:
                    found.append(Mismatch(path.removesuffix(LISTING), name, required, vendored))
        return found


def _listing_of(manifest: str) -> str:
    return manifest.removesuffix("go.mod") + LISTING


def _read(path: str, lines: Sequence[str]) -> dict[str, Pin]:
    return read_modules_txt(lines) if path.endswith(LISTING) else read_manifest(path, lines)


def is_vendored(path: str) -> bool:
    return bool(_VENDORED.fullmatch(path)) and not path.endswith(LISTING)


def local_folder(root: str, pin: Pin) -> str | None:
    """Where in the repository a `replace` takes the module from: empty, or ending in a slash."""
    if not pin.replacement or pin.version or not pin.replacement[0].startswith("."):
        return None
    folder = posixpath.normpath(root + pin.replacement[0])
    return None if folder.startswith("..") else "" if folder == "." else f"{folder}/"


def is_hand_patch(files: Collection[FileChange]) -> bool:
    """Whether a commit edits a few files, and has had no tool vendor anything anew."""
    by_tool = any(manifest_kind(file.path) or is_lock_file(file.path) for file in files)
    return not by_tool and sum(is_vendored(file.path) for file in files) <= _MOST_PATCHED


def vendor_folder(path: str) -> str | None:
    vendored = _VENDORED.fullmatch(path)
    return vendored[1] + vendored[2] if vendored else None
