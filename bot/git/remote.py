"""A repository at GitHub, as git reaches it with the bot's own credentials."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bot.git.run import Git, GitError


@dataclass(frozen=True)
class Remote:
    server_url: str
    name: str
    token: Callable[[], str | None] = field(repr=False, compare=False)

    @property
    def url(self) -> str:
        return f"{self.server_url}/{self.name}.git"

    @property
    def namespace(self) -> str:
        # Encoded, since a repository may have a name that no ref may have, such as `.github`.
        return f"refs/mirrors/{self.name.replace('/', '+').replace('.', '%2e')}"

    def connect(self, git: Git, *, anonymous: bool = False) -> Git:
        """The same repository, allowed to reach this remote."""
        config = {
            "credential.helper": "",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": "120",
            "fetch.unpackLimit": "1",
            "fetch.writeCommitGraph": "false",
            "protocol.version": "2",
        }
        if not anonymous and (token := self.token()):
            secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            config[f"http.{self.server_url}/.extraHeader"] = f"Authorization: Basic {secret}"
        env = {**git.env, "GIT_ALLOW_PROTOCOL": "http:https:ssh"}
        return Git(git.directory, {**git.config, **config}, env)

    def try_reading(self, git: Git) -> None:
        self.reading(git, "ls-remote", self.url, "HEAD")

    def reading(self, git: Git, *args: str, **options: Any) -> None:
        """Run a command that reads from this remote."""
        failures = []
        for anonymous in (False, True):
            with self.connect(git, anonymous=anonymous).start(*args, **options) as process:
                process.stdout.read()
                if not process.wait():
                    return
                failures.append(process.complaint() or "git failed")
            # An IP allow list can refuse a token what it gives to anybody.
            if "error: 403" not in failures[0]:
                break
        if "certificate" in failures[0]:
            failures[0] += "; for a private authority, name its PEM file in GIT_SSL_CAINFO"
        unseen = "could not read Username" in failures[0] or "not found" in failures[0]
        raise GitError(
            f"could not fetch {self.name}: {'it does not exist, or needs other credentials' if unseen else failures[0]}"
        )
