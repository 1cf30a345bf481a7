"""A bot and command line for teams that keep a downstream fork."""

__version__ = "0.1.0"
