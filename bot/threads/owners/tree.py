"""Who the owners files name for each path."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bot.threads.owners.files import OwnerRole, OwnersFile


@dataclass(frozen=True)
class Level:
    file: OwnersFile
    folder: str
    names: frozenset[str]


@dataclass(frozen=True)
class Owners:
    # By folder; the root is "".
    files: Mapping[str, OwnersFile]
    problems: tuple[str, ...] = ()

    def levels(self, path: str, role: OwnerRole) -> list[Level]:
        """The files that name somebody for this path, nearest first."""
        found: list[Level] = []
        root_only = False
        for folder in folders_of(path):
            file = self.files.get(folder)
            if not file or (root_only and folder):
                continue
            # It may have meant to shut its parents out, so only the top level stands in for it.
            root_only = root_only or file.broken
            if names := file.names(role, path[len(folder) :].lstrip("/")):
                found.append(Level(file, folder, names))
            if file.no_parent_owners and found:
                break
        return found

    def names(self, path: str, role: OwnerRole) -> frozenset[str]:
        return frozenset().union(*(level.names for level in self.levels(path, role)))

    def top_level_approvers(self, paths: tuple[str, ...]) -> frozenset[str]:
        """The people whom the root's file names for every one of the paths."""
        root = self.files.get("")
        return frozenset.intersection(*(root.names("approvers", p) for p in paths or [""])) if root else frozenset()

    def needs_no_approval(self, path: str) -> bool:
        folder = path.rpartition("/")[0]
        nearest = next(iter(self.levels(path, "approvers")), None)
        if not nearest or any(self.files[f].broken for f in folders_of(path) if f in self.files):
            return False
        return nearest.file.auto_approve_unowned_subfolders and nearest.folder != folder


def folders_of(path: str) -> Iterator[str]:
    """The path's folders, from its own up to the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path
