"""Finding the threads that need a look although no delivery said so."""

import hashlib
import logging

from bot import __version__
from bot.config import Config
from bot.errors import BotError
from bot.github.listing import open_pulses, pulses_since
from bot.jobs.store import Remembered
from bot.jobs.watch import present_values
from bot.runtime import Runtime
from bot.sources import Sources

log = logging.getLogger(__name__)

_RECENT_SECONDS = 7 * 86400


def pulse_suffix(config: Config, repository: str) -> str:
    """Another policy or another release may decide otherwise about the same thread."""
    settings = f"{__version__} {config.public_url} {config.repositories[repository].model_dump_json()}"
    return f"/{hashlib.sha256(settings.encode()).hexdigest()[:12]}"


def threads_to_visit(runtime: Runtime, repository: str, known: dict[int, Remembered]) -> list[int]:
    config = runtime.config()
    policy, client = config.repositories[repository], runtime.github.client(repository)
    pulses = open_pulses(client, repository, checks=policy.has("ci", "merge"))
    closed = {number for number, thread in known.items() if thread.is_open_pull and number not in pulses}
    if policy.has("cherry-pick", "lifecycle"):  # their commands also work on issues and after closing
        recently = runtime.clock() - _RECENT_SECONDS
        ageing = policy.has("lifecycle") and policy.lifecycle.issues
        pulses |= pulses_since(client, repository, "ClosedPulls", recently)
        pulses |= pulses_since(client, repository, "OpenIssues", 0 if ageing else recently)
    suffix = pulse_suffix(config, repository)
    quiet = {
        number: known[number]
        for number, pulse in pulses.items()
        if number in known and known[number].pulse == pulse + suffix
    }
    with Sources(runtime.github, repository, policy) as sources:
        keys = {key for thread in quiet.values() for key in thread.watch}
        try:
            upstream = sources.mirror.repairing(lambda: present_values(sources, keys), sources.close)
        except BotError as error:  # the fork's own changes must not wait for upstream
            log.warning("could not look at upstream: %s", error)
            upstream = {}
    stirred = {
        number
        for number, thread in quiet.items()
        if (thread.due and thread.due <= runtime.clock())
        or any(upstream.get(key, value) != value for key, value in thread.watch.items())
    }
    return sorted((pulses.keys() - quiet.keys()) | closed | stirred)
