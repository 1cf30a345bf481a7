"""Proving a lock file entry by entry: each new one is upstream's for that version, or the Go proxy's."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from bot.changes.compare.proving.model import ProofGap
from bot.changes.compare.proving.precedents import Precedents
from bot.changes.compare.proving.versions import ParsedSides, falling_short
from bot.git.objects import read_file
from bot.project.deps.manifests import read_manifest
from bot.project.deps.model import LockEntry, Manifest
from bot.project.deps.module_source import ModuleStore, NotOffered
from bot.project.versions.order import Version, sort_key

_MOST_DOWNLOADS = 500


def lock_gaps(file: ParsedSides, precedents: Precedents, landed: str, head: str) -> list[ProofGap]:
    """`landed` is the commit at which upstream's change ends, and `head` the one at which the pick does."""
    # Parsers pass over comments.
    known = {*file.ours.lines, *file.theirs.lines}
    has_own_comment = any(line.lstrip().startswith("#") and line not in known for line in file.result.lines)
    gaps = [ProofGap("edits", file.path)] if has_own_comment else []
    upstreams = _read(precedents, landed, file.path)
    if not file.path.endswith(".sum"):
        return [*gaps, *_package_gaps(file, upstreams, precedents, landed)]
    go_mod = _read(precedents, head, posixpath.join(posixpath.dirname(file.path), "go.mod"))
    return [*gaps, *_go_sum_gaps(file, upstreams, go_mod, precedents, landed)]


def _package_gaps(file: ParsedSides, upstreams: Manifest, precedents: Precedents, landed: str) -> Iterator[ProofGap]:
    base, theirs, ours, result = (side.manifest for side in file.all)
    added = result.entries - ours.entries
    removed = ours.entries - result.entries
    places, replaced = ({entry.place for entry in entries} for entries in (ours.entries, added))
    # The fork may ask for a package by another range than upstream does.
    wanted = {_anywhere(entry) if entry.place in places else entry for entry in added}
    # An entry may go without a successor only if upstream has had it, and has let it go too.
    dropped = {entry for entry in removed if entry.place not in replaced}
    kept = {entry[:3] for entry in upstreams.entries}
    unvouched = precedents.lacks(
        wanted | dropped, file.path, landed, lambda lock: (*lock.entries, *map(_anywhere, lock.entries))
    )
    for entry in (*unvouched, *(entry for entry in dropped if entry[:3] in kept)):
        yield ProofGap("lock", file.path, entry.name or entry.place or entry.text)
    for name in _lowered(ours, result) - _lowered(base, theirs):
        yield ProofGap("version", file.path, name)
    outdated = set(map(_anywhere, base.entries)) - set(map(_anywhere, theirs.entries))
    short = {entry.name or entry.text for entry in outdated & set(map(_anywhere, result.entries))}
    yield from (ProofGap("short", file.path, name) for name in short.union(falling_short(base, theirs, result)))


def _go_sum_gaps(
    file: ParsedSides, upstreams: Manifest, go_mod: Manifest, precedents: Precedents, landed: str
) -> Iterator[ProofGap]:
    """A sum chooses no version, so only those of the versions in use must be there."""
    base, theirs, ours, result = (side.manifest.entries for side in file.all)
    unvouched = sorted(precedents.lacks(result - ours, file.path, landed, lambda sums: sums.entries))
    for place, entry in enumerate(unvouched):
        if not precedents.proxy or place >= _MOST_DOWNLOADS or not _is_the_proxys(entry, precedents.proxy):
            yield ProofGap("lock", file.path, entry.name, wants_proxy=not precedents.proxy)
    in_use = {(pin.source(name), pin.version) for name, pin in go_mod.pins.items()}
    for entry in ((ours | (theirs - base)) & upstreams.entries) - result:
        if (entry.name, entry.version) in in_use:
            yield ProofGap("lock", file.path, entry.name)


def _is_the_proxys(entry: LockEntry, proxy: ModuleStore) -> bool:
    with suppress(NotOffered):
        fetch = proxy.module_file if entry.place.endswith("/go.mod") else proxy.source
        return fetch(entry.name, entry.version).h1 == entry.text
    return False


def _anywhere(entry: LockEntry) -> LockEntry:
    return entry._replace(place="")


def _lowered(before: Manifest, after: Manifest) -> set[str]:
    def by_place(entries: Iterable[LockEntry]) -> dict[tuple[str, str], list[Version]]:
        found = defaultdict(list)
        for entry in entries:
            found[entry.place, entry.name].append(sort_key(after.order, entry.version))
        return found

    old = by_place(before.entries - after.entries)
    new = by_place(after.entries - before.entries)
    return {name for place, name in old.keys() & new.keys() if max(new[place, name]) < max(old[place, name])}


def _read(precedents: Precedents, commit: str, path: str) -> Manifest:
    return read_manifest(path, read_file(precedents.git, commit, path) or b"") or Manifest()
