"""What every job needs, whether a server or a single command runs it."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from bot.config.policy import Config
from bot.github.apply import Writer
from bot.github.auth import GitHub


@dataclass
class Runtime:
    github: GitHub
    # A function, since a server follows the file's changes.
    config: Callable[[], Config]
    dry_run: bool = False
    # Processes that share the credential, and so its pace.
    replicas: int = 1
    clock: Callable[[], float] = time.time

    def writer(self, repository: str) -> Writer:
        def pace() -> float:
            return self.config().writes_per_minute / self.replicas

        return Writer(self.github.client(repository), repository, pace, self.dry_run)

    def page_url(self, path: str) -> str:
        public = self.config().public_url
        return f"{public.rstrip('/')}/{path}" if public else ""
