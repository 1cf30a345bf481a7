"""A change, read for a search on branches: its code, the versions that it sets, and what merely goes with it."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

from bot.base.diff import Line
from bot.changes.code import not_code_by_commit
from bot.changes.diff import net_significant_lines
from bot.changes.locate.files import Files
from bot.changes.locate.presence import Change
from bot.changes.paths import NOT_VENDORED, PathRules
from bot.git.patches import ABSENT, FileChange, Patch, iter_changed_files, read_patches
from bot.git.run import Git, MissingObjects
from bot.project.deps.bumps import ModuleChange, module_changes, settings_changed
from bot.project.deps.manifests import LISTING, kind_of
from bot.project.deps.model import Manifest
from bot.project.deps.vendoring import VendoredModule, is_vendored, patched_by_hand, read_manifests

_BATCH = 100
_MOST_PATCHED = 300


@dataclass(eq=False)
class Query:
    change: Change
    # Every file that it changes, without the lines.
    files: Sequence[FileChange]
    # A branch must have these hunks, and the versions that these manifests go to.
    code: list[FileChange] = field(default_factory=list)
    versions: dict[str, tuple[Manifest, Manifest]] = field(default_factory=dict)
    # The files that it vendors with each new version.
    vendored: dict[VendoredModule, list[FileChange]] = field(default_factory=dict)
    # Tests, documents, notes, and what the policy lists as generated. They are its code only if it has nothing else.
    aside: list[FileChange] = field(default_factory=list)
    # Its code is only tests, documents or notes.
    is_all_aside: bool = False
    too_large: bool = False
    failure: MissingObjects | None = None

    @cached_property
    def paths(self) -> set[str]:
        return {file.path for file in self.files}

    @cached_property
    def lines(self) -> frozenset[Line]:
        return frozenset().union(*(net_significant_lines([file]) for file in (*self.code, *self.aside)))

    @cached_property
    def modules(self) -> list[ModuleChange]:
        return [c for path, (old, new) in self.versions.items() for c in module_changes(path, old.pins, new.pins)]


def read_queries(git: Git, files: Files, rules: PathRules, changes: Sequence[Change]) -> list[Query]:
    found = []
    for start in range(0, len(changes), _BATCH):
        batch = changes[start : start + _BATCH]
        spans = [change.span for change in batch]
        listed = dict(iter_changed_files(git, spans))
        # Vendored files are many, so they are read only where no version accounts for them.
        patches = read_patches(git, spans, rules.is_generated, NOT_VENDORED)
        files.read(entry for patch in patches.values() for file in patch.files for entry in file.entries)
        aside = not_code_by_commit(git, {span[1]: patch.paths for span, patch in patches.items()}, rules)
        for change in batch:
            found.append(query := Query(change, listed[change.span]))
            try:
                _sort(query, patches[change.span], aside[change.span[1]], files)
            except MissingObjects as error:
                query.failure = error
    return found


def _sort(query: Query, patch: Patch, not_code: Set[str], files: Files) -> None:
    git = files.git
    span = query.change.span
    listings = [file for file in query.files if file.path.endswith(LISTING)]
    for file in (*patch.files, *listings):
        if not file.unreadable and (versions := _versions_in(file, files)):
            query.versions[file.path] = versions
        elif file not in listings and not _only_follows_versions(file, files):
            is_blank = bool(file.lines) and all(line.is_blank for line in file.lines) and len(file.paths) == 1
            is_aside = is_blank or file.paths <= not_code or files.rules.is_listed(file.path)
            (query.aside if is_aside else query.code).append(file)
    patched = _sort_vendored(query, files)
    query.too_large = patch.too_large or len(patched) > _MOST_PATCHED
    if patched and not query.too_large:
        pathspec = [f":(top,literal){path}" for path in patched]
        query.code += read_patches(git, [span], lambda _: False, pathspec)[span].files
    if not query.code and not query.versions:
        query.code = query.aside or patch.files or listings
        query.aside = []
        query.is_all_aside = True
    files.require(query.code)


def _only_follows_versions(file: FileChange, files: Files) -> bool:
    """A lock file that is understood, and in which no version, source or checksum changes."""
    if file.unreadable or kind_of(file.path) != "lock" or file.paths != {file.path}:
        return False
    is_kept = ABSENT not in (file.old_mode, file.new_mode) or file.path.endswith(".sum")
    return is_kept and all(files.manifest(file.path, entry) for entry in file.entries)


def _versions_in(file: FileChange, files: Files) -> tuple[Manifest, Manifest] | None:
    """The manifest before and after, if it is to be followed by what it says, and not by its lines."""
    if not (kind := kind_of(file.path)) or len(file.paths) > 1 or ABSENT in (file.old_mode, file.new_mode):
        return None
    old, new = (files.manifest(file.path, entry) for entry in file.entries)
    if not old or not new:
        return None
    pins = old.pins != new.pins
    settings = settings_changed(old, new)
    return (old, new) if {"manifest": pins, "lock": pins or settings, "image": pins and not settings}[kind] else None


def _sort_vendored(query: Query, files: Files) -> list[str]:
    """Notes the files that come with a version of their module, and returns those that follow from nothing."""
    if not (vendored := {file.path: file for file in query.files if is_vendored(file.path)}):
        return []
    span = query.change.span
    manifests = read_manifests(files.git, query.paths, span)
    if not (query.code or query.versions):
        return list(vendored)
    modules = {(f"{module.root}go.mod", module.name): module for module in manifests.vendored(vendored)}
    for path, file in vendored.items():
        if file.new_mode != ABSENT and (owner := manifests.owner(path)) in modules and owner:
            query.vendored.setdefault(modules[owner], []).append(file)
    by_hand = patched_by_hand(files.git, span, vendored.values(), manifests)
    return [path for path in vendored if path in by_hand or not files.rules.is_generated(path)]
