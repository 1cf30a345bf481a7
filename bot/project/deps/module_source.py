"""Trusted copies of Go modules. Proofs know them only in this form, and so cannot reach the network themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from bot.base.errors import BotError


class NotOffered(BotError):
    """The proxy has answered, and has nothing that can be used. Asking again will not help."""


@dataclass(frozen=True)
class ModuleSource:
    """One version of a module, as its zip has it or as somebody trusted has vendored it."""

    # As `go.sum` has it; empty unless it comes from a zip.
    h1: str
    # git's id for the content of each file.
    blobs: Mapping[str, str]
    # The files that a vendored package must not lack.
    needed: Sequence[str]
    # For a file with CRLF, git's id for it with LF, as `text=auto` or `core.autocrlf` stores it.
    normalised: Mapping[str, str] = field(default_factory=dict)

    def has(self, path: str, blob: str) -> bool:
        return bool(blob) and blob in (self.blobs.get(path), self.normalised.get(path))


@dataclass(frozen=True)
class ModuleFile:
    """A module's own `go.mod`."""

    # As `go.sum` has it.
    h1: str
    text: str


class ModuleStore(Protocol):
    """Each method raises `NotOffered` for a version that it lacks."""

    def source(self, module: str, version: str) -> ModuleSource: ...

    def module_file(self, module: str, version: str) -> ModuleFile: ...
