"""A bot and command line for teams that keep a downstream fork. Scripts use `bot.api`."""

__version__ = "0.3.0"
