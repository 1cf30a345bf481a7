"""Partial clones, which lack objects. Nothing is fetched on demand, since a search could take a fetch per commit."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from bot.base.errors import Remedy


def partial_clones(store: Path) -> list[Path]:
    """The git directories of the partial clones among this folder of objects and those from which it borrows."""
    alternates = store / "info/alternates"
    lenders = alternates.read_text(errors="surrogateescape").splitlines() if alternates.exists() else []
    borrowed = [clone for lender in lenders if lender for clone in partial_clones((store / lender).resolve())]
    return [store.parent, *borrowed] if any(store.glob("pack/*.promisor")) else borrowed


def to_complete(remotes: Iterable[tuple[Path, str]]) -> Remedy:
    """From each clone's git directory, and the remote that has promised its objects."""
    commands = []
    for directory, remote in remotes:
        folder = directory.parent if directory.name == ".git" else directory
        elsewhere = [] if Path.cwd().is_relative_to(folder) else ["-C", str(folder)]
        commands.append(shlex.join(["git", *elsewhere, "fetch", "--refetch", "--no-filter", remote]))
    return Remedy("To fetch them", " && ".join(dict.fromkeys(commands)))
