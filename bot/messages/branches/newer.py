"""How a pull request's change stands on newer branches: the note, and the table that its page shows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from bot.messages.presence import account, options_for, pick_command
from bot.messages.render import render
from bot.messages.text import Markdown, Plain, listed
from bot.tasks.branches.model import NewerBranch
from bot.threads.facts import Facts

_MOST_BRANCHES = 20
_MOST_COMMITS = 5
_MOST_COMMANDS = 20


def newer_note(facts: Facts, lacking: Sequence[NewerBranch], waiver: str) -> str:
    policy = facts.policy
    markup = Markdown(facts.server_url)
    shown = lacking[-_MOST_BRANCHES:]
    remarks = [(each.branch.name, said) for each in shown if (said := _account(each, markup, policy.upstream))]
    to_do = [each for each in shown if not each.open_pull]
    picks = {each.branch.name: list(dict.fromkeys(one.reference for one in each.lacking)) for each in to_do}
    all_upstreams = all(one.is_upstreams for each in to_do for one in each.lacking)
    # Branches that lack the same changes share a command.
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, references in picks.items():
        alike[tuple(references)].append(name)
    asks = [f"/pick {reference} {' '.join(names)}" for references, names in alike.items() for reference in references]
    by_hand = [
        pick_command(references, *(word for name in names for word in ("--to", name)), *options_for(policy))
        for references, names in alike.items()
    ]
    return render(
        "newer_first",
        author=facts.author,
        base=facts.thread.base,
        branches=[each.branch.name for each in shown],
        waiting=[f"#{each.open_pull}" for each in shown if each.open_pull],
        remarks=remarks,
        is_required=policy.newer_first.required,
        can_copy=policy.has("cherry-pick"),
        copy=f"/cherry-pick {' '.join(picks)}",
        asks=asks if all_upstreams and len(asks) <= _MOST_COMMANDS else [],
        by_hand=by_hand,
        waiver=waiver,
    )


def newer_data(branches: Sequence[NewerBranch], upstream: str | None) -> list[dict[str, Any]]:
    return [
        {"branch": each.branch.name, "state": each.state, "message": _account(each, Plain(), upstream)}
        for each in branches
    ]


def _account(newer: NewerBranch, markup: Plain, upstream: str | None) -> str:
    if newer.open_pull:
        return f"the open pull request #{newer.open_pull} brings it"
    if len(newer.standings) == 1 or not newer.lacking:
        accounts = dict.fromkeys(account(each.presence, markup, upstream) for each in newer.standings)
        return listed(filter(None, accounts), _MOST_COMMITS)
    return listed((f"{markup.commit(None, x.commit.sha)} is {x.presence.state}" for x in newer.lacking), _MOST_COMMITS)
