"""Borrowing the token of GitHub's own command line."""

import subprocess
from urllib.parse import urlsplit

from pydantic import SecretStr

from bot.project.config.environment import Settings


def with_cli_token(settings: Settings) -> Settings:
    if settings.has_credentials:
        return settings
    command = ["gh", "auth", "token", "--hostname", urlsplit(settings.server_url).netloc]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return settings
    words = done.stdout.split()
    return settings.model_copy(update={"github_token": SecretStr(words[0])}) if len(words) == 1 else settings
