"""Fetching and pushing in somebody's clone, with their own credentials and hooks, as if they had typed it."""

import os
from collections.abc import Iterable
from pathlib import Path

from bot.base.errors import BotError
from bot.base.references import without_credentials
from bot.git.run import lines, start

_LONGEST_REASON = 1800


class CloneRemote:
    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self.name = name

    def fetch(self) -> None:
        self._run("fetch", "--quiet", "--prune", "--no-recurse-submodules", "--", self.name)

    def fetch_commits(self, refs: Iterable[str]) -> None:
        """Fetch the commits of these refs, without changing any ref of the clone."""
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=", "--stdin")
        self._run("fetch", *options, "--", self.name, stdin=lines(refs))

    def branches(self) -> dict[str, str]:
        listed = (line.partition("\t") for line in self._run("ls-remote", "--heads", "--", self.name).splitlines())
        return {ref.removeprefix("refs/heads/"): sha for sha, _, ref in listed}

    def set_branch(self, branch: str, sha: str, replacing: str) -> None:
        """The lease makes it fail, rather than overwrite, unless the branch is absent or at the commit `replacing`."""
        ref = f"refs/heads/{branch}"
        self._run(
            "push",
            "--quiet",
            "--no-follow-tags",
            f"--force-with-lease={ref}:{replacing}",
            "--",
            self.name,
            f"{sha}:{ref}",
        )

    def _run(self, *args: str, stdin: bytes = b"") -> str:
        # Tracing would print the credentials.
        env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_TRACE", "GIT_CURL"))}
        with start(args, self._folder, env, stdin) as process:
            output = process.stdout.read()
            if process.wait():
                # A hook gives its reason in any form, and on either stream.
                said = [*output.decode(errors="replace").splitlines(), *process.said()]
                words = " ".join(line.strip() for line in said if not line.startswith("hint:"))
                raise BotError(f"git {args[0]} failed for {self.name}: {without_credentials(words)[-_LONGEST_REASON:]}")
        return output.decode(errors="replace")
