"""How a change stands on a branch, in words. Every view uses these."""

import shlex
from collections.abc import Iterable
from typing import Any

from bot.changes import Presence, PresenceState
from bot.messages.text import Plain, listed
from bot.project.config.policy import Policy
from bot.project.upstream.history import LaterCommit

_HOW = {"pick": "picked as", "twin": "has the same change as", "inside": "as a part of", "bump": "bumped in"}
_MOST_NAMED = 3
_REWRITER: dict[PresenceState, str] = {"superseded": "upstream", "rewritten": "fork"}


def places(commits: Iterable[LaterCommit], markup: Plain, upstream: str | None) -> str:
    """Upstream's by their pull request."""
    names = (
        markup.pull(upstream, commit.number) if commit.number else markup.commit(None, commit.sha) for commit in commits
    )
    return listed(dict.fromkeys(names), _MOST_NAMED)


def account(presence: Presence, markup: Plain, upstream: str | None) -> str:
    """How it got there, and what became of it."""

    def named(commits: Iterable[LaterCommit]) -> str:
        return places(commits, markup, upstream)

    def some(items: Iterable[str]) -> str:
        return listed(map(markup.code, items), _MOST_NAMED)

    parts = []
    if presence.how == "content":
        parts.append("its files already have it" if presence.state == "present" else "its files have some of it")
    elif presence.how == "merge":
        parts.append(f"merged as {markup.commit(None, presence.commits[0].sha)}" if presence.commits else "merged")
    elif presence.how and presence.commits:
        parts.append(f"{_HOW[presence.how]} {named(presence.commits)}{', adapted' if presence.adapted else ''}")
    if presence.versions and presence.how == "bump":
        parts.append(f"has {some(presence.versions)}")
    if presence.undone_by:
        parts.append(f"{'undone' if presence.state == 'reverted' else 'partly undone'} by {named(presence.undone_by)}")
    if presence.state == "superseded":
        parts.append(f"upstream rewrote its lines, and the branch has the new ones from {named(presence.rewritten_by)}")
    elif presence.rewritten_by:
        parts.append(f"its lines were rewritten by {named(presence.rewritten_by)}")
    if presence.reformatted:
        parts.append(f"differs only in white space in {some(presence.reformatted)}")
    if presence.moved_to:
        parts.append(f"lines that it removes have moved to {some(presence.moved_to)}")
    if presence.lacking:
        parts.append(f"lacks {'only ' if presence.state == 'present' else ''}its change to {some(presence.lacking)}")
    if presence.impostors:
        parts.append(f"{named(presence.impostors)} cites it, but is other code")
    if presence.remark:
        parts.append(markup.code(presence.remark))
    return "; ".join(parts)


def public_state(state: PresenceState) -> str:
    """Programs know five states. For a change whose lines were rewritten, another field says by whom."""
    return "unknown" if state in _REWRITER else state


def commits_data(commits: Iterable[LaterCommit]) -> list[dict[str, Any]]:
    return [{"sha": commit.sha, "subject": commit.subject, "upstream_pr": commit.number} for commit in commits]


def presence_data(presence: Presence, upstream: str | None) -> dict[str, Any]:
    return {
        "state": public_state(presence.state),
        "rewritten": _REWRITER.get(presence.state),
        "how": presence.how,
        "commits": commits_data(presence.commits),
        "adapted": presence.adapted,
        "edited": bool(presence.rewritten_by),
        "rewritten_by": commits_data(presence.rewritten_by),
        "had_it": presence.is_proved or presence.state == "rewritten",
        "undone_by": commits_data(presence.undone_by),
        "lacking": list(presence.lacking),
        "reformatted": list(presence.reformatted),
        "moved_to": list(presence.moved_to),
        "message": account(presence, Plain(), upstream),
    }


def pick_command(references: Iterable[str], *options: str) -> str:
    return shlex.join(["backport-bot", "pick", *references, *options])


def options_for(policy: Policy) -> list[str]:
    """What a command in a comment must say, since a clone may not have the server's configuration."""
    upstream = ["--upstream", policy.upstream] if policy.upstream and not policy.is_own_upstream else []
    return upstream if policy.convention == Policy().convention else [*upstream, "--convention", policy.convention]
