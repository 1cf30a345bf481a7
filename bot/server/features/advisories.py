"""Saying which branch lacks which security fix. It has a job of its own, and decides nothing about a pull request."""

from bot.github.permissions import Needs
from bot.server.features.feature import Feature

FEATURE = Feature("advisories", needs=Needs({"contents": "read"}, ("push",)))
