"""Ageing: stale, rotten, closed, one step at a time."""

from itertools import pairwise

from bot.messages.render import render
from bot.plan import Plan, own_comment, with_marker
from bot.review.facts import Facts

ACTIVE, FROZEN, STALE, ROTTEN = STAGES = tuple(f"lifecycle/{name}" for name in ("active", "frozen", "stale", "rotten"))
_DAY = 86400


def decide(facts: Facts, plan: Plan) -> None:
    thread, options = facts.thread, facts.policy.lifecycle
    if not thread.is_pull and not options.issues:
        return
    stage = next((label for label in (ROTTEN, STALE) if label in thread.labels), None)
    if thread.state != "open":
        closing = thread.last_event("Closed")
        if stage == ROTTEN and closing and closing.mine and own_comment(thread, "lifecycle"):
            plan.comments["lifecycle"] = _notice(facts, "closed")
        return
    plan.comments["lifecycle"] = None
    if thread.labels & {FROZEN, *options.exempt_labels}:
        plan.labels |= {STALE: False, ROTTEN: False} if FROZEN in thread.labels else {}
        return
    revived = _last_sign_of_life(facts)
    labelled = thread.last_event("Labeled", subject=stage) if stage else None
    if stage and labelled and revived <= labelled.at:
        due = labelled.at + _DAY * (options.close_days if stage == ROTTEN else options.rotten_days)
    else:
        touched = [event.at for event in thread.events if not event.by_bot and event.kind != "HeadRefForcePushed"]
        due = max([revived, *touched]) + _DAY * options.stale_days
        stage = None
    # An outdated label goes first, so that a new one has a new date.
    if facts.now < due or (not stage and thread.labels & {STALE, ROTTEN}):
        plan.due = due
    elif stage == ROTTEN:
        plan.expire = True
    else:
        stage = ROTTEN if stage else STALE
    plan.labels |= {STALE: stage == STALE, ROTTEN: stage == ROTTEN} | ({ACTIVE: False} if stage else {})
    if stage:
        plan.comments["lifecycle"] = _notice(facts, stage.partition("/")[2])


def _last_sign_of_life(facts: Facts) -> float:
    """A person's comment, push or reopening."""
    thread = facts.thread
    posts = [post.at for post in thread.posts if not post.by_bot]
    events = [e.at for e in thread.events if not e.by_bot and e.kind in ("Reopened", "HeadRefForcePushed")]
    return max([thread.opening.at, *posts, *events, *_last_push(facts)])


def _last_push(facts: Facts) -> list[float]:
    if not facts.report or not facts.report.judgements:
        return []
    head, sightings = facts.report.judgements[-1].commit, facts.record.sightings
    moves = [(old, new) for old, new in pairwise(sightings) if old.change.head != new.change.head]
    forced = facts.thread.last_event("HeadRefForcePushed")
    since = (moves[-1][0].at or 0) if moves else 0
    if "[bot]" in head.email or (forced and forced.by_bot and forced.at >= since):
        return []
    if moves:
        return [moves[-1][1].at or facts.now]
    # We did not see this push. Its commit's date will do for ageing, unless that lies in the future.
    return [min(head.committed_at, sightings[0].at or facts.now)]


def _notice(facts: Facts, stage: str) -> str:
    return with_marker(
        render("lifecycle", author=facts.author, stage=stage, options=facts.policy.lifecycle), "lifecycle"
    )
