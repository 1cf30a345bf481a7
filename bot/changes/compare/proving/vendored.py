"""Proving vendored Go code: each file equals upstream's copy of the same version, or the proxy's."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from bot.changes.compare.proving.model import GapKind, ProofGap
from bot.changes.compare.proving.precedents import Precedents
from bot.changes.compare.proving.versions import version_gaps
from bot.git.objects import iter_blobs
from bot.git.patches import Span
from bot.git.run import Git
from bot.git.trees import list_entries, list_files
from bot.project.deps.bumps import Versions, module_changes
from bot.project.deps.go import lists_every_module
from bot.project.deps.manifests import LISTING, read_manifest
from bot.project.deps.model import Manifest
from bot.project.deps.module_source import ModuleSource, NotOffered
from bot.project.deps.vendoring import VendoredModule, local_folder, packages_of
from bot.project.deps.verify import VendoredCopy, files_of, is_vendored_with_its_package, local_source, package_of

_ANNOTATION = re.compile(r"## (?:(?P<explicit>explicit)(?:; |$))?(?:go (?P<go>\S+))?")
# How many of upstream's commits have their vendored files listed, for one `vendor/`.
_MOST_COPIES = 100


class VendorFolder:
    """A `vendor/` beside a `go.mod`, at one commit."""

    def __init__(self, git: Git, commit: str, root: str, listing: Manifest | None = None) -> None:
        self._git = git
        self.commit = commit
        self.root = root
        self._given = listing

    @cached_property
    def go_mod(self) -> Manifest:
        return self._read("go.mod")

    @cached_property
    def listing(self) -> Manifest:
        return self._given or self._read(LISTING)

    @cached_property
    def modules(self) -> dict[str, VendoredModule]:
        pins = (self.listing if self.listing.entries else self.go_mod).pins
        return {
            name: VendoredModule(self.root, name, pin, tuple(other for other in pins if other.startswith(f"{name}/")))
            for name, pin in pins.items()
        }

    @cached_property
    def blocks(self) -> dict[str, list[str]]:
        """Each module's lines in the listing."""
        return {entry.name: entry.text.splitlines() for entry in self.listing.entries if entry.name}

    @cached_property
    def files(self) -> dict[str, str]:
        return list_files(self._git, self.commit, f"{self.root}vendor/")

    def download(self, name: str | None) -> tuple[str, str] | None:
        return self.modules[name].download if name in self.modules else None

    def owner(self, path: str) -> str | None:
        """Modules nest, so the longest name counts."""
        folder = path.removeprefix(f"{self.root}vendor/")
        while folder := folder.rpartition("/")[0]:
            if folder in self.modules:
                return folder
        return None

    def packages(self, name: str) -> set[str]:
        """The packages that the listing names, as folders inside the module."""
        listed = (line for line in self.blocks.get(name, ()) if not line.startswith("#"))
        return {line.removeprefix(name).removeprefix("/") for line in listed}

    def language(self, name: str) -> str:
        """The version of Go for which the listing has the module compiled."""
        found = (_ANNOTATION.fullmatch(line) for line in self.blocks.get(name, ()))
        return next((match["go"] or "" for match in found if match), "")

    def _read(self, name: str) -> Manifest:
        found = [read_manifest(name, data) for _, data in iter_blobs(self._git, [f"{self.commit}:{self.root}{name}"])]
        return (found[0] if found else None) or Manifest()


@dataclass
class _Module:
    """One of the pick's vendored modules, and how much of it is proved so far."""

    module: VendoredModule
    copy: VendoredCopy
    # The listing gives it a version of Go that nothing trusted has confirmed yet.
    needs_language: bool
    # The lists of packages of those of upstream's copies that it was held against.
    seen: list[list[str]] = field(default_factory=list)

    @property
    def is_decided(self) -> bool:
        return self.copy.is_decided and not self.needs_language


class VendorProof:
    def __init__(self, precedents: Precedents, root: str, ours: Span, change: Span | None) -> None:
        """`change` is upstream's. A commit that cites none has only upstream's history and the proxy to go by."""
        self._precedents = precedents
        self._git = precedents.git
        self._root = root
        self._before, self._after = (VendorFolder(self._git, commit, root) for commit in ours)
        self._base, self._theirs = (VendorFolder(self._git, commit, root) for commit in change or (ours[0], ours[0]))
        self._landed = change[1] if change else None

    @property
    def is_go(self) -> bool:
        return any(side.modules for side in (self._after, self._before, self._theirs))

    def is_regenerated(self, path: str, *, is_edited: bool, by_upstream: bool) -> bool:
        """Whether `go mod vendor` accounts for one side's change to the file. Otherwise it was made by hand."""
        old, new = (self._base, self._theirs) if by_upstream else (self._before, self._after)
        for name in filter(None, {old.owner(path), new.owner(path)}):
            is_local = name in new.modules and local_folder(self._root, new.modules[name].pin) is not None
            has_other_packages = not is_edited and old.packages(name) != new.packages(name)
            if is_local or has_other_packages or old.download(name) != new.download(name):
                return True
        return False

    def gaps(self, paths: Collection[str]) -> list[ProofGap]:
        """`paths` are regenerated files that differ from git's cherry-pick. A module that moves is checked whole."""
        before = self._before
        after = self._after
        touched: dict[str | None, set[str]] = {}
        for path in paths:
            touched.setdefault(after.owner(path), set()).add(path.removeprefix(f"{self._root}vendor/"))
        strays = (
            path for path in touched.get(None, ()) if after.files.get(path, None) not in (None, before.files.get(path))
        )
        gaps = [ProofGap("edits", f"{self._root}vendor/{path}") for path in strays]
        gone = (module for name, module in before.modules.items() if name not in after.modules)
        left = (module.folder + path for module in gone for path in files_of(module, after.files))
        gaps += [ProofGap("edits", path) for path in left if not after.owner(path)]
        changed = [name for name in after.modules if name in touched or self._has_changed(name)]
        modules = [self._to_prove(after.modules[name], touched.get(name, set())) for name in changed]
        self._hold_against_upstream([each for each in modules if not each.is_decided])
        for each in modules:
            self._hold_against_proxy(each)
            gaps += self._gaps_of(each)
        return [*gaps, *self._listing_gaps()] if before.listing.entries or after.listing.entries else gaps

    def patches(self) -> dict[str, str]:
        """The files of new versions that differ from a trusted copy, each with that copy's blob or an empty id."""
        before = self._before
        after = self._after
        moved = (module for name, module in after.modules.items() if before.download(name) != module.download)
        modules = [self._to_prove(module, set()) for module in moved]
        self._hold_against_upstream([each for each in modules if not each.is_decided])
        for each in modules:
            self._hold_against_proxy(each)
        return {each.module.folder + path: blob for each in modules for path, blob in each.copy.patched.items()}

    def _has_changed(self, name: str) -> bool:
        before = self._before
        after = self._after
        return before.download(name) != after.download(name) or before.blocks.get(name) != after.blocks.get(name)

    def _to_prove(self, module: VendoredModule, touched: set[str]) -> _Module:
        name = module.name
        before = self._before
        after = self._after
        files = files_of(module, after.files)
        had = files_of(module, before.files)
        copy = VendoredCopy(files, had.keys() - files.keys())
        local = local_source(self._git, after.commit, module)
        is_same_version = before.download(name) == module.download
        if is_same_version:
            inside = {path.removeprefix(f"{name}/") for path in touched}
            inside = {path for path in inside if local or files.get(path) != had.get(path)}
            copy.unknown_files &= inside
            copy.unknown_packages &= {package_of(path, copy.unknown_packages) for path in inside}
        if local:
            copy.hold_against(local, is_whole=True)
        is_known = is_same_version and before.language(name) == after.language(name)
        is_recorded = lists_every_module(after.go_mod.pins.get("go")) or after.language(name)
        return _Module(
            module, copy, bool(is_recorded and files and name in after.blocks) and not is_known and not local
        )

    def _hold_against_upstream(self, waiting: list[_Module]) -> None:
        has_listing = next(self._precedents.versions(self._root + LISTING, self._landed), None) if waiting else None
        path = self._root + (LISTING if has_listing else "go.mod")
        room = _MOST_COPIES
        for commit, manifest in self._precedents.versions(path, self._landed) if waiting else ():
            same = [
                x
                for x in waiting
                if (pin := manifest.pins.get(x.module.name))
                and (pin.source(x.module.name), pin.version) == x.module.download
            ]
            theirs = VendorFolder(self._git, commit, self._root, manifest if has_listing else Manifest())
            if same := [each for each in same if theirs.blocks.get(each.module.name, []) not in each.seen]:
                self._hold_against(same, theirs)
                room -= 1
            waiting = [each for each in waiting if not each.is_decided]
            if not waiting or not room:
                return

    def _hold_against(self, modules: list[_Module], theirs: VendorFolder) -> None:
        entries = list_entries(self._git, theirs.commit, [each.module.folder for each in modules])
        vendored = {path.removeprefix(f"{self._root}vendor/"): blob for path, (_, blob) in entries}
        for each in modules:
            name = each.module.name
            blobs = files_of(theirs.modules[name], vendored)
            each.seen.append(theirs.blocks.get(name, []))
            each.copy.hold_against(
                ModuleSource("", blobs, list(filter(is_vendored_with_its_package, blobs))), is_whole=False
            )
            each.needs_language &= theirs.language(name) != self._after.language(name)

    def _hold_against_proxy(self, each: _Module) -> None:
        if not (proxy := self._precedents.proxy):
            return
        if not each.copy.is_decided:
            with suppress(NotOffered):
                each.copy.hold_against(proxy.source(*each.module.download), is_whole=True)
        if each.needs_language and (go_mod := self._precedents.module_file(*each.module.download)):
            each.needs_language = str(go_mod.pins.get("go", "")) != self._after.language(each.module.name)

    def _gaps_of(self, each: _Module) -> Iterator[ProofGap]:
        module = each.module
        copy = each.copy
        wants_proxy = not self._precedents.proxy
        yield from (ProofGap("differs", module.folder + path, module.name) for path in copy.differing)
        yield from (ProofGap("unknown", module.folder + path, module.name, wants_proxy) for path in copy.unknown_files)
        # Without a file to name, a package that may be incomplete stands as its module's place in the listing.
        if (copy.unknown_packages or each.needs_language) and not copy.unknown_files:
            yield ProofGap("unknown", self._root + LISTING, module.name, wants_proxy)

    def _listing_gaps(self) -> Iterator[ProofGap]:
        before = self._before
        after = self._after
        path = self._root + LISTING
        found: Mapping[GapKind, Collection[str]] = {
            "lock": [name for name in after.blocks if self._has_changed(name) and not self._is_listed_rightly(name)],
            "short": self._left_behind(),
        }
        yield from (ProofGap(kind, path, name) for kind, names in found.items() for name in names)
        # What `go.mod` requires is proved there. Older versions of Go leave indirect modules to the listing.
        moves = [change for change in module_changes(path, before.listing.pins, after.listing.pins) if change.after]
        required = [change for change in moves if change.after == after.go_mod.pins.get(change.name)]
        upstreams = module_changes(path, self._base.listing.pins, self._theirs.listing.pins)
        yield from version_gaps(path, moves, [*upstreams, *required], self._precedents, self._landed)
        if not self._has_right_replacements() or len(after.blocks) != sum(bool(e.name) for e in after.listing.entries):
            yield ProofGap("edits", path)

    def _is_listed_rightly(self, name: str) -> bool:
        after = self._after
        module = self._after.modules[name]
        header, *rest = after.blocks[name]
        annotation = _ANNOTATION.fullmatch(rest[0]) if rest else None
        listed = rest[bool(annotation) :]
        packages = after.packages(name)
        if header != f"# {name} {module.pin}" or listed != sorted(f"{name}/{x}".rstrip("/") for x in packages):
            return False
        is_required = bool(name in after.go_mod.pins and after.go_mod.pins[name].required)
        is_marked = any(line.startswith("## explicit") for block in after.blocks.values() for line in block[1:2])
        if is_required and is_marked and not (annotation and annotation["explicit"]):
            return False
        there = packages_of(files_of(module, after.files))
        return packages <= there and (self._before.packages(name) - packages).isdisjoint(there)

    def _left_behind(self) -> list[str]:
        """Vendored modules that upstream's change raises, or of whose very version it takes a further package."""
        base = self._base
        theirs = self._theirs
        after = self._after
        versions = Versions()
        versions.hold(base.listing, theirs.listing, after.listing)
        same = (name for name in theirs.blocks if base.download(name) == theirs.download(name) == after.download(name))
        return [*versions.short, *(x for x in same if theirs.packages(x) - base.packages(x) - after.packages(x))]

    def _has_right_replacements(self) -> bool:
        """The listing ends with a line for each `replace` of `go.mod`."""
        old, new, theirs = (
            {e.text for e in x.listing.entries if not e.name} for x in (self._before, self._after, self._theirs)
        )
        pins = self._after.go_mod.pins
        wanted = {f"# {name} => {' '.join(pin.replacement).strip()}\n" for name, pin in pins.items() if pin.replacement}
        return new - old <= wanted | theirs and wanted.isdisjoint(old - new)
