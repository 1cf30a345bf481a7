"""The files and index of somebody's clone. Their settings apply here, but their hooks still do not run."""

import os
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from bot.base.errors import BotError, Remedy
from bot.base.scratch import scratch_folder
from bot.git.diffs import Entry
from bot.git.objects import decode_path
from bot.git.patches import NO_BLOB, SUBMODULE
from bot.git.run import Git, GitError, environment, start
from bot.git.trees import NO_ENTRY
from bot.git.trial import is_absent

# A large file that the fork's Git LFS store lacks stays a pointer, in place of ending the checkout half-way.
_NO_SURPRISES = {"submodule.recurse": "false", "rerere.autoUpdate": "false", "lfs.skipDownloadErrors": "true"}
STASH = Remedy("To stash them", "git stash")
# By their tags in `git ls-files -v`.
_HIDING_FLAGS = {"h": "assume-unchanged", "S": "skip-worktree", "s": "skip-worktree"}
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
        return sorted({*self.staged(), *self.unstaged()})

    def staged(self) -> list[str]:
        options = ("--cached", "-z", "--name-only", "--ita-invisible-in-index", "--ignore-submodules=none")
        return self._paths("diff-index", *options, "HEAD", "--")

    def unstaged(self) -> list[str]:
        # A submodule is not checked out along with a pick, so one that lags behind is no edit.
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
        return [entry[3:] for entry in self._paths("status", *options) if entry[1] != " "]

    def hidden_edits(self, paths: Collection[str]) -> dict[str, str]:
        """Edits to these paths that `git status` does not show, each with the flag that hides it."""
        tags = {entry[2:]: entry[0] for entry in self._paths("ls-files", "-z", "-v")}
        flagged = [path for path in paths if tags.get(path) in _HIDING_FLAGS and self.is_file(path)]
        if not flagged:
            return {}
        index = self.index()
        with self.scratch_index() as env:
            self.set_entries({path: index[path] for path in flagged}, env)
            self.run("update-index", "-q", "--refresh", ok=(0, 1), env=env)
            edited = self.run("diff-files", "-z", "--name-only", env=env).split(b"\0")[:-1]
        return {path: _HIDING_FLAGS[tags[path]] for path in map(decode_path, edited)}

    def unmerged(self) -> list[str]:
        return list(self.conflicts())

    def conflicts(self) -> dict[str, dict[int, Entry]]:
        return {path: stages for path, stages in self.index().items() if 0 not in stages}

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
        taken = {found for path in paths if (found := self._what_stands_at(path))}
        folders = set(filter(self._is_folder, taken))
        index = self.index() if taken else {}
        pathspec = [
            f":(literal){folder}"
            for folder in folders
            if index.get(folder, {0: NO_ENTRY}).get(0, NO_ENTRY)[0] != SUBMODULE
        ]
        inside = self._paths("ls-files", "-z", "--others", "--", *pathspec) if pathspec else []
        return sorted([*(taken - folders - index.keys()), *inside])

    def is_file(self, path: str) -> bool:
        """Whether a file or a link is on disk at this very path, and not behind a link to a folder."""
        return self._what_stands_at(path) == path and not self._is_folder(path)

    def with_conflict_markers(self, commit: str, since: str) -> list[str]:
        """Staged files with a marker from picking the commit. Their length is the file's `conflict-marker-size`."""
        marker = f"-G^(<+ HEAD|>+ {commit[:7]}|[|]+ parent of {commit[:7]})"
        options = ("--cached", "-z", "--name-only", "--text", "--diff-filter=AM")
        return self._paths("diff-index", *options, marker, since, "--")

    def with_merge_driver(self, paths: Iterable[str]) -> set[str]:
        """Those that the clone's attributes merge in a way of their own, such as `merge=union`."""
        usual = ("unspecified", "set", "unset", "text", "binary")
        return {path for path, driver in self._attribute("merge", paths).items() if driver not in usual}

    def lfs_pointers(self, paths: Iterable[str]) -> list[str]:
        """The paths that hold only a pointer, because Git LFS could not download their content."""
        large = (path for path, value in self._attribute("filter", paths).items() if value == "lfs")
        return [path for path in large if (self._content(path, len(_LFS_POINTER)) or b"") == _LFS_POINTER]

    def require_room(self, paths: Collection[str]) -> None:
        """So that whatever is in these files afterwards is ours, and can be taken back."""
        if found := self.in_the_way(paths):
            raise BotError(f"the untracked file {found[0]!r} would be overwritten; move it away, then try again")
        if edited := sorted(set(self.changed()).intersection(paths)):
            raise BotError(f"your changes to {edited[0]!r} would be overwritten; commit or stash them", remedy=STASH)
        for path, flag in self.hidden_edits(paths).items():
            show = shlex.join(["git", "update-index", f"--no-{flag}", "--", os.path.relpath(self.top / path)])
            raise BotError(
                f"your changes to {path!r}, which is marked {flag}, would be overwritten; commit or stash them",
                remedy=Remedy("To stash them", f"{show} && {STASH.command}"),
            )

    def require_resolved(self, commit: str, since: str) -> None:
        for paths, problem in (
            (self.unmerged(), "still has a conflict; resolve it and run `git add`"),
            (self.unstaged(), "has changes that are not staged; run `git add` or `git restore`"),
            (self.with_conflict_markers(commit, since), "still has conflict markers; remove them, then run `git add`"),
        ):
            if paths:
                raise BotError(f"{paths[0]!r} {problem}")

    def staged_tree(self, env: Mapping[str, str] | None = None) -> str:
        return self.text("write-tree", "--missing-ok", env=env)

    def move_files(self, old: str, new: str) -> None:
        """Edits to other files stay. If this fails, some files may have been written, and the index has not."""
        self.run("update-index", "-q", "--refresh", ok=(0, 1))
        self.run("read-tree", "-m", "-u", old, new)

    def apply(self, commit: str, *, without_union: bool = False) -> None:
        """Cherry-pick into the files and the index. `without_union` has `merge=union` files conflict like others."""
        # Recorded resolutions wait until generated files are out of the way: those can be thousands.
        config = {"rerere.enabled": "false"}
        # With the base's lines between the markers, a person can see what the change itself edits.
        if self.run("config", "merge.conflictStyle", ok=(0, 1)).strip() != b"zdiff3":
            config["merge.conflictStyle"] = "diff3"
        if without_union:
            config["merge.union.driver"] = (
                f"git merge-file --diff3 -L HEAD -L base -L {commit} --marker-size=%L %A %O %B"
            )
        try:
            self.run("cherry-pick", "--no-commit", commit, config=config)
        except GitError:
            if not self.unmerged():
                raise

    def leave_out_absent_files(self) -> None:
        """git writes such a file whole and without markers, so `git add` would bring all of it onto the branch."""
        for path, stages in self.conflicts().items():
            if is_absent(stages) and self.is_file(path):
                (self.top / path).unlink()
                with suppress(OSError):  # only folders that are empty now go
                    os.removedirs((self.top / path).parent)

    def end_cherry_pick(self) -> None:
        self.run("cherry-pick", "--quit")

    def put(self, entries: Mapping[str, Entry]) -> None:
        """Give each path this mode and blob, or remove it, whatever it holds now.

        The index is first told what the paths hold. git then moves the files, as it does between two commits.
        """
        conflicts = self.conflicts()
        untold = {*self.unstaged(), *conflicts} & entries.keys()
        self.set_entries({path: {} for path in conflicts})
        self.read_from_disk({*untold, *self.hidden_edits(entries), *self.in_the_way(entries)})
        old = self.staged_tree()
        with self.scratch_index() as env:
            self.run("read-tree", old, env=env)
            self.set_entries({path: {0: entry} if entry != NO_ENTRY else {} for path, entry in entries.items()}, env)
            new = self.staged_tree(env)
        self.move_files(old, new)
        self.set_entries({path: stages for path, stages in conflicts.items() if path not in entries})

    def set_entries(self, entries: Mapping[str, Mapping[int, Entry]], env: Mapping[str, str] | None = None) -> None:
        """Set each path's stages in the index, and leave the files alone. A path with no stage is removed."""
        records = [f"0 {NO_BLOB}\t{path}" for path in entries]
        records += [f"{' '.join(e)} {stage}\t{path}" for path, each in entries.items() for stage, e in each.items()]
        if records:
            self.run("update-index", "-z", "--index-info", stdin=terminated(records), env=env)

    def read_from_disk(self, paths: Collection[str], env: Mapping[str, str] | None = None) -> None:
        """Have the index say what these paths hold, whatever flags they had."""
        self.set_entries({path: {} for path in paths}, env)
        if files := list(filter(self.is_file, paths)):
            options = ("--add", "--replace", "-z", "--stdin")
            self.run("update-index", *options, stdin=terminated(files), env=env, config={"core.safecrlf": "false"})

    @contextmanager
    def scratch_index(self) -> Iterator[dict[str, str]]:
        """The environment in which git uses an empty index in place of the clone's."""
        with scratch_folder() as folder:
            yield {"GIT_INDEX_FILE": str(Path(folder, "index"))}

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
            process.failure = lambda what: Git.find(self.top).failure(what)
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

    def _attribute(self, name: str, paths: Iterable[str]) -> dict[str, str]:
        answers = self._paths("check-attr", "-z", "--stdin", name, stdin=terminated(paths))
        return dict(zip(answers[::3], answers[2::3], strict=True))

    def _is_folder(self, path: str) -> bool:
        return (self.top / path).is_dir() and not (self.top / path).is_symlink()

    def _what_stands_at(self, path: str) -> str | None:
        """The path if it exists, or else the file or link that is in the place of one of its folders."""
        above = (str(folder) for folder in reversed(PurePosixPath(path).parents[:-1]))
        first = next((folder for folder in above if not self._is_folder(folder)), path)
        return first if os.path.lexists(self.top / first) else None

    def _paths(self, *args: str, stdin: bytes = b"") -> list[str]:
        return [decode_path(path) for path in self.run(*args, stdin=stdin).split(b"\0")[:-1]]
