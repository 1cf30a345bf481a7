"""/label with the label for validated commits, which is how Prow's users accept them. It stands in the thread."""

from bot.base.names import UNVALIDATED, VALIDATED
from bot.server.commands.declaration import NOT_THE_BODY, Command, Order, Who, orders_in
from bot.server.commands.result import CommandResult
from bot.server.features.feature import Feature
from bot.threads.facts import Facts
from bot.threads.model import Post, Thread

ACCEPT = Command(
    "label",
    "Accept the commits that need approval, as they stand.",
    Who.ACCEPTER,
    None,
    VALIDATED,
    cancelled_by=("remove-label",),
    posts=NOT_THE_BODY,
    withholds="cancelled",
    always_answered=True,
    accepts=True,
    labels=(VALIDATED, UNVALIDATED),
)


def stance_of(post: Post) -> bool | None:
    """Whether the post accepts the commits or takes that back. None if it does neither."""
    stances = [_stance(order) for order in orders_in(post, ACCEPT)]
    last = next((stance for stance in reversed(stances) if stance is not None), None)
    return None if last and post.review_state == "DISMISSED" else last


def _stance(order: Order) -> bool | None:
    if order.label == VALIDATED:
        return not order.cancel
    return None if order.cancel else False


def accept(facts: Facts, post: Post, orders: list[Order], result: CommandResult) -> None:
    assert facts.report
    if not stance_of(post):
        return
    if not facts.covers(post):
        again = f"If you have reviewed them, say `/label {VALIDATED}` again."
        result.failures.append(f"I had not recorded the present commits when you wrote that. {again}")
    elif not facts.report.passes(accepted=True):
        result.notes.append("That accepts no commit which must be corrected, or which could not be checked.")


def _accepters_only(facts: Facts, post: Post, order: Order) -> str | None:
    if not facts.owners:
        may = post.author in facts.people.writers
        return None if may else "Only people with write access may accept commits, or take that back."
    paths = [*facts.commit_paths.values()] or [facts.paths]
    is_listed = any(post.author in facts.owners.top_level_approvers(each) for each in paths)
    if is_listed and (post.author in facts.people.trusted or facts.policy.owners.skip_collaborators):
        return None
    return "Only a top-level approver may accept commits in this way. An owner of the files can say `/approve`."


def _accepting_posts(thread: Thread) -> list[Post]:
    return list(filter(stance_of, thread.posts))


FEATURE = Feature(None, commands={ACCEPT: accept}, rules={Who.ACCEPTER: _accepters_only}, sign_offs=_accepting_posts)
