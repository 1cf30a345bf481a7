"""/lifecycle, /close, /reopen, /release-note-none and /help."""

from bot.commands.registry import Order, available
from bot.commands.response import Response, overtaken
from bot.messages.render import render
from bot.model import Post
from bot.plan import comment_writes, label_writes, state_write, with_marker
from bot.review.facts import Facts
from bot.review.lifecycle import ROTTEN, STAGES, STALE
from bot.review.release_note import why_a_note_is_needed


def lifecycle(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    labels: dict[str, bool] = {}
    for order in orders:
        label = f"lifecycle/{''.join(order.words[:1]).lower().rstrip('.,!')}"
        if order.cancel and not order.words:
            labels = dict.fromkeys(STAGES, False)
        elif label not in STAGES:
            response.refusals.append("The stage must be `active`, `frozen`, `stale` or `rotten`.")
        elif not overtaken(facts.thread, post, "Labeled", "Unlabeled", subject=label):
            labels |= {label: False} if order.cancel else {stage: stage == label for stage in STAGES}
    response.writes += label_writes(facts.thread, labels)


def close_or_reopen(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    thread, wanted = facts.thread, "closed" if orders[-1].name == "close" else "open"
    entitled = post.author == facts.author or post.author in facts.people.trusted
    if thread.state == wanted or overtaken(thread, post, "Closed", "Reopened"):
        return
    if thread.state == "merged":
        response.refusals.append("This has merged, so it can be neither closed nor reopened.")
    elif wanted == "closed" and not entitled and not thread.labels & {STALE, ROTTEN}:
        response.refusals.append("Only the author, a collaborator or a member may `/close` this while it is active.")
    else:
        response.writes.append(state_write(thread, wanted))


def release_note_none(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    if reason := why_a_note_is_needed(facts.thread):
        response.refusals.append(f"`/release-note-none` has no effect: {reason}.")


def show_help(facts: Facts, post: Post, orders: list[Order], response: Response) -> None:
    body = with_marker(render("help", commands=available(facts.policy)), "help")
    response.writes += comment_writes(facts.thread, "help", body)
