"""Guessing whether a commit only prepares a release. The guess orders lists and raises doubt, and clears nothing."""

import re

from bot.changes.locate.locator import Locator
from bot.changes.locate.query import Query
from bot.project.upstream.mentions import plain_title

_VERSION = re.compile(r"\bv?\d+(?:\.(?:\d+|x))+[\w.+-]*")
_RELEASE_WORDS = re.compile(
    r"\b(?:[a-z]+-\d+|minor|chore|releas(?:e|ed|ing)|versions?|bump(?:ed|ing)?|prepar(?:e|ed|ing)|post|next|new|start"
    r"|development|dev|iteration|snapshot|changelog|notes|update[ds]?|maven|plugin|rc\d*|for|to|the|of|up|and)\b|\W"
)
_ABOUT_A_RELEASE = re.compile(r"\b(?:release|version)")


def looks_like_a_release(locator: Locator, query: Query) -> bool:
    """Its title says only that, as in "Prepare release 1.2.1", and it changes nothing but numbers and notes."""
    title = plain_title(query.change.title)
    is_named = bool(_VERSION.search(title) or _ABOUT_A_RELEASE.search(title))
    if not is_named or _RELEASE_WORDS.sub("", _VERSION.sub("", title)):
        return False
    code = [f for f in query.code if not locator.rules.looks_unlike_code(f.path) and "version" not in f.path.lower()]
    return all(re.search(r"\d", line.text) or line.is_blank for file in code for line in file.lines)
