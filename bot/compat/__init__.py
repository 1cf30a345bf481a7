"""The Python names of earlier releases. `table` says where each is now, and an import hook follows it.

Only `bot/__init__.py` imports this, to put the hook in place. Wrappers are imported when a script asks for one.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from bot.compat.table import RELEASED, Entry


def install() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in RELEASED:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _Present(name, spec.origin)
            return spec
        is_package = any(other.startswith(f"{name}.") for other in RELEASED)
        return ModuleSpec(name, _Gone(name, ""), is_package=is_package)


class _Present(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _complete(module, RELEASED[self.name])


class _Gone(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        _complete(module, RELEASED[self.name])


def _complete(module: ModuleType, entry: Entry) -> None:
    from bot.compat.words import wrapped

    def look_up(name: str) -> object:
        if name in entry.names:
            home, _, new_name = entry.names[name].partition(":")
            return wrapped(getattr(import_module(f"bot.{home}"), new_name))
        if name == "__all__":
            return [name for name in public_names() if not name.startswith("_")]
        for home in () if name.startswith("_") else entry.homes:
            if name in (names := vars(import_module(f"bot.{home}"))):
                return wrapped(names[name])
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    def public_names() -> list[str]:
        homes = (import_module(f"bot.{home}") for home in entry.homes)
        return sorted({*vars(module), *entry.names, *(name for home in homes for name in vars(home))})

    if entry.homes or entry.names:
        vars(module).update(__getattr__=look_up, __dir__=public_names)
    vars(module).update({name: wrapped(vars(module)[name]) for name in entry.wraps})
