"""The files and index of somebody's clone. Their settings apply here, but their hooks still do not run."""

import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from bot.base.errors import BotError, Remedy
from bot.git.objects import decode_path
from bot.git.patches import NO_BLOB
from bot.git.run import GitError, environment, start
from bot.git.trees import NO_ENTRY, Entry

# A large file that the fork's Git LFS store lacks stays a pointer, in place of ending the checkout half-way.
_NO_SURPRISES = {"submodule.recurse": "false", "rerere.autoUpdate": "false", "lfs.skipDownloadErrors": "true"}
STASH = Remedy("To stash them", "git stash")
_LFS_POINTER = b"version https://git-lfs"


def committer_in(folder: Path) -> str:
    with start(["var", "GIT_COMMITTER_IDENT"], folder, environment({})) as process:
        identity = process.stdout.read().decode(errors="surrogateescape").strip()
        if process.wait():
            raise BotError("git does not know who you are; set user.name and user.email with `git config`")
    return identity


def terminated(items: Iterable[str]) -> bytes:
    """Input for a `-z` option."""
    return "".join(f"{item}\0" for item in items).encode(errors="surrogateescape")


class Checkout:
    def __init__(self, folder: Path) -> None:
        self.top = folder
        if self.text("rev-parse", "--is-inside-work-tree") != "true":
            raise BotError("there is no work tree here; change to a folder in which the project is checked out")
        self.top = Path(os.fsdecode(self.run("rev-parse", "--show-toplevel").rstrip(b"\n")))

    def committer(self) -> str:
        return committer_in(self.top)

    def changed(self) -> list[str]:
        """Tracked files that differ from HEAD, staged or not."""
        return [path for _, path in self._status()]

    def staged(self) -> list[str]:
        return [path for code, path in self._status() if code[0] != " "]

    def unstaged(self) -> list[str]:
        return [path for code, path in self._status() if code[1] != " "]

    def unmerged(self) -> list[str]:
        return [path for path, stages in self.index().items() if 0 not in stages]

    def untracked(self) -> list[str]:
        return self._paths("ls-files", "-z", "--others", "--exclude-standard")

    def index(self) -> dict[str, dict[int, Entry]]:
        """Each path's entries by stage. A path without a conflict has only stage 0."""
        found: dict[str, dict[int, Entry]] = defaultdict(dict)
        for facts, _, path in (entry.partition("\t") for entry in self._paths("ls-files", "-z", "--stage")):
            mode, blob, stage = facts.split()
            found[path][int(stage)] = mode, blob
        return dict(found)

    def in_the_way(self, paths: Iterable[str]) -> list[str]:
        """Untracked files that writing these paths would replace. git itself does not spare ignored ones."""
        wanted = {Path(path) for path in paths}
        above = {folder for path in wanted for folder in path.parents if not self.is_folder(folder)}
        taken = {str(path) for path in wanted | above if os.path.lexists(self.top / path)}
        taken -= self.index().keys() if taken else set()
        folders = set(filter(self.is_folder, taken))
        inside = (
            self._paths("ls-files", "-z", "--others", "--", *map(":(literal){}".format, folders)) if folders else []
        )
        return sorted([*(taken - folders), *inside])

    def is_folder(self, path: str | Path) -> bool:
        return (self.top / path).is_dir() and not (self.top / path).is_symlink()

    def with_conflict_markers(self, commit: str, since: str) -> list[str]:
        """Staged files with a marker from picking the commit. Their length is the file's `conflict-marker-size`."""
        marker = f"-G^(<+ HEAD|>+ {commit[:7]})"
        return self._paths("diff-index", "--cached", "-z", "--name-only", "--diff-filter=AM", marker, since, "--")

    def lfs_pointers(self, paths: Iterable[str]) -> list[str]:
        """Those of Git LFS whose content could not be downloaded."""
        answers = self._paths("check-attr", "-z", "--stdin", "filter", stdin=terminated(paths))
        large = (path for path, value in zip(answers[::3], answers[2::3], strict=True) if value == "lfs")
        return [path for path in large if (self._content(path, len(_LFS_POINTER)) or b"") == _LFS_POINTER]

    def require_room(self, paths: Collection[str]) -> None:
        """So that whatever is in these files afterwards is ours, and can be taken back."""
        if found := self.in_the_way(paths):
            raise BotError(f"the untracked file {found[0]!r} would be overwritten; move it away, then try again")
        if edited := sorted(set(self.changed()).intersection(paths)):
            raise BotError(f"your changes to {edited[0]!r} would be overwritten; commit or stash them", remedy=STASH)

    def require_resolved(self, commit: str, since: str) -> None:
        for paths, problem in (
            (self.unmerged(), "still has a conflict; resolve it and run `git add`"),
            (self.unstaged(), "has changes that are not staged; run `git add` or `git restore`"),
            (self.with_conflict_markers(commit, since), "still has conflict markers; remove them, then run `git add`"),
        ):
            if paths:
                raise BotError(f"{paths[0]!r} {problem}")

    def staged_tree(self) -> str:
        return self.text("write-tree")

    def move_files(self, old: str, new: str) -> None:
        """Edits to other files stay. If this fails, some files may have been written, and the index has not."""
        self.run("update-index", "-q", "--refresh", ok=(0, 1))
        self.run("read-tree", "-m", "-u", old, new)

    def apply(self, commit: str, *, without_union: bool = False) -> None:
        """Cherry-pick into the files and the index. `without_union` has `merge=union` files conflict like others."""
        # Recorded resolutions wait until generated files are out of the way: those can be thousands.
        config = {"rerere.enabled": "false"}
        if without_union:
            config["merge.union.driver"] = f"git merge-file -L HEAD -L base -L {commit} --marker-size=%L %A %O %B"
        try:
            self.run("cherry-pick", "--no-commit", commit, config=config)
        except GitError:
            if not self.unmerged():
                raise

    def end_cherry_pick(self) -> None:
        self.run("cherry-pick", "--quit")

    def put(self, entries: Mapping[str, Entry]) -> None:
        """Give each path this mode and blob, or remove it, whatever it holds now."""
        kept = {path: entry for path, entry in entries.items() if entry != NO_ENTRY}
        # First, since the disk may be full.
        for path in (self.top / path for path in entries.keys() - kept.keys() if not self.is_folder(path)):
            with suppress(FileNotFoundError, NotADirectoryError):
                path.unlink()
            with suppress(OSError):
                os.removedirs(path.parent)
        index = self.index()
        differing = [path for path, entry in entries.items() if index.get(path, {0: NO_ENTRY}) != {0: entry}]
        if differing:
            records = [f"0 {NO_BLOB}\t{path}" for path in differing]
            records += [f"{' '.join(kept[path])}\t{path}" for path in differing if path in kept]
            self.run("update-index", "-z", "--index-info", stdin=terminated(records))
        self.run("checkout-index", "--force", "-z", "--stdin", stdin=terminated(kept))

    def reuse_resolutions(self) -> list[str]:
        """Turn git's rerere on unless it was turned off. Stage the files that it has seen resolved, and return them."""
        # git does not list a binary file as remaining, so only one that it has rewritten counts as resolved.
        before = {path: self._content(path) for path in self.unmerged()}
        config = {} if self._has_rerere_setting else {"rerere.enabled": "true"}
        self.run("rerere", config=config)
        remaining = set(map(decode_path, self.run("rerere", "remaining", config=config).splitlines()))
        resolved = [path for path, old in before.items() if path not in remaining and self._content(path) != old]
        self.stage(resolved)
        return resolved

    def stage(self, paths: Collection[str], *, even_if_ignored: bool = False) -> None:
        if paths:
            options = ["--pathspec-from-file=-", "--pathspec-file-nul", *(["--force"] if even_if_ignored else [])]
            self.run("add", "--all", *options, stdin=terminated(f":(top,literal){path}" for path in paths))

    def run_shell(self, command: str) -> int:
        """A person's own command, in their own environment. Standard output is kept for the result."""
        sys.stderr.flush()
        return subprocess.run(command, shell=True, cwd=self.top, stdout=2, check=False).returncode

    def run(
        self,
        *args: str,
        ok: Collection[int] = (0,),
        stdin: bytes = b"",
        config: Mapping[str, str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> bytes:
        settings = environment({**_NO_SURPRISES, **(config or {})}) | dict(env or {})
        with start(args, self.top, settings, stdin) as process:
            output = process.stdout.read()
            process.check(ok)
        return output

    def text(self, *args: str, env: Mapping[str, str] | None = None) -> str:
        return self.run(*args, env=env).decode().strip()

    @cached_property
    def _has_rerere_setting(self) -> bool:
        return bool(self.run("config", "rerere.enabled", ok=(0, 1)))

    def _content(self, path: str, most: int = -1) -> bytes | None:
        if not (self.top / path).is_file() or (self.top / path).is_symlink():
            return None
        with (self.top / path).open("rb") as file:
            return file.read(most)

    def _status(self) -> list[tuple[str, str]]:
        # A submodule is not checked out along with a pick, so one that lags behind is no edit.
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
        return [(entry[:2], entry[3:]) for entry in self._paths("status", *options)]

    def _paths(self, *args: str, stdin: bytes = b"") -> list[str]:
        return [decode_path(path) for path in self.run(*args, stdin=stdin).split(b"\0")[:-1]]
