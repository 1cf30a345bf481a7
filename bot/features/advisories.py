"""Saying which branch lacks which security fix. It has a job of its own, and decides nothing about a pull request."""

from bot.features.feature import Feature
from bot.github.permissions import Needs

FEATURE = Feature("advisories", needs=Needs({"contents": "read"}, ("push",)))
