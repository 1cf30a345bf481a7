"""Ageing: stale, rotten, closed, one step at a time."""

from itertools import pairwise

from bot.messages.render import render
from bot.server.commands.declaration import EVERYWHERE, NOT_THE_BODY, Command, Order, Who
from bot.server.commands.result import CommandResult, overtaken
from bot.server.features.feature import Decision, Feature
from bot.threads.facts import Facts
from bot.threads.intents import SetState
from bot.threads.markers import own_comment, with_marker
from bot.threads.model import Post
from bot.threads.needs import Needs

ACTIVE, FROZEN, STALE, ROTTEN = STAGES = tuple(f"lifecycle/{name}" for name in ("active", "frozen", "stale", "rotten"))
_DAY = 86400

LIFECYCLE = Command(
    "lifecycle",
    "Mark it `active`, `frozen`, `stale` or `rotten`. What is frozen does not age.",
    Who.ANYONE,
    "lifecycle",
    "STAGE",
    cancelled_by=("remove-lifecycle",),
    place=EVERYWHERE,
)
CLOSE = Command("close", "Close it.", Who.CLOSER, "lifecycle", place=EVERYWHERE, posts=NOT_THE_BODY)
REOPEN = Command("reopen", "Reopen it.", Who.AUTHOR_OR_TRUSTED, "lifecycle", place=EVERYWHERE, posts=("comment",))


def decide(facts: Facts, decision: Decision) -> None:
    thread = facts.thread
    options = facts.policy.lifecycle
    plan = decision.plan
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
    head = facts.report.judgements[-1].commit
    sightings = facts.record.sightings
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


def set_stage(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    labels: dict[str, bool] = {}
    for order in orders:
        label = f"lifecycle/{''.join(order.words[:1]).lower().rstrip('.,!')}"
        if order.cancel and not order.words:
            labels = dict.fromkeys(STAGES, False)
        elif label not in STAGES:
            result.refusals.append("The stage must be `active`, `frozen`, `stale` or `rotten`.")
        elif not overtaken(facts.thread, post, "Labeled", "Unlabeled", subject=label):
            labels |= {label: False} if order.cancel else {stage: stage == label for stage in STAGES}
    result.set_labels(facts.thread, labels)


def close_or_reopen(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    thread = facts.thread
    wanted = "closed" if orders[-1].command is CLOSE else "open"
    if overtaken(thread, post, "Closed", "Reopened"):
        return
    # Others may close only while it is stale, which cannot be told afterwards.
    if post.author == facts.author or post.author in facts.people.trusted:
        result.state = wanted
    if thread.state == wanted:
        return
    if thread.state == "merged":
        result.refusals.append("This has merged, so it can be neither closed nor reopened.")
    else:
        result.intents.append(SetState(wanted))


def _closers_only(facts: Facts, post: Post, order: Order) -> str | None:
    is_active = facts.thread.state == "open" and not facts.thread.labels & {STALE, ROTTEN}
    if is_active and post.author != facts.author and post.author not in facts.people.trusted:
        return "Only the author, a collaborator or a member may `/close` this while it is active."
    return None


FEATURE = Feature(
    "lifecycle",
    decide,
    on_any_thread=True,
    commands={LIFECYCLE: set_stage, CLOSE: close_or_reopen, REOPEN: close_or_reopen},
    rules={Who.CLOSER: _closers_only},
    needs=Needs({"members": "read", "issues": "write"}, ("issues", "pull_request_review")),
    follows_comments=True,
    follows_issues=lambda policy: policy.lifecycle.issues,
    closures=lambda policy: policy.lifecycle.closures_per_sweep,
)
