"""Which pull requests an event concerns when it names only a commit or a branch."""

import hashlib
from contextlib import suppress

from bot import __version__
from bot.git.run import GitError, lines
from bot.github.listing import open_heads
from bot.project.config.policy import Config
from bot.server.jobs.base_moves import stale_by_base
from bot.server.jobs.job import Job
from bot.server.jobs.store import Remembered, Store
from bot.server.visit.runtime import Runtime


def policy_fingerprint(config: Config, repository: str) -> str:
    """Another policy or another release may decide otherwise about the same thread."""
    settings = f"{__version__} {config.public_url} {config.repositories[repository].model_dump_json()}"
    return f"/{hashlib.sha256(settings.encode()).hexdigest()[:12]}"


def pulls_at(runtime: Runtime, store: Store, job: Job) -> list[int]:
    """Events about checks name no pull request from a fork, and are many, so what is remembered comes first."""
    known = store.threads(job.repository).values()
    if numbers := [t.number for t in known if t.is_open_pull and t.summary.get("head") == job.target]:
        return numbers
    if job.routine and _has_landed(runtime, job):
        return []
    heads = open_heads(runtime.github.client(job.repository), job.repository)
    policy = runtime.config().repositories[job.repository]
    return [head.number for head in heads if head.sha == job.target and policy.may_attend(head.base)]


def _has_landed(runtime: Runtime, job: Job) -> bool:
    """The checks that run on a branch after each merge concern no pull request."""
    sources = runtime.sources(job.repository, runtime.config().repositories[job.repository])
    with suppress(GitError):  # the mirror lacks it
        beyond = lines([job.target, *(f"^{tip}" for tip in sources.fork_branch_tips())])
        return not sources.mirror.git.text("rev-list", "--max-count=1", "--stdin", stdin=beyond)
    return False


def pulls_onto(runtime: Runtime, store: Store, job: Job) -> list[int]:
    """The pull requests whose result may differ now that the branch has moved."""
    known = store.threads(job.repository)
    watching = {number for number, thread in known.items() if _follows_newer(runtime, thread, job.target)}
    heads = open_heads(runtime.github.client(job.repository), job.repository)
    is_checked = runtime.config().repositories[job.repository].may_attend(job.target)
    heads = [head for head in heads if (is_checked and head.base == job.target) or head.number in watching]
    settled = {
        head.number: thread
        for head in heads
        if (thread := known.get(head.number))
        and _is_settled(runtime, thread)
        and (thread.summary.get("head"), thread.summary.get("base")) == (head.sha, head.base)
    }
    stale = stale_by_base(runtime, job.repository, settled.values(), job.created)
    return [head.number for head in heads if head.number not in settled or head.number in stale]


def _follows_newer(runtime: Runtime, thread: Remembered, branch: str) -> bool:
    newer = thread.summary.get("newer")
    is_release = runtime.config().repositories[thread.repository].is_release(branch)
    return bool(newer and (is_release or branch == newer["default"]))


def _is_settled(runtime: Runtime, thread: Remembered) -> bool:
    return thread.is_open_pull and thread.fingerprint.endswith(policy_fingerprint(runtime.config(), thread.repository))


def is_indifferent_to_checks(runtime: Runtime, store: Store, job: Job) -> bool:
    """Ask this under the thread's own lock, so that no visit is under way whose result is not yet stored."""
    thread = store.threads(job.repository, job.number).get(job.number)
    return bool(thread and _is_settled(runtime, thread) and not thread.summary.get("follows_checks", True))


def visits_for(cause: Job, numbers: list[int]) -> list[Job]:
    """The visits inherit the time of their cause, so that one fetch of upstream serves them all."""
    shared = cause.model_dump(include={"repository", "delivery", "created"})
    routine = cause.routine and cause.kind == "head"
    return [Job(kind="thread", number=number, caused_by=cause.kind, routine=routine, **shared) for number in numbers]
