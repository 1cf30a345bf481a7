"""Trial merges that see several repositories' objects and write to none of them."""

import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from bot.git.objects import Commit, decode_path
from bot.git.run import EMPTY_TREE, Git, GitError, create_bare

_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "backport-bot"), ("EMAIL", "backport-bot@localhost"))
}


@dataclass(frozen=True)
class Merged:
    tree: str
    clean: bool
    conflicts: tuple[str, ...]


class Workbench:
    """A scratch repository, made at first use and removed on leaving the `with` block."""

    def __init__(self, *sources: Git) -> None:
        self._sources = sources
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._folder:
            self._folder.cleanup()

    @cached_property
    def git(self) -> Git:
        self._folder = tempfile.TemporaryDirectory(prefix="backport-bot-")
        directory = Path(self._folder.name)
        create_bare(directory)
        stores = dict.fromkeys(f"{source.object_store}\n" for source in self._sources)
        (directory / "objects/info/alternates").write_text("".join(stores))
        complete = all(source.complete for source in self._sources)
        config = {"merge.renames": "true", "merge.directoryRenames": "conflict", "merge.default": "text"}
        return Git(directory, complete, config, _IDENTITY)

    def merge(self, ours: str, theirs: str, *, find_renames: bool = True) -> Merged:
        git = self.git if find_renames else replace(self.git, config={**self.git.config, "merge.renameLimit": "1"})
        options = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
        with git.start("merge-tree", *options, ours, theirs) as process:
            tree, *paths = process.stdout.read().split(b"\0")
            process.check(ok=(0, 1))
            if not tree:
                raise GitError(f"git merge-tree failed: {process.complaint()}", directory=git.directory)
            conflicts = tuple(dict.fromkeys(decode_path(path) for path in paths if path))
            return Merged(tree.decode(), process.wait() == 0, conflicts)

    def is_clean_merge(self, commit: Commit) -> bool:
        merged = self.merge(*commit.parents) if len(commit.parents) == 2 else None
        return bool(merged and merged.clean and merged.tree == commit.tree)

    def replay(self, old: str, new: str, onto: str) -> Merged:
        """Apply the change from `old` to `new` as cherry-pick would. All three may be trees."""
        # merge-tree takes a base only since git 2.40, so give both sides a made-up one.
        base = self.commit(old)
        return self.merge(self.commit(onto, base), self.commit(new, base))

    def commit(self, tree: str, parent: str = EMPTY_TREE) -> str:
        parents = () if parent == EMPTY_TREE else ("-p", parent)
        return self.git.text("commit-tree", f"{tree}^{{tree}}", *parents, "-m", "trial")
