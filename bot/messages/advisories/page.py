"""Arranging a stored assessment of advisories for its page."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from bot.messages.advisories.views import SCOPE, age_of, span_of
from bot.messages.presence import options_for, pick_command
from bot.project.config.policy import Policy

# The most urgent first.
_TONES = {"affected": "failure", "unknown": "pending", "ignored": "", "fixed": "success", "not-affected": "success"}


def page_values(
    stored: Mapping[str, Any], query: Mapping[str, str], policy: Policy, _is_signed_in: bool
) -> dict[str, Any] | None:
    data = stored.get("data")
    branch = query.get("branch", "")
    if branch and all(branch != each["branch"] for each in (data["branches"] if data else ())):
        return None
    return {"view": _view(data, branch, options_for(policy)) if data else None, "scope": SCOPE}


def _view(data: Mapping[str, Any], branch: str, options: Sequence[str]) -> dict[str, Any]:
    """The values for the page. With `branch`, only that branch's answers are shown."""
    cells = [cell for advisory in data["advisories"] for cell in advisory["branches"]]
    advisories = [_advisory(each, branch, options) for each in reversed(data["advisories"])]
    return {
        "age": age_of(data["as_of"], data["dated_by"]),
        "branch": branch,
        "branches": [
            _branch(each, [cell for cell in cells if cell["branch"] == each["branch"]])
            for each in data["branches"][::-1]
        ],
        "affecting": sum(any(cell["state"] == "affected" for cell in each["branches"]) for each in data["advisories"]),
        "unknown": sum(any(cell["state"] == "unknown" for cell in each["branches"]) for each in data["advisories"]),
        "upstream": data["upstream"],
        "advisories": sorted(advisories, key=lambda each: each["urgency"]),
    }


def _is_open(cell: Mapping[str, Any]) -> bool:
    return cell["state"] in ("affected", "unknown")


def _branch(base: Mapping[str, Any], cells: list[Mapping[str, Any]]) -> dict[str, Any]:
    states = [cell["state"] for cell in cells]
    return {
        "name": base["branch"],
        "about": f"Based on {base['release'] or 'no known release'}.",
        "unknown": states.count("unknown"),
        "affected": states.count("affected"),
        "tone": next((_TONES[state] for state in ("affected", "unknown") if state in states), "success"),
    }


def _advisory(advisory: Mapping[str, Any], branch: str, options: Sequence[str]) -> dict[str, Any]:
    cells = [cell for cell in advisory["branches"] if branch in ("", cell["branch"])]
    runs = [
        {"branches": span_of([cell["branch"] for cell in run]), "tone": _TONES[state]}
        | {"state": state, "basis": basis, "message": message}
        for (state, basis, message), run in groupby(cells, lambda cell: (cell["state"], cell["basis"], cell["message"]))
    ]
    fixes = list(dict.fromkeys(fix for cell in cells for fix in cell["pick"]))
    targets = [word for cell in cells if cell["pick"] for word in ("--to", cell["branch"])]
    return {
        "name": advisory["name"],
        "others": [name for name in (advisory["id"], *advisory["aliases"]) if name != advisory["name"]],
        "summary": advisory["summary"],
        "runs": runs[::-1],
        # An earlier release stored none.
        "candidates": advisory.get("candidates", []) if any(_is_open(cell) for cell in cells) else [],
        "command": pick_command(fixes, *targets, "--open", *options) if fixes else "",
        "urgency": min((list(_TONES).index(cell["state"]) for cell in cells), default=0),
    }
