"""Finding the threads that need a look although no delivery said so."""

import hashlib
import logging

from bot import __version__
from bot.base.errors import BotError, Busy
from bot.github.listing import fingerprints_since, open_fingerprints
from bot.project.config.policy import Config
from bot.server.features.feature import Read
from bot.server.features.registry import commands_of, follows_issues, reads_of
from bot.server.jobs.base_moves import stale_by_base
from bot.server.jobs.store import Remembered
from bot.server.jobs.watch import present_values
from bot.server.visit.runtime import Runtime

log = logging.getLogger(__name__)

_RECENT_SECONDS = 7 * 86400


def policy_fingerprint(config: Config, repository: str) -> str:
    """Another policy or another release may decide otherwise about the same thread."""
    settings = f"{__version__} {config.public_url} {config.repositories[repository].model_dump_json()}"
    return f"/{hashlib.sha256(settings.encode()).hexdigest()[:12]}"


def threads_to_visit(
    runtime: Runtime, repository: str, known: dict[int, Remembered], since: float | None = None
) -> list[int]:
    """What has been fetched after the time `since` is not fetched again, so forks of one upstream share that work."""
    config = runtime.config()
    policy, client = config.repositories[repository], runtime.github.client(repository)
    fingerprints = open_fingerprints(client, repository, checks=Read.CHECKS in reads_of(policy))
    closed = {number for number, thread in known.items() if thread.is_open_pull and number not in fingerprints}
    if follows_issues(policy) or any(command.place != "open pull requests" for command in commands_of(policy)):
        recently = runtime.clock() - _RECENT_SECONDS
        fingerprints |= fingerprints_since(client, repository, "ClosedPulls", recently)
        fingerprints |= fingerprints_since(client, repository, "OpenIssues", 0 if follows_issues(policy) else recently)
    suffix = policy_fingerprint(config, repository)
    quiet = {
        number: known[number]
        for number, fingerprint in fingerprints.items()
        if number in known and known[number].fingerprint == fingerprint + suffix
    }
    with runtime.sources(repository, policy, since, fresh=True) as sources:
        keys = {key for thread in quiet.values() for key in thread.watch}
        try:
            upstream = sources.mirror.repairing(lambda: present_values(sources, policy, keys), sources.close)
        except (BotError, Busy) as error:  # the fork's own changes must not wait for upstream
            log.warning("could not look at upstream: %s", error)
            upstream = {}
    stale = {
        number
        for number, thread in quiet.items()
        if (thread.due and thread.due <= runtime.clock())
        or any(upstream.get(key, value) != value for key, value in thread.watch.items())
    }
    try:
        stale |= stale_by_base(runtime, repository, (t for t in quiet.values() if t.is_open_pull), since)
    except (BotError, Busy) as error:
        log.warning("could not look at the base branches: %s", error)
    return sorted((fingerprints.keys() - quiet.keys()) | closed | stale)
