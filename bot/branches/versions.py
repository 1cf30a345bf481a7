"""Whether a branch is at the versions that a change raises, or at later ones."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.base.versions import VersionKey, version_key
from bot.branches.files import Files
from bot.branches.lines import Signed
from bot.git.patches import Patch
from bot.picks.compare.bumps import ModuleChange, is_later, module_changes, named_in, subjects_of
from bot.picks.compare.dependencies import Pin, manifest_kind
from bot.picks.compare.manifests import LISTING

# `1.2` alone may be a ratio, so it counts only as part of a name.
_VERSION = re.compile(r"\d+(?:\.\d+){2,}(?:-(?:alpha|beta|rc)\.?\d+)?(?:\+dev)?|(?<=[a-z:/-])\d+\.\d+")


@dataclass(frozen=True)
class Raised:
    """The modules that a change raises, and is about."""

    modules: tuple[ModuleChange, ...] = ()
    # Its title says so.
    named: bool = False


@dataclass
class Versions:
    """Each module that the branch uses, by name, with its version there."""

    met: dict[str, str] = field(default_factory=dict)
    behind: dict[str, str] = field(default_factory=dict)
    # The manifest has the version, and the code under `vendor/` is older.
    unvendored: dict[str, str] = field(default_factory=dict)
    # From another source than the change's, whose versions have no order with those.
    elsewhere: dict[str, str] = field(default_factory=dict)


def raised_by(patch: Patch, titles: str, files: Files) -> Raised:
    changes = [
        change
        for file in patch.files
        if manifest_kind(file.path) and not file.generated and not file.unreadable
        for change in module_changes(
            file.path, files.pins(file.path, file.old_blob), files.pins(file.path, file.new_blob)
        )
    ]
    subjects = subjects_of(changes, titles)
    raised = (change for change in changes if change.name in subjects and (change.is_raised or _is_diverted(change)))
    return Raised(tuple(raised), bool(named_in(changes, titles)))


def versions_at(raised: Raised, tip: str, files: Files) -> Versions:
    found = Versions()
    for module in raised.modules:
        wanted = module.after
        for manifest in files.homes(tip, module.manifest)[:1]:
            pin = files.pins(manifest, files.blob(tip, manifest)).get(module.name)
            listing = manifest.removesuffix("go.mod") + LISTING
            vendored = files.pins(listing, files.blob(tip, listing)).get(module.name)
            have = pin or vendored
            if not have or not wanted:
                found.behind |= {} if module.before else {module.name: "none"}
            elif _source(module.name, have) != _source(module.name, wanted):
                is_as_before = module.before and _source(module.name, have) == _source(module.name, module.before)
                (found.behind if is_as_before else found.elsewhere)[module.name] = " ".join(
                    have.replacement or [have.version]
                )
            elif is_later(wanted, have):
                found.behind[module.name] = have.version
            elif is_later(wanted, vendored):
                found.unvendored[module.name] = f"{vendored} in vendor/"
            else:
                found.met[module.name] = have.version
    short = found.behind | found.unvendored | found.elsewhere
    found.met = {name: version for name, version in found.met.items() if name not in short}
    return found


def reaches(module: ModuleChange, pin: Pin | None) -> bool:
    wanted = module.after
    same_source = pin and wanted and _source(module.name, pin) == _source(module.name, wanted)
    return bool(same_source) and not is_later(wanted, pin)


def outgrown(changed: Signed, now: Iterable[str]) -> Signed:
    """Added lines that raise a version, as in a Dockerfile, where the file has that line with one at least as high."""
    before, after = ([line for line in changed if line[0] == sign and _VERSION.search(line)] for sign in "-+")

    def is_raise(line: str) -> bool:
        replaced = [old for old in before if _shape(old[1:]) == _shape(line[1:])] or before
        return any(_versions(old) <= _versions(line) for old in replaced)

    raised = {_shape(line[1:]): line for line in after if is_raise(line)}
    lowest: dict[str, list[VersionKey]] = {}
    for line in filter(_VERSION.search, now if raised else ()):
        if (shape := _shape(line)) in raised:
            lowest[shape] = min(lowest.get(shape, _versions(line)), _versions(line))
    return frozenset(raised[shape] for shape, have in lowest.items() if have >= _versions(raised[shape]))


def _shape(line: str) -> str:
    return _VERSION.sub("#", line)


def _versions(line: str) -> list[VersionKey]:
    return [version_key(version) for version in _VERSION.findall(line)]


def _source(name: str, pin: Pin) -> str:
    return pin.replacement[0] if pin.replacement else name


def _is_diverted(change: ModuleChange) -> bool:
    before, after = change.before, change.after
    return bool(before and after and _source(change.name, before) != _source(change.name, after))
