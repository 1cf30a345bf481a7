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
_VERSION = re.compile(r"\d+(?:\.\d+){2,}|(?<=[a-z:-])\d+\.\d+")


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
                found.behind |= {} if module.before else {module.name: "absent"}
            elif _source(module.name, have) != _source(module.name, wanted):
                is_as_before = module.before and _source(module.name, have) == _source(module.name, module.before)
                (found.behind if is_as_before else found.elsewhere)[module.name] = str(have)
            elif is_later(wanted, have):
                found.behind[module.name] = have.version
            elif is_later(wanted, vendored):
                found.behind[module.name] = f"{vendored} in vendor/"
            else:
                found.met[module.name] = have.version
    found.met = {name: version for name, version in found.met.items() if name not in found.behind | found.elsewhere}
    return found


def reaches(module: ModuleChange, pin: Pin | None) -> bool:
    wanted = module.after
    same_source = pin and wanted and _source(module.name, pin) == _source(module.name, wanted)
    return bool(same_source) and not is_later(wanted, pin)


def outgrown(changed: Signed, now: Iterable[str]) -> Signed:
    """Lines that only raise a version, as in a Dockerfile, where the file has that line with one at least as high."""
    before, after = ({_shape(x[1:]): x for x in changed if x[0] == sign and _VERSION.search(x)} for sign in "-+")
    pairs = {shape: (before[shape], new) for shape, new in after.items() if shape in before}
    raised = {shape: pair for shape, pair in pairs.items() if _versions(pair[1]) > _versions(pair[0])}
    if not raised:
        return frozenset()
    lowest: dict[str, list[VersionKey]] = {}
    for line in filter(_VERSION.search, now):
        if (shape := _shape(line)) in raised:
            lowest[shape] = min(lowest.get(shape, _versions(line)), _versions(line))
    return frozenset(
        line for shape, have in lowest.items() if have >= _versions(raised[shape][1]) for line in raised[shape]
    )


def _shape(line: str) -> str:
    return _VERSION.sub("#", line)


def _versions(line: str) -> list[VersionKey]:
    return [version_key(version) for version in _VERSION.findall(line)]


def _source(name: str, pin: Pin) -> str:
    return pin.replacement[0] if pin.replacement else name


def _is_diverted(change: ModuleChange) -> bool:
    before, after = change.before, change.after
    return bool(before and after and _source(change.name, before) != _source(change.name, after))
