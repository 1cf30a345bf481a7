"""A change, read for a search on branches: its code, the versions that it sets, and what merely goes with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bot.changes.file_history import Signed, net_lines
from bot.changes.files import Files
from bot.changes.paths import NOT_VENDORED, PathRules
from bot.changes.presence import Change
from bot.changes.study import MOST_FILES
from bot.deps.bumps import ModuleChange, module_changes, settings_changed
from bot.deps.likeness import subjects_of
from bot.deps.manifests import LISTING, kind_of
from bot.deps.model import Manifest
from bot.deps.vendoring import is_vendored, read_manifests
from bot.git.patches import ABSENT, FileChange, Patch, iter_changed_files, read_patches
from bot.git.run import Git, MissingObjects

_BATCH = 100


@dataclass(eq=False)
class Query:
    change: Change
    # Every file that it changes, without the lines.
    files: Sequence[FileChange]
    # A branch must have these hunks, and the versions that these manifests go to.
    code: list[FileChange] = field(default_factory=list)
    versions: dict[str, tuple[Manifest, Manifest]] = field(default_factory=dict)
    # Tests, notes and generated files. They are its code only if it has nothing else.
    aside: list[FileChange] = field(default_factory=list)
    # Its code is only tests, documents or notes.
    is_all_aside: bool = False
    too_large: bool = False
    failure: MissingObjects | None = None

    @cached_property
    def paths(self) -> set[str]:
        return {file.path for file in self.files}

    @cached_property
    def lines(self) -> Signed:
        return frozenset().union(*(net_lines([file]) for file in (*self.code, *self.aside)))

    @cached_property
    def subjects(self) -> list[ModuleChange]:
        """The modules that it is about."""
        changes = [c for path, (old, new) in self.versions.items() for c in module_changes(path, old.pins, new.pins)]
        names = subjects_of(changes, self.change.title)
        return sorted((c for c in changes if c.name in names), key=lambda change: kind_of(change.manifest) == "lock")


def read_queries(git: Git, files: Files, rules: PathRules, changes: Sequence[Change]) -> list[Query]:
    found = []
    for start in range(0, len(changes), _BATCH):
        batch = changes[start : start + _BATCH]
        spans = [change.span for change in batch]
        listed = dict(iter_changed_files(git, spans))
        # Vendored files are many, so they are read only where no version accounts for them.
        patches = read_patches(git, spans, rules.is_generated, NOT_VENDORED)
        files.read(entry for patch in patches.values() for file in patch.files for entry in file.entries)
        for change in batch:
            found.append(query := Query(change, listed[change.span]))
            try:
                _sort(query, patches[change.span], git, files, rules)
            except MissingObjects as error:
                query.failure = error
    return found


def _sort(query: Query, patch: Patch, git: Git, files: Files, rules: PathRules) -> None:
    listings = [file for file in query.files if file.path.endswith(LISTING)]
    files.require(file for file in patch.files if not file.generated)
    for file in (*patch.files, *listings):
        if not file.unreadable and (versions := _versions_in(file, files)):
            query.versions[file.path] = versions
        elif file not in listings:
            is_blank = file.hunks and not any(line[1:].strip() for hunk in file.hunks for line in hunk.lines)
            (query.aside if file.generated or is_blank or rules.is_aside(file.path) else query.code).append(file)
    if query.versions:
        query.aside = [file for file in query.aside if kind_of(file.path) != "lock"]
    patched = _patched_by_hand(query, git, rules)
    query.too_large = patch.too_large or len(patched) > MOST_FILES
    if patched and not query.too_large:
        span, pathspec = query.change.span, [f":(top,literal){path}" for path in patched]
        query.code += read_patches(git, [span], lambda _: False, pathspec)[span].files
    if not query.code and not query.versions:
        query.code, query.aside, query.is_all_aside = query.aside or listings, [], True


def _versions_in(file: FileChange, files: Files) -> tuple[Manifest, Manifest] | None:
    """The manifest before and after, if it is to be followed by what it says, and not by its lines."""
    if not (kind := kind_of(file.path)) or len(file.paths) > 1 or ABSENT in (file.old_mode, file.new_mode):
        return None
    old, new = (files.manifest(file.path, entry) for entry in file.entries)
    if not old or not new:
        return None
    pins, settings = old.pins != new.pins, settings_changed(old, new)
    return (old, new) if {"manifest": pins, "lock": pins or settings, "image": pins and not settings}[kind] else None


def _patched_by_hand(query: Query, git: Git, rules: PathRules) -> list[str]:
    """Vendored files that follow from no version. Packages also come and go with the code that imports them."""
    if not (vendored := [file for file in query.files if is_vendored(file.path)]):
        return []
    manifests, follows = read_manifests(git, query.paths, query.change.span), bool(query.code or query.versions)

    def is_explained(file: FileChange) -> bool:
        comes_or_goes = follows and ABSENT in (file.old_mode, file.new_mode)
        return rules.is_generated(file.path) and (comes_or_goes or manifests.is_in_changed_module(file.path))

    return [file.path for file in vendored if not is_explained(file)]
