"""What the environment says: credentials, GitHub's addresses and where files go."""

import os
from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.base.errors import BotError
from bot.base.privacy import make_private

GITHUB_COM = "https://github.com"
OWN_ACCOUNT = "commands and reviews from the token's own account are ignored, since the bot takes them for its own"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, hide_input_in_errors=True)

    github_token: SecretStr | None = None
    github_app_id: str | None = None
    github_app_private_key_file: Path | None = None
    github_webhook_secret: SecretStr | None = None
    github_server_url: str = ""
    github_api_url: str = ""
    github_graphql_url: str = ""
    # Set by GitHub Actions: the workflow that is running the bot, which is no test of the pull request.
    github_workflow: str = ""
    backport_bot_upstream_token: SecretStr | None = None
    backport_bot_database_url: SecretStr | None = None
    backport_bot_pages_password: SecretStr | None = None
    backport_bot_cache_dir: Path | None = None
    backport_bot_log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("github_server_url", "github_api_url", "github_graphql_url")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0):
            raise ValueError("must be a URL such as https://github.example.com")
        if parts.username:
            raise ValueError("must not hold credentials; set GITHUB_TOKEN")
        return url.strip().rstrip("/")

    @field_validator("github_token", "backport_bot_upstream_token")
    @classmethod
    def _one_word(cls, token: SecretStr | None) -> SecretStr | None:
        # A token read from a file ends in a newline, and HTTP libraries quote bad headers in errors.
        text = token.get_secret_value().strip() if token else ""
        if not all("!" <= character <= "~" for character in text):
            raise ValueError("holds a space or another character that no token has")
        return SecretStr(text) if text else None

    @field_validator("backport_bot_log_level", mode="before")
    @classmethod
    def _any_case(cls, level: str) -> str:
        return level.lower()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.github_app_id) != bool(self.github_app_private_key_file):
            raise ValueError("set both GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY_FILE, or neither")
        return self

    @property
    def server_url(self) -> str:
        if self.github_server_url:
            return self.github_server_url
        # An Enterprise token must not go to github.com just because only the API was named.
        api = urlsplit(self.github_api_url or self.github_graphql_url or GITHUB_COM)
        return f"{api.scheme}://{api.netloc.removeprefix('api.')}"

    @property
    def api_url(self) -> str:
        server = urlsplit(self.server_url)
        hosted = server.netloc == "github.com" or server.netloc.endswith(".ghe.com")
        usual = f"https://api.{server.netloc}" if hosted else f"{self.server_url}/api/v3"
        return self.github_api_url or usual

    @property
    def graphql_url(self) -> str:
        return self.github_graphql_url or f"{self.api_url.removesuffix('/v3')}/graphql"

    @property
    def has_credentials(self) -> bool:
        return bool(self.github_token or self.github_app_id)

    @property
    def acts_as_a_person(self) -> bool:
        """Whether the token may be that of an account which somebody also uses. An installation's never is."""
        token = self.github_token
        return bool(token and not self.github_app_id and not token.get_secret_value().startswith("ghs_"))

    @property
    def cache_dir(self) -> Path:
        """The cache's folder. It is made if need be, and private, since it holds private repositories' code."""
        make_private(folder := (self.backport_bot_cache_dir or _home("XDG_CACHE_HOME", ".cache")).absolute())
        return folder

    @property
    def secrets(self) -> list[str]:
        return [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]

    def require_credentials(self) -> None:
        if not self.has_credentials:
            raise BotError("no credentials: set GITHUB_TOKEN, or GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY_FILE")


def default_data_dir() -> Path:
    return _home("XDG_DATA_HOME", ".local/share")


def _home(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual, "backport-bot")


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        name = "".join(f"{part}: ".upper() for part in problem["loc"])
        raise BotError(name + problem["msg"].removeprefix("Value error, ")) from None
