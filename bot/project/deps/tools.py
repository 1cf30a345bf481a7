"""The commands with which each ecosystem makes its lock file and its vendored code again."""

import posixpath
import shlex
from collections.abc import Iterable

from bot.project.deps.vendoring import vendor_folder

_TIDY = "go mod tidy"
_VENDOR = "go mod vendor"
# In the order in which they must run.
_COMMANDS = {
    "go.sum": _TIDY,
    "go.work.sum": "go work sync",
    "vendor": _VENDOR,
    "Cargo.lock": "cargo update --workspace",
    "package-lock.json": "npm install --package-lock-only",
    "npm-shrinkwrap.json": "npm install --package-lock-only",
    "yarn.lock": "yarn install",
    "pnpm-lock.yaml": "pnpm install --lockfile-only",
    "poetry.lock": "poetry lock",
    "uv.lock": "uv lock",
    "pdm.lock": "pdm lock --update-reuse",
}


def command_for(paths: Iterable[str]) -> str:
    """The command that regenerates these files. It is empty if one of them has a generator of the project's own."""
    wanted = {posixpath.split(vendor_folder(path) or path) for path in paths}
    if any(name not in _COMMANDS for _, name in wanted):
        return ""
    commands = []
    # A nested Go module comes first, since the root's may vendor it.
    for folder in sorted({folder for folder, _ in wanted}, reverse=True):
        own = " && ".join(command for name, command in _COMMANDS.items() if (folder, name) in wanted)
        own = own.replace(_VENDOR, "cargo vendor") if (folder, "Cargo.lock") in wanted else own
        own = f"{_TIDY} && {own}" if own.startswith(_VENDOR) else own
        commands.append(f"(cd {shlex.quote(folder)} && {own})" if folder else own)
    return " && ".join(commands)
