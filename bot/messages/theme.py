"""The look that the server's pages and the audit's share."""

from functools import cache
from importlib.resources import files


@cache
def theme() -> str:
    return files("bot.messages").joinpath("templates", "theme.css").read_text()
