"""Proving a manifest by what it says, since a bump that is redone from other versions shares few lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.changes.compare.proving.model import ProofGap
from bot.changes.compare.proving.precedents import ModuleRelease, Precedents, releases_of
from bot.changes.compare.proving.source import has_same_edits
from bot.project.deps.bumps import ModuleChange, Versions, is_lowered, module_changes, settings_changed
from bot.project.deps.go import TOOLCHAIN, directives
from bot.project.deps.manifests import LISTING
from bot.project.deps.model import Manifest, is_later, meets


@dataclass(frozen=True)
class Parsed:
    lines: Sequence[str]
    manifest: Manifest


@dataclass(frozen=True)
class ParsedSides:
    """A manifest or a lock file: the change takes `base` to `theirs`, and the pick takes `ours` to `result`."""

    path: str
    base: Parsed
    theirs: Parsed
    ours: Parsed
    result: Parsed

    @property
    def all(self) -> tuple[Parsed, Parsed, Parsed, Parsed]:
        return self.base, self.theirs, self.ours, self.result


def manifest_gaps(file: ParsedSides, precedents: Precedents, landed: str) -> list[ProofGap]:
    """`landed` is the commit at which upstream's change ends."""
    base, theirs, ours, result = (side.manifest for side in file.all)
    gaps = [ProofGap("short", file.path, name) for name in falling_short(base, theirs, result)]
    is_upstreams = settings_changed(ours, result) <= settings_changed(base, theirs)
    if not is_upstreams or not has_same_edits(*_without_versions(file)):
        gaps.append(ProofGap("edits", file.path))
    own = module_changes(file.path, ours.pins, result.pins)
    upstreams = module_changes(file.path, base.pins, theirs.pins)
    # Go itself removes the `toolchain` line once the `go` line asks for as much.
    if (
        "go" in result.pins
        and "toolchain" not in result.pins
        and not is_later(ours.pins.get("toolchain"), result.pins["go"])
    ):
        own = [change for change in own if change.name != "toolchain"]
    return [
        *gaps,
        *version_gaps(file.path, own, upstreams, precedents, landed),
        *_checksum_gaps(file, precedents, landed),
    ]


def version_gaps(
    path: str,
    own: Sequence[ModuleChange],
    upstreams: Sequence[ModuleChange],
    precedents: Precedents,
    landed: str | None,
) -> list[ProofGap]:
    """Each module must follow upstream's change, or rise to a version that upstream has used or a module requires."""
    by_name = {change.name: change for change in upstreams}
    following = [change for change in own if _follows(change, by_name.get(change.name))]
    raised = [change for change in own if change not in following and _is_only_raised(change)]
    gaps = [
        ProofGap("version", path, change.name) for change in own if change not in following and change not in raised
    ]
    wanted = [release for change in raised for release in _new_releases(change)]
    root = path.removesuffix("go.mod").removesuffix(LISTING)
    is_go = root != path
    unvouched = set(wanted)
    for precedent in (f"{root}go.mod", root + LISTING) if is_go else (path,):
        unvouched = precedents.lacks(unvouched, precedent, landed, releases_of)
    if is_go:
        vouched = [*(release for change in following for release in _new_releases(change)), *wanted]
        unvouched = precedents.not_required(unvouched, (release for release in vouched if release not in unvouched))
    return gaps + [ProofGap("version", path, name, is_go and not precedents.proxy) for name, _, _ in unvouched]


def falling_short(base: Manifest, theirs: Manifest, result: Manifest) -> list[str]:
    """The modules that upstream's change sets, and that the result has at another version or an earlier one."""
    versions = Versions()
    versions.hold(base, theirs, result)
    brought_in = theirs.pins.keys() - base.pins.keys() - result.pins.keys() - set(TOOLCHAIN)
    return sorted({*versions.short, *(name for name in brought_in if " (" not in name or not theirs.entries)})


def _follows(change: ModuleChange, upstreams: ModuleChange | None) -> bool:
    """Whether it goes where upstream's change goes, and gives up no later version, source or constraint on the way."""
    if not upstreams or change.after != upstreams.after:
        return False
    if not change.before:
        return True
    known = {pin.source(change.name) for pin in (upstreams.before, upstreams.after) if pin}
    if change.before.source(change.name) not in known:
        return False
    return is_lowered(upstreams) or (not is_lowered(change) and not _gives_up_a_constraint(change, upstreams))


def _gives_up_a_constraint(change: ModuleChange, upstreams: ModuleChange) -> bool:
    """Whether the fork had asked for something of its own, such as `!=1.5.0` or `+fips`, and the pick drops that."""
    before = change.before
    after = change.after
    if not (before and after and before.constraint and after.constraint) or before == upstreams.before:
        return False
    return before.source(change.name) == after.source(change.name) and not meets(after, before, upstreams.before)


def _is_only_raised(change: ModuleChange) -> bool:
    before = change.before
    after = change.after
    if not after or after.source(change.name) != (before.source(change.name) if before else change.name):
        return False
    if bool(after.replacement) != bool(before and before.replacement):
        return False  # a `replace` holds a module at its version, whatever others require
    return not before or meets(after, before, None)


def _new_releases(change: ModuleChange) -> Iterator[ModuleRelease]:
    """Beside the version in effect, a module that is replaced has the one that it is required at."""
    name = change.name
    before = change.before
    after = change.after
    if after and (not before or after.version != before.version):
        yield name, after.source(name), after.version
    if after and after.required not in ("", after.version, before and before.required):
        yield name, name, after.required


def _checksum_gaps(file: ParsedSides, precedents: Precedents, landed: str) -> list[ProofGap]:
    """A requirements file may give hashes. A requirement that had some keeps some."""
    ours = file.ours.manifest.checksums
    result = file.result.manifest.checksums
    new = {(key, value) for key, value in result.items() - ours.items() if value or any(ours.values())}
    unvouched = precedents.lacks(new, file.path, landed, lambda manifest: manifest.checksums.items())
    return [ProofGap("lock", file.path, key) for key, _ in unvouched]


def _without_versions(file: ParsedSides) -> Iterator[list[str]]:
    """What is left must have upstream's edits line for line, so nothing can hide where a parser does not look."""
    if file.path.endswith(("go.mod", "go.work")):
        return map(_without_modules, file.all)
    versions = {pin.required for side in file.all for pin in side.manifest.pins.values()}
    pattern = re.compile("|".join(map(re.escape, sorted(versions, key=len, reverse=True))) or "(?!)")
    return (
        [pattern.sub("\0", line) for line in side.lines if not re.fullmatch(r"\s+--hash=\w+:\w+\s*\\?\s*", line)]
        for side in file.all
    )


def _without_modules(file: Parsed) -> list[str]:
    """Go's tools move a module's line from block to block, so only the comment beside one is left."""
    lines = list(file.lines)
    seen = set()
    for directive in directives(file.lines):
        if directive.module:
            name, pin = directive.module
            in_effect = file.manifest.pins.get(name)
            is_in_effect = in_effect and (
                pin.replacement == in_effect.replacement or pin.required == in_effect.required
            )
            if is_in_effect and (directive.verb, name) not in seen:
                seen.add((directive.verb, name))
                lines[directive.place] = (
                    "" if directive.comment in ("", "indirect") else f"{name} // {directive.comment}"
                )
    return [line for line in lines if line.strip() not in ("", "require (", "replace (", ")")]
