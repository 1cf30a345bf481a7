"""Refusing a range that is too large to judge, before the work on it starts."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from bot.base.errors import Unavailable
from bot.base.limits import COMMIT_FILES, OWN_COMMITS, TooLarge
from bot.git.diffs import first_wider_than
from bot.git.objects import Commit
from bot.git.run import Git
from bot.project.upstream.source import Upstream


def refuse_oversized(git: Git, commits: Sequence[Commit], upstream_of: Callable[[], Upstream]) -> None:
    """What cannot be read is left for the examination to report."""
    with suppress(Unavailable):
        upstream = upstream_of()
        upstream.open()
        own = [commit for commit in commits if not upstream.history.get(commit.sha)]
        if len(own) > OWN_COMMITS:
            raise TooLarge(
                f"{len(own):,} commits are not upstream's, and the limit is {OWN_COMMITS:,}; is the base the right one?"
            )
        if sha := first_wider_than(git, [commit.sha for commit in own if not commit.is_merge], COMMIT_FILES):
            raise TooLarge(f"commit {sha[:10]} changes more than the limit of {COMMIT_FILES:,} files; split it")
