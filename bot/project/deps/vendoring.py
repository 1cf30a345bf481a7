"""What a change does to its manifests and to the modules that it vendors."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from bot.base.diff import Line
from bot.git.objects import iter_blobs
from bot.git.patches import ABSENT, FileChange, Span
from bot.git.run import Git
from bot.git.trees import list_entries
from bot.project.deps.bumps import ModuleChange, module_changes, settings_changed
from bot.project.deps.go import TOOLCHAIN, lists_every_module
from bot.project.deps.manifests import LISTING, kind_of, read_manifest
from bot.project.deps.model import Manifest, Pin, is_later

_VENDORED = re.compile(r"(|.*?/)(vendor|node_modules)/(.+)", re.S)
_MANIFESTS = {"vendor": "go.mod", "node_modules": "package.json"}
_MOST_PATCHED = 20
VendoringState = Literal["verified", "differs", "unverified"]


@dataclass(frozen=True)
class Vendoring:
    state: VendoringState
    # Paths that are not as the module's source has them.
    differing: tuple[str, ...] = ()
    # Why the proxy could not confirm a module.
    obstacles: tuple[str, ...] = ()


@dataclass(frozen=True)
class VendoredModule:
    """A Go module whose version a change sets, in a fork that vendors it."""

    # The folder that holds `go.mod` and `vendor/`: empty, or ending in a slash.
    root: str
    name: str
    pin: Pin
    # Other modules whose folders lie inside this one's.
    nested: tuple[str, ...] = ()

    @property
    def folder(self) -> str:
        return f"{self.root}vendor/{self.name}/"

    @property
    def download(self) -> tuple[str, str]:
        """The name and the version under which a proxy has it."""
        return self.pin.source(self.name), self.pin.version


@dataclass(frozen=True)
class Mismatch:
    """A module that `go.mod` and `vendor/modules.txt` disagree about."""

    root: str
    name: str
    required: Pin | None
    vendored: Pin | None


def holds_versions(path: str) -> bool:
    return kind_of(path) in ("manifest", "lock") and not is_vendored(path)


def manifest_paths(changed: Iterable[str]) -> set[str]:
    """The files to read for a change to these paths."""
    paths = set()
    roots = set()
    for path in changed:
        if vendored := _VENDORED.fullmatch(path):
            paths.add(vendored[1] + _MANIFESTS[vendored[2]])
            roots |= {vendored[1]} if vendored[2] == "vendor" else set()
        elif holds_versions(path):
            paths.add(path)
            roots |= {"", path.removesuffix("go.mod")} if path.endswith("go.mod") else set()
    return paths | {root + name for root in roots for name in (LISTING, "go.work")}


def read_manifests(git: Git, changed: Iterable[str], span: Span) -> "Manifests":
    paths = manifest_paths(changed)
    found = dict(iter_blobs(git, (f"{commit}:{path}" for commit in span for path in paths)))
    return Manifests(*({p: found[f"{commit}:{p}"] for p in paths if f"{commit}:{p}" in found} for commit in span))


class Manifests:
    def __init__(self, before: Mapping[str, bytes], after: Mapping[str, bytes]) -> None:
        """The content of those of `manifest_paths` that exist. One that cannot be parsed is left out."""
        parsed = {
            p: [read_manifest(p, side.get(p, b"")) for side in (before, after)] for p in sorted({*before, *after})
        }
        self.versions: dict[str, tuple[Manifest, Manifest]] = {p: (a, b) for p, (a, b) in parsed.items() if a and b}
        self._after = {path: new.pins for path, (_, new) in self.versions.items() if path in after}
        self._changed = {path: module_changes(path, old.pins, new.pins) for path, (old, new) in self.versions.items()}
        self._changed_names = {path: {change.name for change in changes} for path, changes in self._changed.items()}
        self._names = {path: {*old.pins, *new.pins} for path, (old, new) in self.versions.items()}

    @property
    def changes(self) -> list[ModuleChange]:
        return [change for path, changes in self._changed.items() if not path.endswith(LISTING) for change in changes]

    def settings_changed(self, path: str) -> set[Line]:
        return settings_changed(*self.versions[path]) if path in self.versions else set()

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
        may_move = any(self._changed.get(path) or name in self._after.get(path, {}) for path in self._members(manifest))
        return name in self._changed_names.get(manifest, ()) or bool(
            may_move and name in self._changed_names.get(listed, ())
        )

    def _members(self, manifest: str) -> list[str]:
        """A Go workspace has one `vendor/` for all of its modules."""
        root = manifest.removesuffix("go.mod")
        _, workspace = self.versions.get(f"{root}go.work", (None, Manifest()))
        folders = (setting.removeprefix("use ") for setting in workspace.settings if setting.startswith("use "))
        return [f"{root}go.work", manifest, *(posixpath.normpath(f"{root}{folder}/go.mod") for folder in folders)]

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
        """The mismatches that the change brings about. Its author need not answer for an older one."""
        found = []
        for path, listed in self._after.items():
            root = path.removesuffix(LISTING)
            members = [m for m in self._members(f"{root}go.mod") if m in self._after] if root != path else []
            changed = {name for member in (path, *members) for name in self._changed_names[member]}
            for name in sorted(changed - set(TOOLCHAIN)) if members else ():
                pins = [self._after[m][name] for m in members if name in self._after[m]]
                vendored = listed.get(name)
                required = next(iter(pins), None)
                if f"{root}go.work" in members:
                    # The workspace takes the highest version that any member requires, read here or not.
                    required = next((pin for pin in pins if is_later(pin, vendored) and not pin.replacement), None)
                    agree = not required or bool(vendored and vendored.replacement)
                elif required and required.required:
                    agree = required == vendored
                else:
                    agree = not vendored or not lists_every_module(self._after[members[0]].get("go"))
                if not agree:
                    found.append(Mismatch(root, name, required, vendored))
        return found


def _listing_of(manifest: str) -> str:
    return manifest.removesuffix("go.mod") + LISTING


def is_vendored(path: str) -> bool:
    return bool(_VENDORED.fullmatch(path)) and not path.endswith(LISTING)


def local_folder(root: str, pin: Pin) -> str | None:
    """Where in the repository a `replace` takes the module from: empty, or ending in a slash."""
    if not pin.replacement or pin.version or not pin.replacement[0].startswith("."):
        return None
    folder = posixpath.normpath(root + pin.replacement[0])
    return None if folder.startswith("..") else "" if folder == "." else f"{folder}/"


def patched_by_hand(git: Git, span: Span, files: Iterable[FileChange], manifests: Manifests) -> set[str]:
    """The vendored files that a change edits, adds or removes, although their module and their package stay."""
    kept = [file for file in files if is_vendored(file.path) and not manifests.is_in_changed_module(file.path)]
    edited = {file.path for file in kept if ABSENT not in (file.old_mode, file.new_mode)}
    # A tool adds and removes whole packages, along with the code that imports them.
    others = {file.path: posixpath.dirname(file.path) for file in kept if file.path not in edited}
    if not (roots := {folder for path in others if (folder := vendor_folder(path))}):
        return edited
    before, after = (packages_of(path for path, _ in list_entries(git, commit, roots)) for commit in span)
    return edited | {path for path, folder in others.items() if folder in before and folder in after}


def packages_of(paths: Iterable[str]) -> set[str]:
    """The folders that have Go files of their own."""
    return {posixpath.dirname(path) for path in paths if path.endswith(".go")}


def is_hand_patch(files: Collection[FileChange]) -> bool:
    """Whether a commit edits a few files, and has had no tool vendor anything anew."""
    by_tool = any(holds_versions(file.path) for file in files)
    return not by_tool and sum(is_vendored(file.path) for file in files) <= _MOST_PATCHED


def vendor_folder(path: str) -> str | None:
    vendored = _VENDORED.fullmatch(path)
    return vendored[1] + vendored[2] if vendored else None
