"""The files and index of somebody's clone. Their settings apply here, but their hooks still do not run."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from bot.base.errors import BotError
from bot.git.objects import decode_path
from bot.git.run import environment, start

_NO_SURPRISES = {"submodule.recurse": "false", "rerere.autoUpdate": "false"}


def committer_in(folder: Path) -> str:
    with start(["var", "GIT_COMMITTER_IDENT"], folder, environment({})) as process:
        identity = process.stdout.read().decode(errors="replace").strip()
        if process.wait():
            raise BotError("git does not know who you are; set user.name and user.email with `git config`")
    return identity


class WorkTree:
    def __init__(self, folder: Path) -> None:
        self.top = folder
        if self._run("rev-parse", "--is-inside-work-tree").strip() != b"true":
            raise BotError("there is no work tree here; run this in a checkout of the fork")
        self.top = Path(os.fsdecode(self._run("rev-parse", "--show-toplevel").rstrip(b"\n")))

    def committer(self) -> str:
        return committer_in(self.top)

    def changed(self) -> list[str]:
        """Tracked files that differ from HEAD, staged or not."""
        return [path for _, path in self._status()]

    def unstaged(self) -> list[str]:
        return [path for code, path in self._status() if code[1] != " "]

    def unmerged(self) -> list[str]:
        return [path for code, path in self._status() if "U" in code or code in ("AA", "DD")]

    def in_the_way(self, paths: Iterable[str]) -> list[str]:
        """Untracked files that writing these paths would replace. git itself does not spare ignored ones."""
        wanted = {Path(path) for path in paths}
        folders = {folder for path in wanted for folder in path.parents}
        taken = {str(path) for path in wanted if os.path.lexists(self.top / path)}
        taken |= {str(f) for f in folders if (self.top / f).is_symlink() or (self.top / f).is_file()}
        taken -= set(self._paths("ls-files", "-z"))
        return self._paths("ls-files", "-z", "--others", "--", *(f":(literal){p}" for p in taken)) if taken else []

    def untracked(self) -> list[str]:
        return self._paths("ls-files", "-z", "--others", "--exclude-standard")

    def with_conflict_markers(self, commit: str, since: str = "HEAD") -> list[str]:
        """Staged files with a marker from picking the commit. A line of `=` alone may be a heading."""
        marker = f"-G^(<{{7}} HEAD|>{{7}} {commit[:4]})"
        return self._paths("diff-index", "--cached", "-z", "--name-only", "--diff-filter=AM", marker, since, "--")

    def require_room(self, paths: Iterable[str]) -> None:
        if found := self.in_the_way(paths):
            raise BotError(f"the untracked file {found[0]!r} would be overwritten; move it away, then try again")

    def require_resolved(self, commit: str, since: str = "HEAD") -> None:
        for paths, problem in (
            (self.unmerged(), "still has a conflict; resolve it and run `git add`"),
            (self.unstaged(), "has changes that are not staged; run `git add` or `git restore`"),
            (self.with_conflict_markers(commit, since), "still has conflict markers; remove them, then run `git add`"),
        ):
            if paths:
                raise BotError(f"{paths[0]!r} {problem}")

    def staged_tree(self) -> str:
        return self._run("write-tree").decode().strip()

    def advance(self, old: str, new: str) -> None:
        """Move the files and then the branch. git changes nothing if a file is in the way."""
        self._run("update-index", "-q", "--refresh", ok=(0, 1))
        self._run("read-tree", "-m", "-u", old, new)
        try:
            self.move_head(old, new)
        except BotError:
            self._run("read-tree", "-m", "-u", new, old)
            raise

    def move_head(self, old: str, new: str) -> None:
        self._run("update-ref", "-m", "backport-bot pick", "HEAD", new, old)

    def cherry_pick(self, commit: str) -> None:
        """A conflict is left in the files, for a person to resolve."""
        self._run("cherry-pick", "--keep-redundant-commits", "--cleanup=whitespace", commit, ok=(0, 1))

    def end_cherry_pick(self) -> None:
        self._run("cherry-pick", "--quit")

    def go_back(self, commit: str, *, discard_staged: bool) -> None:
        """Edits that are not staged stay, or git refuses."""
        self._run("reset", "--quiet", "--merge" if discard_staged else "--keep", commit, "--")

    def _status(self) -> list[tuple[str, str]]:
        # A submodule is not checked out along with a pick, so one that lags behind is no edit.
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
        return [(entry[:2], entry[3:]) for entry in self._paths("status", *options)]

    def _paths(self, *args: str) -> list[str]:
        return [decode_path(path) for path in self._run(*args).split(b"\0") if path]

    def _run(
        self, *args: str, ok: Collection[int] = (0,), stdin: bytes = b"", config: Mapping[str, str] | None = None
    ) -> bytes:
        with start(args, self.top, environment({**_NO_SURPRISES, **(config or {})}), stdin) as process:
            output = process.stdout.read()
            process.check(ok)
        return output
