"""Holding the record of heads against other evidence, so that each sign-off covers what its writer saw.

The record is a comment. It lacks a head while the bot is busy, and in GitHub Actions any workflow can edit it.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

from bot.base.names import COMMITS_STATUS
from bot.git.objects import is_ancestor, merge_base
from bot.github.client import Client
from bot.github.read import read_status_times
from bot.github.sources import Sources
from bot.server.visit.pull_commits import ExaminedPull
from bot.threads.model import Post, Thread
from bot.threads.record import PullChange, Push, Record

# Each takes a fetch, and each later push a request.
_MOST_UNRECORDED_HEADS = 10
_MOST_LATER_COMMITS = 30


class Sightings:
    """Checks the record of heads for one job. A moment is the time of a sign-off."""

    def __init__(self, sources: Sources, client: Client, repository: str) -> None:
        self._sources = sources
        self._git = sources.mirror.git
        self._start = cache(self._merge_base)
        self._judged_at = cache(lambda sha, login: read_status_times(client, repository, sha, COMMITS_STATUS, login))

    def completed(
        self,
        record: Record,
        pull: ExaminedPull,
        pushes: Sequence[Push],
        moments: Collection[int],
        reviews: Sequence[Post],
    ) -> Record:
        """The record, with the heads that were signed before the bot saw them. Reviews and deliveries name those."""
        for moment in sorted(moments)[-_MOST_UNRECORDED_HEADS:]:
            if (head := record.overlooked_head(pushes, moment)) and (change := self._change(head, pull)):
                record = record.seeing_before(moment, change)
        recorded = {sighting.change.head for sighting in record.sightings}
        heads = [post.commit for post in reviews if post.commit and post.commit not in recorded]
        changes = (self._change(head, pull) for head in dict.fromkeys(heads[-_MOST_UNRECORDED_HEADS:]))
        return replace(record, unrecorded=tuple(filter(None, changes)))

    def borne_out(
        self,
        record: Record,
        pull: ExaminedPull,
        thread: Thread,
        moments: Collection[int],
        reviews: Sequence[Post],
        login: str,
    ) -> Record:
        """Without what the bot's statuses, the timeline and git do not confirm. No edit of a comment changes those."""

        def holds(change: PullChange | None, moment: int) -> bool:
            return not change or (moment > record.base_changed_at and self._change(change.head, pull) == _bare(change))

        refuted = {post.at for post in reviews if not holds(record.seen_by(post), post.at)}
        for moment in moments:
            if sighting := record.before(moment):
                is_true = holds(sighting.change, moment) and self._was_head(sighting.change.head, moment, thread, login)
                refuted |= set() if is_true else {moment}
        return replace(record, refuted=frozenset(refuted))

    def _was_head(self, head: str, moment: int, thread: Thread, login: str) -> bool:
        """The bot had judged the commit by then, and no other commit had taken its place since."""
        judged = max((at for at in self._judged_at(head, login) if at <= moment), default=None)
        forced = [event for event in thread.events if event.kind == "HeadRefForcePushed"]
        last = next((event for event in reversed(forced) if event.at < moment), None)
        if judged is None or (last and last.at > judged and last.after != head):
            return False
        # Until the next forced push, heads only grew. None of the later ones may have been judged by then.
        end = next((event.before for event in forced if event.at >= moment), thread.head)
        if end == head:
            return True
        if not end or not self._sources.has_commit(end) or not is_ancestor(self._git, head, end):
            return False
        later = self._git.text("rev-list", "--first-parent", f"--max-count={_MOST_LATER_COMMITS}", end, f"^{head}")
        shas = later.split()
        return len(shas) < _MOST_LATER_COMMITS and all(at >= moment for x in shas for at in self._judged_at(x, login))

    def _change(self, head: str, pull: ExaminedPull) -> PullChange | None:
        """The pull request's change at that head. It has no doubts, since nobody had been shown any."""
        start = pull.change.base if head == pull.change.head else self._start(head, pull.base_tip)
        return PullChange(start, head) if start else None

    def _merge_base(self, head: str, base_tip: str) -> str | None:
        return merge_base(self._git, base_tip, head) if self._sources.has_commit(head) else None


def _bare(change: PullChange) -> PullChange:
    return PullChange(change.base, change.head)
