"""A work tree in which commits are applied one by one, and conflicts are settled in the index."""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from bot.git.objects import decode_path
from bot.git.patches import NO_BLOB
from bot.git.run import GitError
from bot.git.worktree import WorkTree

# The mode and blob of a conflicting path on each side that has it: 1 the base, 2 ours, 3 the commit's.
Stages = dict[int, tuple[str, str]]


class RebaseTree(WorkTree):
    def switch(self, branch: str | None, commit: str, *, create: bool = False) -> None:
        if not branch:
            self._run("checkout", "--quiet", "--detach", commit, "--")
        else:
            self._run("checkout", "--quiet", *(["--no-track", "-b", branch, commit] if create else [branch]), "--")

    def delete_branch(self, branch: str) -> None:
        self._run("branch", "--quiet", "-D", "--", branch)

    def apply(self, commit: str) -> None:
        """Recorded resolutions wait until generated files are out of the way: those can be thousands."""
        try:
            self._run("cherry-pick", "--no-commit", commit, config={"rerere.enabled": "false"})
        except GitError:
            if not self.conflicts():
                raise

    def conflicts(self) -> dict[str, Stages]:
        found: dict[str, Stages] = defaultdict(dict)
        for entry in self._paths("ls-files", "-z", "--unmerged"):
            facts, _, path = entry.partition("\t")
            mode, blob, stage = facts.split()
            found[path][int(stage)] = mode, blob
        return dict(found)

    def settle(self, entries: Mapping[str, tuple[str, str] | None]) -> None:
        """Give each conflicting path this mode and blob, or remove it."""
        removed = (f"0 {NO_BLOB}\t{path}" for path in entries)
        kept = {path: entry for path, entry in entries.items() if entry}
        added = (f"{mode} {blob}\t{path}" for path, (mode, blob) in kept.items())
        self._run("update-index", "-z", "--index-info", stdin=_terminated([*removed, *added]))
        for path in entries.keys() - kept.keys():
            if not (self.top / path).is_dir():
                (self.top / path).unlink(missing_ok=True)
        self._run("checkout-index", "--force", "-u", "-z", "--stdin", stdin=_terminated(kept))

    def reuse_resolutions(self) -> list[str]:
        """Stage the files that git has seen resolved before, and return them."""
        # git does not list a binary file as remaining, so only one that it has rewritten counts as resolved.
        before = {path: self._content(path) for path in self.conflicts()}
        self._rerere()
        remaining = self._rerere("remaining")
        resolved = [
            path for path, content in before.items() if path not in remaining and self._content(path) != content
        ]
        self.stage(resolved)
        return resolved

    def _content(self, path: str) -> bytes | None:
        file = self.top / path
        return file.read_bytes() if file.is_file() and not file.is_symlink() else None

    def record_resolutions(self) -> None:
        self._rerere()

    def stage(self, paths: Collection[str], *, even_if_ignored: bool = False) -> None:
        if paths:
            options = [
                "--all",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
                *(["--force"] if even_if_ignored else []),
            ]
            self._run("add", *options, stdin=_terminated(f":(top,literal){path}" for path in paths))

    def stage_tracked(self) -> None:
        self._run("add", "--update")

    def discard(self, commit: str) -> None:
        """Give up the step under way. Untracked files stay."""
        self._rerere("clear")
        self._run("reset", "--quiet", "--hard", commit, "--")

    def end_step(self, old: str, new: str) -> None:
        self._run("update-ref", "-m", "backport-bot rebase", "HEAD", new, old)
        self._run("reset", "--quiet", "--soft")  # lets go of the message that git prepared

    def run_shell(self, command: str) -> int:
        """A person's own command, in their own environment. Standard output is kept for the result."""
        sys.stderr.flush()
        return subprocess.run(command, shell=True, cwd=self.top, stdout=2, check=False).returncode

    @cached_property
    def _rerere_is_on(self) -> bool:
        return self._run("config", "--type=bool", "rerere.enabled", ok=(0, 1)).strip() != b"false"

    def _rerere(self, *words: str) -> set[str]:
        if not self._rerere_is_on:
            return set()
        output = self._run("rerere", *words, config={"rerere.enabled": "true"})
        return set(map(decode_path, output.splitlines()))


def _terminated(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\0" for item in items).encode(errors="surrogateescape")
