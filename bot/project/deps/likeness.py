"""Guessing from titles and versions whether two bumps are about the same modules. It proves nothing. No I/O."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.project.deps.bumps import Bump, ModuleChange, is_lowered
from bot.project.deps.go import TOOLCHAIN

_WHOLESALE = 10
_COMMON_HOSTS = {"github", "golang", "google", "go", "com", "org", "io", "in", "dev"}
_NAME = re.compile(r"[@\w][\w./@~-]*\w")


def compare_bumps(
    ours: Sequence[ModuleChange], theirs: Sequence[ModuleChange], our_titles: str, their_titles: str
) -> Bump:
    subjects = subjects_of(theirs, their_titles)
    in_manifest = {(change.manifest, change.name): change for change in theirs}
    anywhere = {change.name: change for change in sorted(theirs, key=lambda change: change.is_raised)}
    rows = []
    lowered = []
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
    return Bump(tuple(rows), same, tuple(lowered), frozenset(subjects))


def subjects_of(changes: Sequence[ModuleChange], titles: str) -> set[str]:
    """The modules that a change is about: those that it names, or else the direct ones that it raises."""
    moved = [change for change in changes if change.after]
    raised = [change for change in moved if change.is_raised and change.name not in TOOLCHAIN]
    direct = [change for change in raised if change.after and not change.after.indirect]
    return named_in(changes, titles) or {change.name for change in direct or raised or moved}


def named_in(changes: Sequence[ModuleChange], titles: str) -> set[str]:
    words = set(_NAME.findall(titles.lower()))
    modules = {change.name for change in changes if change.after and change.name not in TOOLCHAIN}
    # A title may name a package inside the module.
    in_full = {name for name in modules if any(f"{word}/".startswith(f"{_bare(name)}/") for word in words)}
    return in_full or {name for name in modules if words & _short_names(name)}


def _short_names(name: str) -> set[str]:
    """`otel/sdk`, `sdk` and `opentelemetry` for `go.opentelemetry.io/otel/sdk`."""
    parts = re.split("[/:]", re.sub(r"/v\d+$", "", _bare(name)))
    return {"/".join(parts[start:]) for start in range(len(parts))} | (set(parts[0].split(".")) - _COMMON_HOSTS)


def _bare(name: str) -> str:
    """The name without the label that `by_name` may have added."""
    return name.partition(" ")[0].lower()
