"""Comparing dependency bumps by module, since one redone downstream shares few lines with upstream's. No I/O."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.base.diff import Line, signed
from bot.project.deps.model import Manifest, Pin, is_later, meets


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
    def is_indirect(self) -> bool:
        pin = self.after or self.before
        return bool(pin and pin.indirect)

    @property
    def is_upstreams(self) -> bool:
        return self.after is not None and self.after == self.upstreams

    @property
    def is_redirected(self) -> bool:
        """It now comes from a source that neither the file nor upstream's change had."""
        known = {self.name, *(pin.source(self.name) for pin in (self.before, self.upstreams) if pin)}
        return self.after is not None and self.after.source(self.name) not in known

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
    # The names of the modules that upstream's pull request is about.
    subjects: frozenset[str] = frozenset()


def module_changes(manifest: str, before: Mapping[str, Pin], after: Mapping[str, Pin]) -> list[ModuleChange]:
    names = sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
    return [ModuleChange(manifest, name, before.get(name), after.get(name)) for name in names]


def is_lowered(change: ModuleChange) -> bool:
    """The versions of two sources have no order between them."""
    sources = {pin.source(change.name) for pin in (change.before, change.after) if pin}
    return len(sources) == 1 and is_later(change.before, change.after)


def settings_changed(before: Manifest, after: Manifest) -> set[Line]:
    """Another checksum for the same version is other code."""
    swapped = (module for module, value in after.checksums.items() if before.checksums.get(module, value) != value)
    return {
        *signed("-", before.settings - after.settings),
        *signed("+", after.settings - before.settings),
        *signed("+", (f"{module} {after.checksums[module]}" for module in swapped)),
    }


@dataclass
class Versions:
    """How a tree stands to a change of manifests. Each module that it uses comes with its version there."""

    met: dict[str, str] = field(default_factory=dict)
    behind: dict[str, str] = field(default_factory=dict)
    # The manifest has the version, and the code under `vendor/` is older.
    unvendored: dict[str, str] = field(default_factory=dict)
    # From another source than the change's, whose versions have no order with those.
    elsewhere: dict[str, str] = field(default_factory=dict)
    # The change's settings that it lacks, and those that it still has although the change removes them.
    settings: list[Line] = field(default_factory=list)

    @property
    def short(self) -> dict[str, str]:
        return self.behind | self.unvendored | self.elsewhere

    @property
    def are_met(self) -> bool:
        return not self.short and not self.settings

    def hold(self, before: Manifest, after: Manifest, have: Manifest, vendored: Manifest | None = None) -> None:
        """Note how a file that says `have` stands to a change from `before` to `after`."""
        has = {*have.settings, *(f"{module} {value}" for module, value in have.checksums.items())}
        self.settings += sorted(x for x in settings_changed(before, after) if (x.text in has) != x.is_added)
        for change in module_changes("", before.pins, after.pins):
            copy = vendored.pins.get(change.name) if vendored else None
            self._hold_module(change, have.pins.get(change.name) or copy, copy)

    def _hold_module(self, change: ModuleChange, have: Pin | None, vendored: Pin | None) -> None:
        name = change.name
        before = change.before
        wanted = change.after
        if not wanted:
            if have and before and not (have.indirect or before.indirect) and (before.required or have.replacement):
                self.behind[name] = str(have)
            elif before and not before.indirect:
                self.met[name] = "removed"
        elif not have:
            # A tree need not raise what it does not use, but it must have what the change brings in.
            if not before and not wanted.indirect:
                self.behind[name] = "none"
        elif have.source(name) != wanted.source(name):
            is_as_before = before and have.source(name) == before.source(name)
            (self.behind if is_as_before else self.elsewhere)[name] = " ".join(have.replacement or [have.version])
        elif not reaches(change, have):
            self.behind[name] = have.version
        elif is_later(wanted, vendored):
            self.unvendored[name] = f"{vendored} in vendor/"
        else:
            self.met[name] = have.version


def reaches(change: ModuleChange, pin: Pin | None) -> bool:
    """Whether the pin is the version that the change sets. A later one will do, unless the change lowers it."""
    wanted = change.after
    if not pin or not wanted or pin.source(change.name) != wanted.source(change.name):
        return False
    return pin.version == wanted.version or (not is_lowered(change) and meets(pin, wanted, change.before))
