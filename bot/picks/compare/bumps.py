"""Comparing dependency bumps by module, since one redone downstream shares few lines with upstream's. No I/O."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bot.base.versions import version_key
from bot.picks.compare.dependencies import Pin

_TOOLCHAIN = ("go", "toolchain")
_WHOLESALE = 10
_COMMON_HOSTS = {"github", "golang", "google", "go", "com", "org", "io", "in", "dev"}
_NAME = re.compile(r"[@\w][\w./@~-]*\w")


@dataclass(frozen=True)
class ModuleChange:
    manifest: str
    name: str
    before: Pin | None
    after: Pin | None
    # What upstream's change leaves it at, if that changes it.
    upstreams: Pin | None = None
    # Upstream's pull request is about this module.
    is_subject: bool = False

    @property
    def is_raised(self) -> bool:
        return bool(self.after) and (not self.before or is_later(self.after, self.before))

    @property
    def is_upstreams(self) -> bool:
        return self.after is not None and self.after == self.upstreams

    @property
    def stops_short(self) -> bool:
        return self.is_subject and is_later(self.upstreams, self.after)


@dataclass(frozen=True)
class Bump:
    """A pick's changes to manifests, beside upstream's."""

    # The modules that upstream's pull request is about come first. Some may be unchanged by the pick.
    rows: tuple[ModuleChange, ...] = ()
    same: bool = False
    lowered: tuple[ModuleChange, ...] = ()


def module_changes(manifest: str, before: Mapping[str, Pin], after: Mapping[str, Pin]) -> list[ModuleChange]:
    names = sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
    return [ModuleChange(manifest, name, before.get(name), after.get(name)) for name in names]


def is_lowered(change: ModuleChange) -> bool:
    """The versions of two sources have no order between them."""
    sources = {pin.replacement[0] if pin and pin.replacement else change.name for pin in (change.before, change.after)}
    return len(sources) == 1 and is_later(change.before, change.after)


def compare_bumps(
    ours: Sequence[ModuleChange], theirs: Sequence[ModuleChange], our_titles: str = "", their_titles: str = ""
) -> Bump:
    subjects = subjects_of(theirs, their_titles)
    in_manifest = {(change.manifest, change.name): change for change in theirs}
    anywhere = {change.name: change for change in sorted(theirs, key=lambda change: change.is_raised)}
    rows, lowered = [], []
    for change in ours:
        other = in_manifest.get((change.manifest, change.name)) or anywhere.get(change.name)
        row = replace(change, upstreams=other.after if other else None, is_subject=change.name in subjects)
        rows.append(row)
        if is_lowered(row) and not (other and is_lowered(other) and row.is_upstreams):
            lowered.append(row)
    followed = {row.name for row in rows if row.upstreams and (row.is_raised or row.is_upstreams)}
    # Each side must do what the other is about: what both merely drag along shows nothing. A wholesale update is
    # about all that it raises.
    same = bool(subjects_of(ours, our_titles) & followed and (subjects & followed or len(theirs) >= _WHOLESALE))
    # Or the pick says which module it is after, and takes upstream's very version of that.
    named = named_in(ours, our_titles)
    same = same or any(row.name in named and row.is_upstreams for row in rows)
    rows.sort(key=lambda row: (not row.is_subject, row not in lowered, row.before is not None, row.is_upstreams))
    return Bump(tuple(rows), same, tuple(lowered))


def subjects_of(changes: Sequence[ModuleChange], titles: str) -> set[str]:
    """The modules that a change is about: those that it names, or else the direct ones that it raises."""
    moved = [change for change in changes if change.after]
    raised = [change for change in moved if change.is_raised and change.name not in _TOOLCHAIN]
    direct = [change for change in raised if change.after and not change.after.indirect]
    return named_in(changes, titles) or {change.name for change in direct or raised or moved}


def named_in(changes: Sequence[ModuleChange], titles: str) -> set[str]:
    words = set(_NAME.findall(titles.lower()))
    modules = {change.name for change in changes if change.after and change.name not in _TOOLCHAIN}
    # A title may name a package inside the module.
    in_full = {name for name in modules if any(f"{word}/".startswith(f"{name.lower()}/") for word in words)}
    return in_full or {name for name in modules if words & _short_names(name)}


def _short_names(name: str) -> set[str]:
    """`otel/sdk`, `sdk` and `opentelemetry` for `go.opentelemetry.io/otel/sdk`."""
    parts = re.sub(r"/v\d+$", "", name.lower()).split("/")
    return {"/".join(parts[start:]) for start in range(len(parts))} | (set(parts[0].split(".")) - _COMMON_HOSTS)


def is_later(one: Pin | None, other: Pin | None) -> bool:
    return bool(
        one and other and one.version and other.version and version_key(one.version) > version_key(other.version)
    )
