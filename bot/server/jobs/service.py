"""The server's background: the job runner, sweeps, heartbeats and pruning."""

import logging
import threading
import time
import uuid
from collections.abc import Callable

from bot.base.errors import BotError
from bot.git.upkeep import remove_unused_mirrors
from bot.github.sources import Sources
from bot.project.config.file import WatchedConfig
from bot.server.jobs.job import Job
from bot.server.jobs.metrics import Metrics
from bot.server.jobs.queue import Queue
from bot.server.jobs.runner import MOST_ATTEMPTS, Runner
from bot.server.jobs.store import Failure, Store
from bot.server.visit.first_fetches import FirstFetches
from bot.server.visit.runtime import Runtime

log = logging.getLogger(__name__)

DRAIN_SECONDS = 25
HEARTBEAT_SECONDS = 3
SILENT_SECONDS = 20
# Looking for a waiting job reads through the finished ones too, so few are kept.
HISTORY_SECONDS = 3600
MEMORY_SECONDS = 14 * 86400


class Service:
    def __init__(self, runtime: Runtime, config: WatchedConfig, store: Store) -> None:
        self.runtime = runtime
        self.config = config
        self.store = store
        runtime.first_fetches = FirstFetches(runtime.github)
        self.metrics = Metrics()
        # One process has an SQLite file to itself, and resumes its own jobs under a fixed name.
        self._name = "local" if store.is_sqlite else uuid.uuid4().hex
        self.queue = Queue(store.url, self._name)
        self._stopping = threading.Event()
        self._swept_at = 0.0
        # Each other replica's last heartbeat, and when by our own clock we first saw that value.
        self._heard: dict[str, tuple[float, float]] = {}

    def start(self) -> None:
        if not self.store.is_sqlite:
            self._heartbeat_and_recover()  # before taking a job, so that no job has an unknown owner
            self._every(HEARTBEAT_SECONDS, self._heartbeat_and_recover)
        self.queue.start(Runner(self.runtime, self.store, self.queue, self.metrics).run)
        self._every(0.5, self._schedule_sweeps)
        self._every(5, self.queue.requeue_dropped)
        self._every(60, self._park_abandoned)
        self._every(3600, self._prune)

    def stop(self) -> None:
        """Let running jobs finish. Waiting ones stay stored."""
        self._stopping.set()
        self.queue.stop(DRAIN_SECONDS)

    @property
    def stopping(self) -> bool:
        return self._stopping.is_set()

    def failures(self) -> list[Failure]:
        """The failing jobs, without those of a fork that has left the configuration."""
        return [failure for failure in self.store.failures() if failure.repository in self.config.current.repositories]

    def _every(self, seconds: float, chore: Callable[[], None]) -> None:
        def repeat() -> None:
            while not self.stopping:
                try:
                    chore()
                except Exception as error:
                    if not self.stopping:
                        log.error("%s failed: %s", chore.__name__.strip("_"), error)
                        self._stopping.wait(2)
                self._stopping.wait(seconds)

        threading.Thread(target=repeat, name=chore.__name__, daemon=True).start()

    def _schedule_sweeps(self) -> None:
        if self.config.reload():
            self._swept_at = 0
        config = self.config.current
        now = time.time()
        if now - self._swept_at < config.sweep_seconds:
            return
        # Replicas name a period alike, so it is swept once. A start or a new configuration always sweeps.
        period = f"{now // config.sweep_seconds * config.sweep_seconds:.0f}" if self._swept_at else ""
        for repository in config.repositories:
            self.queue.put(Job(kind="sweep", repository=repository, created=now), once=period)
        self._swept_at = now

    def _heartbeat_and_recover(self) -> None:
        """Silence is timed by our own clock, so that clocks need not agree."""
        self.store.set_moment("replica", self._name, time.time())
        now = time.monotonic()
        beats = self.store.moments("replica")
        self._heard = {
            name: (
                beat,
                self._heard[name][1] if name in self._heard and self._heard[name][0] == beat else now,
            )
            for name, beat in beats.items()
        }
        self.runtime.replicas = max(1, len(beats))
        for name, (_, since) in self._heard.items():
            if now - since > SILENT_SECONDS:
                log.warning("taking over the jobs of a replica that went silent")
                self.queue.take_over(name)
                self.store.clear_moment("replica", name)

    def _park_abandoned(self) -> None:
        for key in self.queue.remove_abandoned():
            repository = key.replace(":", "#").partition("#")[0]
            problem = "the server stopped each time that this job ran"
            self.store.note_failure(Failure(key, repository, MOST_ATTEMPTS, "", problem, time.time()))

    def _prune(self) -> None:
        repositories = self.config.current.repositories
        self.queue.prune(HISTORY_SECONDS)
        self.store.prune(repositories, MEMORY_SECONDS)
        remove_unused_mirrors(self.runtime.github.settings.cache_dir)
        if self._stopping.wait(600):  # repacking can wait until the first sweep is over
            return
        for repository, policy in repositories.items():
            still_open = [number for number, thread in self.store.threads(repository).items() if thread.is_open_pull]
            try:
                with Sources(self.runtime.github, repository, policy) as sources:
                    sources.tidy(still_open)
            except BotError as error:
                log.warning("could not tidy the mirror of %s: %s", repository, error)
