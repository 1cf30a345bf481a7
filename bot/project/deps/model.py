"""What a manifest or a lock file says, whatever its format."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bot.project.versions.constraints import Constraint
from bot.project.versions.order import VersionOrder, semantic


@dataclass(frozen=True)
class Pin:
    """The version that a file asks for, of one module."""

    required: str = ""
    # What a Go `replace` puts in its place: a module and its version, or a folder.
    replacement: tuple[str, str] | None = None
    # Only another dependency needs it.
    indirect: bool = field(default=False, compare=False)
    # The versions that it allows. None if its ecosystem cannot order it.
    constraint: Constraint | None = field(default=None, compare=False)

    @property
    def version(self) -> str:
        """The one in effect."""
        return self.replacement[1] if self.replacement else self.required

    def source(self, name: str) -> str:
        return self.replacement[0] if self.replacement else name

    def __str__(self) -> str:
        return " ".join(filter(None, (self.required, "=>", *self.replacement))) if self.replacement else self.required


class LockEntry(NamedTuple):
    """One record of a lock file. What is about no package has no name and no version."""

    # What it answers for, whatever its version: a name, a range that others ask for, or a folder.
    place: str
    name: str
    version: str
    # All that it says.
    text: str


@dataclass(frozen=True)
class Manifest:
    pins: Mapping[str, Pin] = field(default_factory=dict)
    # All else that it says, such as features, scripts and sources. A change to these is a change to source.
    settings: frozenset[str] = frozenset()
    # By module and version.
    checksums: Mapping[str, str] = field(default_factory=dict)
    # The whole of a lock file.
    entries: frozenset[LockEntry] = frozenset()
    # How the versions of those entries compare.
    order: VersionOrder = field(default=semantic, compare=False)


def is_later(one: Pin | None, other: Pin | None) -> bool:
    """Whether the lowest version that the one allows comes after the other's."""
    return bool(one and other and one.constraint and other.constraint and one.constraint.starts_after(other.constraint))


def meets(have: Pin, wanted: Pin, before: Pin | None) -> bool:
    """Whether `have` does all that the change from `before` to `wanted` does, though it may be a later version."""
    if not (have.constraint and wanted.constraint):
        return False
    return have.constraint.meets(wanted.constraint, before.constraint if before else None)


def by_name(pins: Iterable[tuple[str, str, Pin]]) -> dict[str, Pin]:
    """From names, labels and pins. Where a name comes again, its label tells it apart: `codec (peerDependencies)`."""
    found: dict[str, Pin] = {}
    repeats = Counter[str]()
    for name, label, pin in pins:
        key = name if name not in found else f"{name} ({label})"
        repeats[key] += 1
        found[key if repeats[key] == 1 else f"{key} ({repeats[key]})"] = pin
    return found


def flattened(value: Any, path: str = "") -> Iterator[str]:
    """A line for each value of a parsed document, such as `scripts.test = "jest"`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from flattened(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for inner in value:
            yield f"{path} has {json.dumps(inner, sort_keys=True, default=str)}"
    else:
        yield f"{path} = {json.dumps(value, default=str)}"
