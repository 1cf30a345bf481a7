"""The digest, as it is stored, as a page and as an issue. What would show an unfixed flaw is left out in public."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, get_args

from bot.base.names import SHORTEST_ID
from bot.messages.checklist import INTRODUCTION, fitted, line_for
from bot.messages.presence import options_for, pick_command
from bot.messages.text import Markdown, Plain, code, counted, listed
from bot.project.config.policy import Policy
from bot.tasks.follow.digest import BranchDigest, Motive
from bot.threads.backports import Backport, BackportRow
from bot.threads.checklist import Checklist

Data = Mapping[str, Any]

_TITLE = "How each branch stands to upstream"
_NEW_DAYS = 14
# About a screen.
_MOST_ROWS = 10
_PRIVACY = "Changes that may concern security are never listed in public, so this list may be incomplete."
_SETTING_ASIDE = "To set a change aside, comment `/not-needed N BRANCH REASON`."


@dataclass(frozen=True)
class SetAside:
    # A pull request's number, or a commit's id.
    reference: str
    # Patterns. It is set aside for all branches if there are none.
    branches: Sequence[str]
    reason: str
    login: str

    def is_about(self, reference: str) -> bool:
        shorter, longer = sorted((self.reference, reference), key=len)
        return shorter == longer or (len(shorter) >= SHORTEST_ID and longer.startswith(shorter))

    def covers(self, change: Data, branch: str) -> bool:
        is_named = self.is_about(str(change["number"])) or self.is_about(change["sha"])
        return is_named and any(fnmatchcase(branch, pattern) for pattern in self.branches or ["*"])


def branch_data(digest: BranchDigest) -> dict[str, Any]:
    target = digest.target
    return {
        "name": digest.branch.name,
        "release": digest.release and digest.release.tag,
        "target": target and (target.name if target.is_release else f"upstream's {target.name}"),
        "behind": digest.commits_behind,
        "carries": digest.carries,
        "release_branch": digest.release_branch,
        "unexamined": digest.unexamined,
        "changes": [
            {
                "number": None if each.wanted.commit else each.wanted.number,
                "sha": each.wanted.landing.after,
                "title": each.wanted.landing.pull.title,
                "motive": each.motive,
                "at": each.landed_at,
                "follows": [{"number": picked.number, "sha": picked.sha} for picked in each.follows],
                "is_secret": each.is_secret,
                "applies": each.applies,
            }
            for each in digest.suggestions
        ],
    }


class _BranchView:
    def __init__(self, branch: Data, document: Data, now: float, *, shows_secrets: bool) -> None:
        self.name: str = branch["name"]
        self.rebase: Data | None = branch["rebase"]
        self._branch = branch
        excuses = [SetAside(**each) for each in document["set_aside"]]
        self.changes: list[Data] = []
        self.set_aside: list[tuple[Data, SetAside]] = []
        for change in branch["changes"]:
            if change["is_secret"] and not shows_secrets:
                continue
            if excuse := next((each for each in excuses if each.covers(change, self.name)), None):
                self.set_aside.append((change, excuse))
            else:
                self.changes.append(
                    {**change, "is_new": change["at"] > now - _NEW_DAYS * 86400 and change["motive"] != "minor"}
                )
        self.changes.sort(
            key=lambda x: (not x["is_new"], get_args(Motive).index(x["motive"]), not x["is_secret"], -x["at"])
        )
        self.new = sum(change["is_new"] for change in self.changes)

    def standing(self, markup: Plain) -> str:
        branch = self._branch
        release = markup.code(branch["release"]) if branch["release"] else "no release of upstream's"
        said = f"It is based on {release}, with {counted(branch['carries'], 'commit')} of its own."
        if not branch["target"]:
            return said
        if not branch["behind"]:
            return f"{said} It has all of {markup.code(branch['target'])}."
        return f"{said} It is {counted(branch['behind'], 'commit')} behind {markup.code(branch['target'])}."

    def why(self, change: Data, markup: Plain, upstream: str | None) -> str:
        picks = listed((markup.place(upstream, x["number"], x["sha"]) for x in change["follows"]), 3)
        series = markup.code(self._branch["release_branch"])
        reasons: dict[Motive, str] = {
            "revert": f"It reverts {picks}, which the branch has picked.",
            "fix": f"It fixes {picks}, which the branch has picked.",
            "release-branch": f"It is on upstream's {series}.",
            "minor": f"It is on upstream's {series}, and seems to change only tests, documents or versions.",
        }
        return reasons[change["motive"]] + ("" if change["applies"] else " It conflicts.")

    def remark(self, markup: Plain) -> str:
        branch = self._branch
        if branch["unexamined"]:
            return f"Older changes of {markup.code(branch['release_branch'])} not looked at: {branch['unexamined']}."
        if self.changes:
            return ""
        series = (
            f", and no change on upstream's {markup.code(branch['release_branch'])},"
            if branch["release_branch"]
            else ""
        )
        return f"I know of no fix or revert of its picks{series} to list here."


def _views(document: Data, now: float, *, shows_secrets: bool) -> list[_BranchView]:
    views = [_BranchView(each, document, now, shows_secrets=shows_secrets) for each in document["branches"]]
    return sorted(views, key=lambda view: not view.new)


def _news(views: Sequence[_BranchView], markup: Plain) -> str:
    counts = [f"{counted(view.new, 'change')} for {markup.code(view.name)}" for view in views if view.new]
    return f"New in the last {_NEW_DAYS} days: {listed(counts)}." if counts else ""


def _reference(change: Data) -> str:
    return str(change["number"] or change["sha"][:12])


def page_values(document: Data, _query: Mapping[str, str], policy: Policy, is_signed_in: bool) -> dict[str, Any]:
    if "branches" not in document:
        return {"views": None}
    # Only the numbers of a private upstream's changes are public.
    markup = Plain(withholds_upstream=document["withholds_upstream"] and not is_signed_in)
    views = _views(document, time.time(), shows_secrets=is_signed_in)

    def row(view: _BranchView, change: Data) -> dict[str, Any]:
        return {
            **change,
            "name": f"#{change['number']}" if change["number"] else change["sha"][:10],
            "title": "" if markup.withholds_upstream else change["title"],
            "why": view.why(change, markup, policy.upstream),
            "command": pick_command([_reference(change)], "--to", view.name, "--open", *options_for(policy)),
        }

    return {
        "views": views,
        "markup": markup,
        "upstream": policy.upstream,
        "news": _news(views, markup),
        "row": row,
        "most": _MOST_ROWS,
        "privacy": "" if is_signed_in else _PRIVACY,
    }


def checklist(document: Data, policy: Policy, markup: Markdown, page_url: str, now: float) -> Checklist:
    views = _views(document, now, shows_secrets=document["is_private"])

    def describe(rows: Mapping[Backport, BackportRow], remarks: Sequence[str]) -> str:
        sections = ["\n".join(_section(view, rows, markup, policy.upstream)) for view in views]
        has_boxes = any(view.changes for view in views)
        ending = [
            *([INTRODUCTION, _SETTING_ASIDE] if has_boxes else []),
            *([] if document["is_private"] else [_PRIVACY]),
            *([f"[The page]({page_url}) has every change."] if page_url else []),
        ]
        parts = [_news(views, markup), *remarks[:5], *fitted(sections, "The page has every branch."), " ".join(ending)]
        return "\n\n".join(filter(None, parts))

    return Checklist(_TITLE, [_backport(view, change) for view in views for change in view.changes], describe)


def _section(
    view: _BranchView, rows: Mapping[Backport, BackportRow], markup: Markdown, upstream: str | None
) -> Iterator[str]:
    def named(change: Data) -> str:
        return markup.titled(markup.place(upstream, change["number"], change["sha"]), change["title"], "{} {}", 100)

    draft = ", as a draft that needs a person" if view.rebase and view.rebase["is_draft"] else ""
    rebase = f" #{view.rebase['number']} is open to move it there{draft}." if view.rebase else ""
    yield f"### {code(view.name)}\n\n{view.standing(markup)}{rebase} {view.remark(markup)}".rstrip() + "\n"
    for change in view.changes[:_MOST_ROWS]:
        why = f". {'**New.** ' if change['is_new'] else ''}{view.why(change, markup, upstream)}"
        yield line_for(named(change), _backport(view, change), rows, why)
    if rest := view.changes[_MOST_ROWS:]:
        yield f"\n{counted(len(rest), 'more change')} will be listed as these are picked or set aside."
    if view.set_aside:
        yield f"\n<details><summary>Set aside: {len(view.set_aside)}</summary>\n"
        for change, excuse in view.set_aside[:30]:
            reason = f": {code(excuse.reason, 200)}" if excuse.reason else ""
            yield f"- {named(change)}, by {code(excuse.login)}{reason}"
        yield "\nTo take that back, comment `/not-needed cancel N`.\n\n</details>"


def _backport(view: _BranchView, change: Data) -> Backport:
    return Backport(view.name, change["number"], upstream_commit=None if change["number"] else _reference(change))
