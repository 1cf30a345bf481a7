"""Which heads the bot saw and when, kept in the validation comment so that no database is needed.

Times must be GitHub's, not ours. So the newest entry is stored without one: it is as old as the comment's last
edit, and the next edit writes that time down.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from bot.threads.markers import marker_data, own_comment, with_marker
from bot.threads.model import Post, Thread

PURPOSE = "report"
_MOST_SIGHTINGS = 60
_MOST_HANDLED = 100
_MOST_PUSHERS = 20
GRACE_SECONDS = 3 * 86400


@dataclass(frozen=True)
class PullChange:
    """A pull request's commits: what `head` adds to `base`."""

    base: str
    head: str
    # What an approver must also have been shown: upstream's reverts of its picks, and what a rebase loses.
    doubts: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Sighting:
    change: PullChange
    # None until it has been written.
    at: int | None


@dataclass(frozen=True)
class Push:
    """A push, as a webhook's delivery told of it."""

    head: str
    at: int


@dataclass(frozen=True)
class Pushes:
    """What the deliveries about one pull request have told."""

    pushers: frozenset[str] = frozenset()
    # Oldest first.
    heads: tuple[Push, ...] = ()


@dataclass(frozen=True)
class Record:
    sightings: tuple[Sighting, ...] = ()
    # Posts whose commands were carried out, but on which GitHub refused our reaction, or does not show it.
    handled: tuple[int, ...] = ()
    # The features that were on. Commands from before this time were meant for whatever ran until then.
    features: tuple[str, ...] = ()
    commands_since: int = 0
    # Not stored: when the base branch was last changed or forced.
    base_changed_at: int = field(default=0, compare=False)
    # Who has pushed, beside its author. GitHub's timeline names only those who force a push.
    pushers: tuple[str, ...] = ()
    # Not stored: heads that a review names and the bot never saw; the times of sign-offs for which this is untrue.
    unrecorded: tuple[PullChange, ...] = field(default=(), compare=False)
    refuted: frozenset[int] = field(default=frozenset(), compare=False)

    def with_features(self, features: tuple[str, ...], now: float) -> "Record":
        grown = not set(features) <= set(self.features)
        return replace(
            self, features=features, commands_since=int(now - GRACE_SECONDS) if grown else self.commands_since
        )

    def with_earlier_doubts(self, change: PullChange) -> PullChange:
        """A lookup that fails finds no doubts, and must not make the next success look like news."""
        last = self.sightings[-1].change if self.sightings else change
        return (
            replace(change, doubts=change.doubts | last.doubts)
            if replace(last, doubts=change.doubts) == change
            else change
        )

    def seeing(self, change: PullChange) -> "Record":
        if self.sightings and self.sightings[-1].change == change:
            return self
        return replace(self, sightings=(*self.sightings, Sighting(change, None))[-_MOST_SIGHTINGS:])

    def overlooked_head(self, pushes: Sequence[Push], moment: int) -> str | None:
        """The head at that moment, if deliveries show another one than is recorded."""
        push = next((each for each in reversed(pushes) if each.at < moment), None)
        sighting = self.before(moment)
        if not push or moment <= self.base_changed_at or (sighting and sighting.change.head == push.head):
            return None
        # A sighting may be written late, but one of a head that no delivery names shows that a delivery was lost.
        is_lost = sighting and (sighting.at or 0) >= push.at and all(x.head != sighting.change.head for x in pushes)
        return None if is_lost else push.head

    def seeing_before(self, moment: int, change: PullChange) -> "Record":
        earlier = [each for each in self.sightings if each.at is not None and each.at < moment]
        later = (each for each in self.sightings if each not in earlier)
        return replace(self, sightings=(*earlier, Sighting(change, moment - 1), *later)[-_MOST_SIGHTINGS:])

    def is_unchanged_since(self, moment: int) -> bool:
        sighting = self.before(moment)
        since = self.sightings[self.sightings.index(sighting) :] if sighting else ()
        return len({each.change for each in since}) == 1

    def pushed_to_by(self, logins: Iterable[str]) -> "Record":
        return replace(self, pushers=tuple(sorted({*self.pushers, *logins}))[:_MOST_PUSHERS])

    def having_handled(self, ids: list[int]) -> "Record":
        return replace(self, handled=tuple(dict.fromkeys([*self.handled, *ids]))[-_MOST_HANDLED:])

    def covering(self, posts: Iterable[Post]) -> "Record":
        """A full list has lost its oldest ids, so whatever is older than the rest counts as carried out."""
        if len(self.handled) < _MOST_HANDLED:
            return self
        oldest = min((post.at for post in posts if post.id in self.handled), default=0)
        return replace(self, commands_since=max(self.commands_since, oldest))

    def before(self, moment: int) -> Sighting | None:
        """Strictly before: within one second, nobody can tell which came first."""
        earlier = (s for s in reversed(self.sightings) if s.at is not None and s.at < moment)
        return None if moment in self.refuted else next(earlier, None)

    def seen_by(self, post: Post) -> PullChange | None:
        """A review names its commit. A comment is about the head last recorded before it."""
        of_commit = Record(tuple(s for s in self.sightings if s.change.head == post.commit), refuted=self.refuted)
        if sighting := (self if post.kind == "comment" else of_commit).before(post.at):
            return sighting.change
        # With another base, the same commit brings other changes than the reviewer was shown.
        if post.kind == "comment" or post.at <= self.base_changed_at or post.at in self.refuted:
            return None
        later = (*(s.change for s in of_commit.sightings), *(c for c in self.unrecorded if c.head == post.commit))
        return replace(later[0], doubts=frozenset()) if later else None


def read_record(thread: Thread) -> Record:
    comment = own_comment(thread, PURPOSE)
    moved = thread.last_event("BaseRefChanged", "BaseRefForcePushed")
    return replace(_parse(comment) if comment else Record(), base_changed_at=moved.at if moved else 0)


def report_body(thread: Thread, text: str, record: Record) -> str:
    """The comment as it stands, if it already says this: writing down a time is no reason for an edit."""
    comment = own_comment(thread, PURPOSE)
    if comment and _parse(comment) == record and comment.body == with_marker(text, PURPOSE, marker_data(comment)):
        return comment.body
    data: dict[str, object] = {
        "heads": [[s.change.base, s.change.head, s.at, *sorted(s.change.doubts)] for s in record.sightings],
        "obeyed": record.handled,
        "features": record.features,
        "since": record.commands_since,
    }
    if record.pushers:
        data["pushers"] = record.pushers
    if comment and comment.tampered:
        # The body must differ from the tampered one, or the edit would not make the comment ours again.
        data["reset"] = comment.edited_at
    return with_marker(text, PURPOSE, json.dumps(data, separators=(",", ":")))


def _parse(comment: Post) -> Record:
    if comment.tampered:
        return Record()
    try:
        data = json.loads(marker_data(comment))
        sightings = (
            Sighting(PullChange(base, head, frozenset(doubts)), int(at or comment.written_at))
            for base, head, at, *doubts in data["heads"]
        )
        return Record(
            tuple(sightings),
            tuple(data.get("obeyed", ())),
            tuple(data.get("features", ())),
            data.get("since", 0),
            pushers=tuple(data.get("pushers", ())),
        )
    except (ValueError, KeyError, TypeError):
        return Record()
