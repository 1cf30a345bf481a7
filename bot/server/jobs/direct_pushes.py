"""Tables of backports that a push may have made untrue: it can bring a fix without a pull request, or undo one."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

from bot.git.objects import changed_paths, existing
from bot.server.jobs.followers import replace_entries
from bot.server.jobs.job import Job
from bot.server.jobs.store import FOLLOWS, Store
from bot.server.visit.runtime import Runtime
from bot.threads.backports import WatchedFile


def watch_branches(store: Store, job: Job, watched_files: Collection[WatchedFile]) -> None:
    entries = {f"{each.branch} {each.tip} {quote(each.file, errors='surrogateescape')}" for each in watched_files}
    replace_entries(store, _kind(job.repository), job, entries)


def tables_to_update(runtime: Runtime, store: Store, cause: Job) -> list[Job]:
    """After a push to the branch `cause.target`, or to any branch if the cause is a sweep."""
    watchers: dict[tuple[str, str], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for key, branch, tip, file in (entry.split(" ") for entry in store.moments(_kind(cause.repository))):
        if cause.target in ("", branch):
            watchers[branch, tip][unquote(file, errors="surrogateescape")].add(key)
    if not watchers:
        return []
    policy, keys = runtime.config().repositories[cause.repository], set[str]()
    runtime.require_mirror(cause.repository, policy)
    with runtime.sources(cause.repository, policy, cause.created) as sources:
        sources.mirror.fetch_branches(sources.fork_remote, sources.since)
        git, refs = sources.mirror.git, sources.mirror.refs(sources.fork_remote)
        known = existing(git, (tip for _, tip in watchers))
        for (branch, old), by_file in watchers.items():
            if (new := refs.get(f"heads/{branch}", old)) != old:
                touched = {PurePosixPath(p).name for p in changed_paths(git, old, new)} if old in known else by_file
                keys.update(key for file, own in by_file.items() if not file or file in touched for key in own)
    shared = cause.model_dump(include={"delivery", "created"}) | {"caused_by": "branch"}
    return [job.model_copy(update=shared) for job in map(Job.of_key, sorted(keys)) if job]


def _kind(repository: str) -> str:
    return f"{FOLLOWS}pushes to {repository}"
