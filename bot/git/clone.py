"""A contributor's clone: its remotes, and the branch that their work is based on."""

import logging
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bot.base.errors import BadArgument, BotError, Remedy
from bot.base.names import is_long_lived, is_release_branch
from bot.git.objects import is_ancestor, is_shallow, read_refs, resolve
from bot.git.run import Git

log = logging.getLogger(__name__)

FETCH = Remedy("If it is new", "git fetch --all --tags")


@dataclass(frozen=True)
class Range:
    base: str
    head: str
    # As a person would type it.
    name: str


class Clone:
    def __init__(self, folder: Path) -> None:
        try:
            self.git = Git.find(folder)
        except BotError as error:
            if "not a git repository" not in str(error):
                raise
            raise BotError(f"{folder} is not in a git repository; change to your clone of the project") from None
        if is_shallow(self.git):
            raise BotError(
                "this clone is shallow, so commits could go unchecked (in GitHub Actions, set `fetch-depth: 0`)",
                remedy=Remedy("To fetch its whole history", "git fetch --unshallow"),
            )
        # A policy may know further ones.
        self.is_release: Callable[[str], bool] = is_release_branch

    @cached_property
    def remotes(self) -> dict[str, str]:
        found = self.git.text("config", "--get-regexp", r"^remote\..*\.url$", ok=(0, 1))
        pairs = (line.partition(" ") for line in found.splitlines())
        return {key.removeprefix("remote.").removesuffix(".url"): url for key, _, url in pairs}

    @cached_property
    def branch(self) -> str | None:
        return self.current_branch()

    def current_branch(self) -> str | None:
        return self.git.text("symbolic-ref", "-q", "HEAD", ok=(0, 1)).removeprefix("refs/heads/") or None

    @property
    def comment_character(self) -> str:
        configured = self.git.text("config", "core.commentChar", ok=(0, 1))
        return "#" if configured in ("", "auto") else configured

    @property
    def push_remote(self) -> str:
        """The remote that a branch follows may be the shared fork, so one that has the branch comes first."""
        named = [
            self.git.text("config", key, ok=(0, 1))
            for key in (f"branch.{self.branch}.pushRemote", "remote.pushDefault")
        ]
        having = [
            r
            for r in ("origin", *self.remotes)
            if r != "upstream" and resolve(self.git, f"refs/remotes/{r}/{self.branch}")
        ]
        return next((name for name in (*named, *having) if name in self.remotes), "origin")

    def newer_copy(self, branch: str, ignored_remotes: set[str]) -> tuple[str, str] | None:
        """The name and tip of a remote's branch of this name, if it has commits that the local branch lacks."""
        refs = read_refs(self.git, f"refs/heads/{branch}", *(f"refs/remotes/{r}/{branch}" for r in self.remotes))
        for remote in sorted(self.remotes.keys() - ignored_remotes, key=lambda name: name != "origin"):
            local = refs.get(f"refs/heads/{branch}")
            sha = refs.get(f"refs/remotes/{remote}/{branch}")
            if local and sha and sha != local and not is_ancestor(self.git, sha, local):
                return f"{remote}/{branch}", sha
        return None

    def warn_if_behind(self, branch: str | None, ignored_remotes: set[str]) -> None:
        if branch and (copy := self.newer_copy(branch, ignored_remotes)):
            log.warning("the local branch %s is used, but %s has commits that it lacks", branch, copy[0])

    def published_in(self, sha: str) -> list[str]:
        """Remote branches that have the commit, other than this branch's own copy."""
        found = self.git.text("for-each-ref", "--format=%(refname:lstrip=2)", "--contains", sha, "refs/remotes").split()
        return [name for name in found if name != f"{self.push_remote}/{self.branch}" and not name.endswith("/HEAD")]

    def commit(self, revision: str) -> str:
        if sha := resolve(self.git, revision):
            return sha
        remote = next((name for name in self.remotes if resolve(self.git, f"{name}/{revision}")), None)
        if remote:
            meant = f"{remote}/{revision}"
            raise BadArgument(f"unknown revision {revision!r}; did you mean {meant}?", correct=(revision, meant))
        raise BotError(f"unknown revision {revision!r}; check its spelling", remedy=FETCH)

    def range(self, start: str | None, end: str, ignored_remotes: set[str]) -> Range:
        head = self.commit(end)
        name = start or self._base(head, end, ignored_remotes)
        base = self.commit(name)
        if is_ancestor(self.git, head, base):
            # It is no mistake to have done nothing yet. But with several remotes, the guess may be a pushed copy.
            plainly_nothing = base == head if start else len(self.remotes) < 2 and not self._is_own_release_copy(name)
            if not plainly_nothing:
                raise BadArgument(f"{name}..{end} holds no commit, so nothing was checked; give a range as BASE..{end}")
        return Range(base, head, f"{name}..{end}")

    def _is_own_release_copy(self, name: str) -> bool:
        return name.partition("/")[2] == self.branch and self.is_release(self.branch or "")

    def _followed_series(self) -> dict[str, str]:
        """A branch such as `product-1.3` that this one follows, and was not pushed from here."""
        name = self.git.text("rev-parse", "--abbrev-ref", "@{upstream}", ok=(0, 128))
        if not re.search(r"/[a-z]+-v?\d+\.\d+$", name) or name.partition("/")[2] == self.branch:
            return {}
        pushed = "update by push" in self.git.text(
            "log", "-g", "--format=%gs", f"refs/remotes/{name}", "--", ok=(0, 128)
        )
        return {} if pushed else {name: self.commit(f"refs/remotes/{name}")}

    def long_lived_branches(self, ignored_remotes: set[str]) -> dict[str, str]:
        """The fork's default and release branches, as `remote/branch`; local ones if no remote has any."""
        refs = read_refs(self.git, "refs/remotes", "refs/heads")
        found = {}
        for remote in sorted(self.remotes.keys() - ignored_remotes):
            prefix = f"refs/remotes/{remote}/"
            default = self.git.text("symbolic-ref", "-q", f"{prefix}HEAD", ok=(0, 1, 128))
            for ref, sha in refs.items():
                if ref.startswith(prefix) and (ref == default or self._is_long_lived(ref.removeprefix(prefix))):
                    found[ref.removeprefix("refs/remotes/")] = sha
        local = {ref.removeprefix("refs/heads/"): sha for ref, sha in refs.items() if ref.startswith("refs/heads/")}
        return found or {name: sha for name, sha in local.items() if self._is_long_lived(name)}

    def _is_long_lived(self, branch: str) -> bool:
        return is_long_lived(branch) or self.is_release(branch)

    def _base(self, head: str, end: str, ignored_remotes: set[str]) -> str:
        """The long-lived branch that already has most of this work."""
        if sha := os.environ.get("PULL_BASE_SHA"):  # Prow
            return sha
        candidates = self.long_lived_branches(ignored_remotes)
        target = os.environ.get("GITHUB_BASE_REF")
        if target and resolve(self.git, f"refs/remotes/origin/{target}"):
            return f"origin/{target}"
        own = self.branch if end == "HEAD" else end
        if own and own == self.branch:
            candidates |= {
                n: sha for n, sha in self._followed_series().items() if n.partition("/")[0] not in ignored_remotes
            }
        for name in self._copies_of(own, candidates) if own else ():
            del candidates[name]
        if not candidates:
            raise BadArgument("cannot tell which branch this work is based on; give a range, such as origin/main..HEAD")

        def distance(name: str) -> tuple[int, bool, int]:
            ahead, behind = self.git.text("rev-list", "--count", "--left-right", f"{head}...{candidates[name]}").split()
            return int(ahead), self.is_release(name.partition("/")[2]), int(behind)

        return min(candidates, key=distance)

    def _copies_of(self, branch: str, candidates: dict[str, str]) -> list[str]:
        """The branch's own pushed copy would leave nothing to check."""
        copies = [name for name in candidates if name.partition("/")[2] == branch and name != branch]
        if copies and self._is_long_lived(branch):
            # Work done on `main` itself is based on the fork's `main`. Of two, the pushed copy lacks less of it.
            def lacks(name: str) -> int:
                return int(self.git.text("rev-list", "--count", f"{candidates[name]}..{branch}", "--"))

            copies.remove(max(copies, key=lacks))
        return [*copies, *([branch] if branch in candidates else [])]
