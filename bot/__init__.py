"""A bot and command line for teams that keep a downstream fork. Scripts use `bot.api`."""

from bot.compat import install as _answer_released_paths

__version__ = "0.2.0"

_answer_released_paths()
