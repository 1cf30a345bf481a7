"""The hidden last line by which the bot knows its own comments, and what it stores there."""

import re

from bot.threads.model import Post, Thread

MARKER_VERSION = 1
# In the marker of a reply that only refuses: whether a rule refused the command, or an attempt at it failed.
BY_RULE = "refused"
BY_FAILURE = "failed"
# GitHub takes 65,536 characters. The rest is room for the marker.
COMMENT_LIMIT = 56_000
# Only the last line counts, and no user's text ever stands there.
_MARKER = re.compile(r"\n<!-- backport-bot:v\d+ (?P<purpose>[\w:-]+)(?: (?P<data>[^\n]*?))? -->\s*\Z")


def with_marker(text: str, purpose: str, data: str = "") -> str:
    assert "\n" not in data
    assert "-->" not in data
    return f"{text.strip()}\n\n<!-- backport-bot:v{MARKER_VERSION} {purpose}{f' {data}' if data else ''} -->"


def without_marker(body: str) -> str:
    return _MARKER.sub("", body).rstrip()


def marker_data(post: Post) -> str:
    match = _MARKER.search(post.body)
    return (match["data"] or "") if match else ""


def has_marker(body: str, purpose: str) -> bool:
    return bool((match := _MARKER.search(body)) and match["purpose"] == purpose)


def words_in_marker(body: str) -> list[str]:
    match = _MARKER.search(body)
    return (match["data"] or "").split() if match else []


def own_comments(thread: Thread, purpose: str) -> list[Post]:
    """Anyone can paste a marker, so only the bot's own comments are searched."""
    mine = (post for post in thread.posts if post.mine and post.kind == "comment")
    return [post for post in mine if has_marker(post.body, purpose)]


def own_comment(thread: Thread, purpose: str) -> Post | None:
    return next(iter(own_comments(thread, purpose)), None)
