"""What the issues with boxes to tick have in common."""

from collections.abc import Mapping, Sequence

from bot.threads.backports import Backport, BackportRow
from bot.threads.checklist import box
from bot.threads.markers import COMMENT_LIMIT

INTRODUCTION = (
    "Tick a box, and I will open a backport of that fix to that branch. You must be a collaborator or a member. "
    "I rewrite this description, so put remarks in a comment."
)


def line_for(what: str, backport: Backport, rows: Mapping[Backport, BackportRow], why: str = "") -> str:
    """A box to tick, or the pull request that a tick has opened."""
    row = rows.get(backport)
    if row and row.state == "open":
        return f"- The backport of {what} is open as #{row.pull}."
    tried = f" (last attempt: {row.state}; see my comment below)" if row else ""
    return box(f"Backport {what}{why}{tried}", backport)


def fitted(sections: Sequence[str], where_else: str) -> list[str]:
    """The sections for which a description has room, and then a sentence on the others."""
    shown = len(sections)
    while sum(map(len, sections[:shown])) > COMMENT_LIMIT - 5000:
        shown -= 1
    cut = [f"There is no room for {len(sections) - shown} more. {where_else}"] if shown < len(sections) else []
    return [*sections[:shown], *cut]
