"""Jobs that must run again when a branch gets a push, or a pull request into it opens, changes or ends."""

import time
from collections import defaultdict
from collections.abc import Collection
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

from bot.git.diffs import changed_paths
from bot.git.objects import existing
from bot.server.jobs.job import Job
from bot.server.jobs.store import FOLLOWS, Remembered, Store
from bot.server.visit.runtime import Runtime
from bot.threads.backports import WatchedFile, asked_in
from bot.threads.model import Thread


def follow(store: Store, job: Job, branches: Collection[str]) -> None:
    """From now on the job follows these branches, and no others."""
    _replace_entries(store, FOLLOWS + job.repository, job, branches)


def _replace_entries(store: Store, kind: str, job: Job, entries: Collection[str]) -> None:
    wanted = {f"{job.key} {entry}" for entry in entries}
    stored = {name for name in store.moments(kind) if name.startswith(f"{job.key} ")}
    for name in stored - wanted:
        store.clear_moment(kind, name)
    for name in wanted - stored:
        store.set_moment(kind, name, time.time())


def followers_of(store: Store, cause: Job, thread: Thread, before: Remembered | None) -> list[Job]:
    """`before` is what was known of the pull request until this visit."""
    seen = (before.summary.get(key) for key in ("state", "head", "base")) if before else ()
    if not thread.is_pull or tuple(seen) == (thread.state, thread.head, thread.base):
        return []
    bases = {thread.base, before.summary.get("base") if before else None}
    entries = (name.partition(" ") for name in store.moments(FOLLOWS + thread.repository))
    keys = {key for key, _, branch in entries if branch in bases}
    # This needs no database, so it also works in GitHub Actions.
    if origin := asked_in(thread):
        keys.add(Job(kind="backports", repository=thread.repository, number=origin).key)
    shared = cause.model_dump(include={"delivery", "created"}) | {"caused_by": "branch"}
    jobs = filter(None, map(Job.of_key, sorted(keys - {cause.key})))
    return [job.model_copy(update=shared) for job in jobs]


def watch_branches(store: Store, job: Job, watched_files: Collection[WatchedFile]) -> None:
    entries = {f"{each.branch} {each.tip} {quote(each.file, errors='surrogateescape')}" for each in watched_files}
    _replace_entries(store, _pushes_kind(job.repository), job, entries)


def tables_to_update(runtime: Runtime, store: Store, cause: Job) -> list[Job]:
    """Tables of backports that a push may have made untrue: it can bring a fix without a pull request, or undo one.

    The push went to the branch `cause.target`, or to any branch if the cause is a sweep.
    """
    watchers: dict[tuple[str, str], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for key, branch, tip, file in (entry.split(" ") for entry in store.moments(_pushes_kind(cause.repository))):
        if cause.target in ("", branch):
            watchers[branch, tip][unquote(file, errors="surrogateescape")].add(key)
    if not watchers:
        return []
    policy = runtime.config().repositories[cause.repository]
    keys = set[str]()
    runtime.require_mirror(cause.repository, policy)
    with runtime.sources(cause.repository, policy, cause.created) as sources:
        sources.mirror.fetch_branches(sources.fork_remote, sources.since)
        git = sources.mirror.git
        refs = sources.mirror.refs(sources.fork_remote)
        known = existing(git, (tip for _, tip in watchers))
        for (branch, old), by_file in watchers.items():
            if (new := refs.get(f"heads/{branch}", old)) != old:
                touched = {PurePosixPath(p).name for p in changed_paths(git, old, new)} if old in known else by_file
                keys.update(key for file, own in by_file.items() if not file or file in touched for key in own)
    shared = cause.model_dump(include={"delivery", "created"}) | {"caused_by": "branch"}
    return [job.model_copy(update=shared) for job in map(Job.of_key, sorted(keys)) if job]


def _pushes_kind(repository: str) -> str:
    return f"{FOLLOWS}pushes to {repository}"
