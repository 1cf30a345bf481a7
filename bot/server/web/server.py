"""gunicorn with one threaded worker, which also runs the jobs. Two would each run every recovered job."""

import gc
import logging
import os
import socket
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from bot.base.errors import BotError
from bot.base.locks import file_lock
from bot.base.privacy import make_private
from bot.github.auth import GitHub
from bot.project.config.environment import OWN_ACCOUNT, Settings
from bot.project.config.file import WatchedConfig
from bot.server.jobs.database import database_url, prepare_database
from bot.server.jobs.service import Service
from bot.server.jobs.store import Store
from bot.server.visit.runtime import Runtime
from bot.server.web.app import create_app

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    config: Path
    host: str
    port: int
    data_dir: Path
    dry_run: bool


def serve(settings: Settings, options: Options) -> None:
    """Whatever can be wrong with the set-up is found here, before gunicorn would bury it in a traceback."""

    config = WatchedConfig(options.config)
    if not settings.github_webhook_secret:
        raise BotError("GITHUB_WEBHOOK_SECRET is not set; it must equal the secret of the webhook on GitHub")
    settings.require_credentials()
    if not settings.backport_bot_cache_dir:
        settings = settings.model_copy(update={"backport_bot_cache_dir": options.data_dir / "cache"})
    GitHub(settings)
    os.umask(0o077)
    for folder in (options.data_dir, settings.cache_dir):
        make_private(folder)
    # A dry run has its own queue: it must not use up jobs that a real server has acknowledged.
    name = "dry-run" if options.dry_run else "bot"
    with ExitStack() as held:
        try:
            held.enter_context(file_lock(options.data_dir / f"{name}.lock", wait=False))
        except BlockingIOError:
            raise BotError(f"another server is using {options.data_dir}; give this one its own --data-dir") from None
        except OSError as error:
            raise BotError(f"--data-dir {options.data_dir}: {error.strerror}") from None
        url = database_url(None if options.dry_run else settings.backport_bot_database_url, options.data_dir / name)
        prepare_database(url)
        listener = _listen(options.host, options.port)
        log.info(
            "listening on %s port %d%s",
            options.host,
            listener.getsockname()[1],
            " (dry run)" if options.dry_run else "",
        )
        if settings.acts_as_a_person:
            log.warning("%s; use an App, or an account for the bot alone", OWN_ACCOUNT)
        _Gunicorn(settings, config, url, listener.detach(), options.dry_run).run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise BotError(f"cannot listen on {host} port {port}: {reason}") from None


class _KeepOurHandlers(Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        self.loglevel = logging.WARNING
        self.error_log.setLevel(self.loglevel)


class _Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, config: WatchedConfig, url: str, listener: int, dry_run: bool) -> None:
        self._settings = settings
        self._config = config
        self._url = url
        self._listener = listener
        self._dry_run = dry_run
        self._service: Service | None = None
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self._listener}",
            "workers": 1,
            "worker_class": "gthread",
            "threads": 16,
            "timeout": 120,
            "graceful_timeout": 30,
            "logger_class": _KeepOurHandlers,
            "control_socket_disable": True,
            "worker_exit": self._drain,
        }
        for name, value in options.items():
            if name in self.cfg.settings:
                self.cfg.set(name, value)

    def load(self) -> Flask:
        """Runs in the worker, after the fork."""

        # A delivery gives up the interpreter at each database call, and must not wait 5 ms for busy jobs every time.
        sys.setswitchinterval(0.0005)
        runtime = Runtime(GitHub(self._settings), lambda: self._config.current, self._dry_run)
        self._service = Service(runtime, self._config, Store(self._url))
        self._service.start()
        app = create_app(self._service)
        # Collecting garbage stops every thread. Without what is loaded by now, it is over quickly.
        gc.freeze()
        return app

    def _drain(self, _arbiter: object, _worker: object) -> None:
        if self._service:
            self._service.stop()
            sys.stderr.flush()
            # A job that outlasted the drain would keep Python from exiting. It is stored, and will be resumed.
            os._exit(0)
