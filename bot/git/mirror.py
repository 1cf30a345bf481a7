"""Bare mirrors in the cache. An upstream and its forks share one, each under refs of its own."""

import logging
import math
import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from bot.base.errors import BotError, Busy
from bot.base.locks import file_lock
from bot.git.damage import damaged_mirror, discard, was_rebuilt
from bot.git.objects import existing, read_refs
from bot.git.remote import Remote
from bot.git.run import Git, GitError, create_bare, lines
from bot.git.upkeep import TIMEOUT_SECONDS, beside, pack_files, repack, write_commit_graph, writing

log = logging.getLogger(__name__)
T = TypeVar("T")

FETCH_TIMEOUT_SECONDS = TIMEOUT_SECONDS

_FETCH = ("fetch", "--stdin", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")


class Mirror:
    def __init__(self, cache: Path, server_url: str, upstream: str, patience: float | None = None) -> None:
        self._patience = patience
        host = urlsplit(server_url).netloc.replace(":", "+")
        self.directory = cache / "mirrors" / host / f"{upstream.replace('/', '+')}.git"
        self.git = Git(self.directory)

    def has_fetched(self, remote: Remote) -> bool:
        return self._stamp(remote).exists()

    def fetch_branches(
        self, remote: Remote, since: float = math.inf, *, tags: bool = False, pull: int | None = None
    ) -> None:
        """Make the remote's branches at least as new as they were at the time `since`."""
        kinds = ["heads", "tags"] if tags else ["heads"]
        refspecs = [f"+refs/{kind}/*:{remote.namespace}/{kind}/*" for kind in kinds]
        refspecs += [f"+HEAD:{remote.namespace}/default"] if tags else []
        refspecs += [_pull_refspec(remote, pull)] if pull else []
        with self._locked(remote) as lock:
            self._create()
            # A project that is its own upstream is fetched both ways, and only one brings the default branch.
            stamp = self._stamp(remote)
            stamps = [stamp, stamp.with_name(f"with-tags-{stamp.name}")] if tags else [stamp]
            with suppress(OSError, ValueError):
                # Jobs that queued up behind one fetch need only one more between them.
                if since <= float(stamps[-1].read_text()) <= time.time():
                    return
            started = time.time()
            first = not stamp.exists()
            if first:
                log.info("fetching %s for the first time; later runs fetch only what is new", remote.name)
            offers = [] if first else _negotiation_tips(refspecs)
            self._fetch(remote, refspecs, lock, "--prune", *offers, progress=first and sys.stderr.isatty())
            for each in stamps:
                each.write_text(str(started))
        if first:
            write_commit_graph(self.directory)
        repack(self.directory)

    def fetch_pulls(self, remote: Remote, heads: dict[int, str]) -> None:
        """Fetch those of the pull requests' heads that are missing."""
        self._fetch_missing(remote, {sha: _pull_refspec(remote, number) for number, sha in heads.items()})

    def fetch_commits(self, remote: Remote, shas: Iterable[str]) -> None:
        self._fetch_missing(remote, {sha: f"+{sha}:{remote.namespace}/kept/{sha}" for sha in shas})

    def refs(self, remote: Remote) -> dict[str, str]:
        """By names such as `heads/main`, `tags/v1`, `pull/12` and `default`."""
        prefix = f"{remote.namespace}/"
        return {name.removeprefix(prefix): sha for name, sha in read_refs(self.git, prefix).items()}

    def repairing(self, work: Callable[[], T], let_go: Callable[[], None]) -> T:
        """Do the work; if the mirror turns out damaged, start it afresh and do the work again."""
        started = time.time()
        try:
            return work()
        except GitError as error:
            damaged = damaged_mirror(error, self.directory)
            if not damaged and not was_rebuilt(self.directory, since=started):
                raise
            let_go()
            if damaged:
                log.warning("rebuilding the damaged mirror %s: %s", damaged.name, error)
                discard(damaged)
        return work()

    def tidy(self, remote: Remote, open_pulls: Iterable[int]) -> None:
        """Let go of closed pull requests, and roll up the small packs."""
        if not self.has_fetched(remote):
            return
        with file_lock(self._lock(remote)), writing(self.directory):
            kept = {f"pull/{number}" for number in open_pulls}
            unused = [name for name in self.refs(remote) if name.startswith(("pull/", "kept/")) and name not in kept]
            self.git.run("update-ref", "--stdin", stdin=lines(f"delete {remote.namespace}/{n}" for n in unused))
        repack(self.directory, at_least=2)

    def _fetch_missing(self, remote: Remote, refspecs: dict[str, str]) -> None:
        if not refspecs or not (refspecs := self._without_ref(refspecs)):
            return
        with self._locked(remote) as lock:
            self._create()
            # A killed fetch can leave a commit without its history, so having the object is not enough.
            whole = {sha for sha in existing(self.git, refspecs) if self._is_connected(sha)}
            if missing := [refspec for sha, refspec in refspecs.items() if sha not in whole]:
                self._fetch(remote, missing, lock)

    def _without_ref(self, refspecs: dict[str, str]) -> dict[str, str]:
        """git moves a ref only once all that it reaches has arrived."""
        if not self.directory.exists():
            return refspecs
        tips = set(self.git.text("for-each-ref", "--format=%(objectname)").split())
        return {sha: refspec for sha, refspec in refspecs.items() if sha not in tips}

    @contextmanager
    def _locked(self, remote: Remote) -> Iterator[int]:
        with ExitStack() as held:
            try:
                lock = held.enter_context(file_lock(self._lock(remote), patience=self._patience))
            except BlockingIOError:
                raise Busy(remote.name) from None
            yield lock

    def _is_connected(self, sha: str) -> bool:
        with self.git.start("rev-list", "--quiet", "--objects", sha, "--not", "--all") as process:
            return process.wait() == 0

    def _fetch(self, remote: Remote, refspecs: list[str], lock: int, *options: str, progress: bool = False) -> None:
        # git inherits our lock, so any lock file of git's that is here now belongs to a dead process.
        for stale in (self.directory / remote.namespace).rglob("*.lock"):
            stale.unlink(missing_ok=True)
        with writing(self.directory) as writers:
            before = pack_files(self.directory)
            try:
                remote.reading(
                    self.git,
                    *_FETCH,
                    *options,
                    "--progress" if progress else "--no-progress",
                    remote.url,
                    stdin=lines(refspecs),
                    timeout=FETCH_TIMEOUT_SECONDS,
                    keep_open=[lock, writers],
                    show_errors=progress,
                )
            except GitError as error:
                error.directory = self.directory
                error.read_files = pack_files(self.directory) != before
                raise

    def _create(self) -> None:
        if not self.directory.exists():
            fresh = beside(self.directory, f"{uuid.uuid4().hex}.tmp")
            try:
                create_bare(fresh)
                with suppress(OSError):  # another job was quicker
                    fresh.rename(self.directory)
            except OSError as error:
                raise BotError(f"cannot write to the cache at {fresh.parent}: {error.strerror}") from None
            finally:
                shutil.rmtree(fresh, ignore_errors=True)
        os.utime(self.directory)

    def _lock(self, remote: Remote) -> Path:
        return beside(self.directory, f"{remote.name.replace('/', '+')}.lock")

    def _stamp(self, remote: Remote) -> Path:
        return self.directory / f"fetched-{remote.name.replace('/', '+')}"


def _negotiation_tips(refspecs: list[str]) -> list[str]:
    """git tells the remote what it has, newest first, and the commits of other refs would cost round trips.

    So it offers only the refs that it is about to update. Each is a pattern, as git refuses a name that is not there.
    """
    return [f"--negotiation-tip={refspec.partition(':')[2].removesuffix('*')}*" for refspec in refspecs]


def _pull_refspec(remote: Remote, number: int) -> str:
    return f"+refs/pull/{number}/head:{remote.namespace}/pull/{number}"
