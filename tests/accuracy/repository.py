"""The scorers' own use of git. It shares no code with the bot, so that one fault cannot be on both sides."""

import os
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


class GitFailed(Exception):
    pass


def neutral_environment() -> dict[str, str]:
    """Nobody's tokens, policy or git settings may change a figure."""
    personal = ("GIT_", "GITHUB_", "GH_", "BACKPORT_BOT_", "PULL_BASE_SHA")
    env = {name: value for name, value in os.environ.items() if not name.startswith(personal)}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "Scorer", f"GIT_{role}_EMAIL": "scorer@example.com"}
    return env | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


@dataclass(frozen=True)
class Repository:
    path: Path
    index: Path | None = None

    def run(self, *words: str, stdin: str = "", ok: Collection[int] = (0,)) -> subprocess.CompletedProcess[bytes]:
        done = subprocess.run(
            ["git", "-C", self.path, "-c", "core.quotePath=false", *words],
            input=stdin.encode(errors="surrogateescape"),
            env=neutral_environment() | ({"GIT_INDEX_FILE": str(self.index)} if self.index else {}),
            capture_output=True,
        )
        if done.returncode not in ok:
            complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise GitFailed(f"git {words[0]} failed: {complaint or f'exit status {done.returncode}'}")
        return done

    def text(self, *words: str, stdin: str = "", ok: Collection[int] = (0,)) -> str:
        return self.run(*words, stdin=stdin, ok=ok).stdout.decode(errors="surrogateescape").rstrip("\n")

    def lines(self, *words: str, stdin: str = "") -> list[str]:
        # Not splitlines(), which also breaks a line of source at a form feed or a carriage return.
        text = self.text(*words, stdin=stdin)
        return text.split("\n") if text else []

    def changed_paths(self, *words: str) -> list[str]:
        return self.text("diff", "--name-only", "-z", *words).split("\0")[:-1]

    def blob(self, commit: str, path: str) -> str | None:
        return self.text("ls-tree", "--object-only", commit, "--", path) or None

    def lacking(self, commits: Collection[str]) -> list[str]:
        answers = self.lines("cat-file", "--batch-check", stdin="".join(f"{sha}\n" for sha in commits))
        return [answer.split()[0] for answer in answers if answer.endswith(" missing")]

    def patch_ids(self, *command: str) -> set[str]:
        """The ids of the patches that this git command prints."""
        return {line.split()[0] for line in self.lines("patch-id", "--stable", stdin=self.text(*command) + "\n")}

    def store(self, text: str) -> str:
        return self.text("hash-object", "-w", "--stdin", stdin=text)

    def commit(self, content: str, parent: str, message: str) -> str:
        """A new commit with the files of `content`, which is a tree or a commit."""
        return self.text("commit-tree", f"{content}^{{tree}}", "-p", parent, stdin=message.rstrip() + "\n")

    def reworded(self, commit: str, message: str) -> str:
        return self.commit(commit, f"{commit}^", message)

    def tree_with(self, commit: str, blobs: Mapping[str, str | None]) -> str:
        """The commit's tree with these blobs as plain files. A path whose blob is None is removed."""
        entries = [f"{'100644' if blob else '0'} {blob or '0' * 40}\t{path}\0" for path, blob in blobs.items()]
        return self._edited(commit, ["update-index", "-z", "--index-info"], "".join(entries))

    def tree_without(self, commit: str, patch: str) -> str:
        """The commit's tree with a patch, which has no context, taken back."""
        return self._edited(commit, ["apply", "--cached", "--reverse", "--unidiff-zero"], patch)

    def _edited(self, commit: str, command: list[str], stdin: str) -> str:
        # Several workers use one clone, so each edit has an index of its own.
        with tempfile.TemporaryDirectory() as folder:
            staged = Repository(self.path, Path(folder, "index"))
            staged.run("read-tree", commit)
            staged.run(*command, stdin=stdin)
            return staged.text("write-tree", "--missing-ok")

    @contextmanager
    def scratch_clone(self) -> Iterator["Repository"]:
        """A clone that borrows this repository's objects, and keeps new ones to itself."""
        with tempfile.TemporaryDirectory() as folder:
            clone = Repository(Path(folder))
            clone.run("clone", "--quiet", "--shared", "--no-checkout", str(self.path), ".")
            yield clone
