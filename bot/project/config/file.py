"""Reading the configuration file, and following its changes."""

import logging
import os
import threading
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from bot.base.errors import BotError
from bot.base.yaml_file import parse_yaml
from bot.project.config.policy import Config, Policy, Section

log = logging.getLogger(__name__)

S = TypeVar("S", bound=Section)


def parse_config(data: bytes, name: str) -> Config:
    found = parse_config_or_policy(data, name)
    if isinstance(found, Config):
        return found
    if not (fork := os.environ.get("GITHUB_REPOSITORY")):  # as Actions sets it
        raise BotError(
            f"{name}: this policy names no repository; put it under 'repositories', or set GITHUB_REPOSITORY"
        )
    return _validated(Config, {"repositories": {fork: found}}, name)


def parse_config_or_policy(data: bytes, name: str) -> Config | Policy:
    """A fork's own file need not name the fork."""
    document = parse_yaml(data, name)
    keys = {str(key).lower() for key in document}
    if "repositories" not in keys and keys & Policy.model_fields.keys():
        return _validated(Policy, document, name)
    config = _validated(Config, document, name)
    if not config.repositories:
        raise BotError(f"{name}: list at least one repository under 'repositories'")
    return config


def _validated(model: type[S], document: object, name: str) -> S:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] in ("model_type", "dict_type"):
            message = "expected keys with values"
        elif problem["type"] == "tuple_type":
            message = "expected a list"
        if problem["type"] != "value_error":
            message += f", not {problem['input']!r:.80}"
        where = ".".join(str(part) for part in problem["loc"] if not isinstance(part, int))
        raise BotError(": ".join(filter(None, (name, where, message)))) from None


def load_config(path: Path) -> Config:
    return parse_config(_read(path), str(path))


def load_config_or_policy(path: Path) -> Config | Policy:
    return parse_config_or_policy(_read(path), str(path))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BotError(f"{path}: {error.strerror}") from None


class WatchedConfig:
    """The last good version of a file. Content is compared, so a swapped symlink counts as a change."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._lock = threading.Lock()
        self._data: bytes | None = _read(path)
        self.current = parse_config(self._data, str(path))
        self.problem: str | None = None

    def reload(self) -> bool:
        """Whether a new configuration took effect."""
        with self._lock:
            previous = self._data
            self._data = None
            try:
                self._data = _read(self._path)
                if self._data == previous:
                    return False
                self.current = parse_config(self._data, str(self._path))
                self.problem = None
            except BotError as error:
                if self.problem != str(error):
                    log.error("keeping the previous configuration: %s", error)
                self.problem = str(error)
                return False
        log.info("configuration reloaded")
        return True
