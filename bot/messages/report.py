"""The validation comment."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.changes import LONGEST_LINE, Comparison
from bot.messages.citations import suggested_line, what_to_do_with_line
from bot.messages.content import MOST_NAMED
from bot.messages.differences import (
    LEGEND,
    MODULE_HEADINGS,
    NEED_NOT_BE_READ,
    by_manifest,
    difference_lines,
    module_cells,
    shown_parts,
)
from bot.messages.rebase import is_routine, review_markdown
from bot.messages.render import render
from bot.messages.text import Markdown, Plain, counted, listed, printable, status_text
from bot.messages.verdicts import doubt_about_number, explain, notes
from bot.project.config.policy import ConventionName, Policy
from bot.project.conventions import convention_of
from bot.project.conventions.model import Convention
from bot.tasks.validate.comment_budget import must_be_named, must_be_shown
from bot.tasks.validate.model import Judgement, Report, Verdict
from bot.threads.markers import COMMENT_LIMIT

_LONGEST_SUBJECT = 1000
_MOST_REWORDINGS = 20
_MOST_GENERATED_LINES = 200


@dataclass(frozen=True)
class ReportContext:
    """Where a report is shown, and what goes with it there."""

    markup: Markdown
    fork: str | None = None
    author: str | None = None
    prefixes: Sequence[str] = ()
    # Filled only when every commit that needs approval has been accepted.
    accepted_by: Sequence[str] = ()
    # Who accepted each commit, by its id.
    accepters: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # What a top-level approver does to accept; empty outside a pull request.
    how_to_accept: str = ""
    # What somebody does to accept an adapted pick, and who may; empty outside a pull request.
    how_to_review: str = ""
    page_url: str = ""
    # The command that shows this report in a terminal.
    to_check_locally: str = ""
    # Release notes that picks inherit, as (link to the pull request, its lines).
    release_notes: Sequence[tuple[str, Sequence[str]]] = ()
    overridden_by: Sequence[str] = ()
    # Who may say /override; empty outside a pull request.
    who_overrides: str = ""
    # Its author can follow no instructions.
    by_robot: bool = False
    # That robot's login, if the policy does not list it.
    unlisted_robot: str = ""
    convention_name: ConventionName = "prefix"

    @property
    def convention(self) -> Convention:
        return convention_of(Policy(convention=self.convention_name, prefixes=tuple(self.prefixes)))


@dataclass(frozen=True)
class _Detail:
    plain_valid: bool = True
    # What need not be read: generated files, and modules that are as upstream has them.
    extras: bool = True
    # For each commit whose differences need not all be shown.
    diff_lines: int = 10_000
    # For each part of a rebase's review.
    review_lines: int = 400
    # The most commits listed in a section. A valid one with differences to read is listed in any case, briefly.
    valid: int = 10_000
    problems: int = 10_000


def report_markdown(report: Report, context: ReportContext) -> str:
    text = ""
    for detail in _less_and_less():
        text = _render(report, context, detail)
        if len(text) <= COMMENT_LIMIT:
            break
    return text


def summary(report: Report, accepted_by: Sequence[str] = (), overridden_by: Sequence[str] = ()) -> str:
    """One line, short enough for a status."""
    count = counted(len(report.having(report.verdict)), "commit")
    if report.verdict is Verdict.INVALID and overridden_by:
        return status_text(f"{count} overridden by {listed(overridden_by, 3)}")
    if report.verdict is Verdict.NEEDS_APPROVAL and accepted_by:
        return status_text(f"{count} accepted by {listed(accepted_by, 3)}")
    top_level = len(report.needs_top_level)
    others = len(report.having(Verdict.NEEDS_APPROVAL)) - top_level
    waiting = f"{counted(top_level, 'commit')} must be approved by a top-level approver"
    replayed = sum(map(is_routine, report.needs_top_level))
    waiting += f" ({replayed} replayed unchanged)" if replayed else ""
    waiting += f", and {others} by a reviewer" if others else ""
    return {
        Verdict.ERROR: f"{count} could not be processed",
        Verdict.INVALID: f"{count} must be corrected",
        Verdict.NEEDS_APPROVAL: waiting if top_level else f"{count} must be accepted by a reviewer",
        Verdict.VALID: f"{count} validated",
    }[report.verdict]


def _less_and_less() -> Iterator[_Detail]:
    """Valid commits fold first, then diffs shrink, and problems go last."""
    yield (detail := _Detail())
    yield (detail := replace(detail, plain_valid=False))
    yield (detail := replace(detail, extras=False))
    for diff_lines in (400, 100, 30, 8):
        yield (detail := replace(detail, diff_lines=diff_lines, review_lines=max(diff_lines, 100)))
    yield (detail := replace(detail, valid=25))
    yield (detail := replace(detail, valid=0, diff_lines=0))
    yield (detail := replace(detail, review_lines=20))
    for problems in (200, 150, 100, 70, 50, 25, 10, 3, 1, 0):
        yield replace(detail, problems=problems)
    yield replace(detail, problems=0, review_lines=0)


def _entry(judgement: Judgement, context: ReportContext, detail: _Detail, *, brief: bool) -> dict[str, object]:
    return {
        "brief": brief,
        "lines_first": judgement.takes_reviewer,
        "link": context.markup.commit(None if brief else context.fork, judgement.commit.sha),
        "subject": judgement.commit.subject,
        "reason": explain(judgement, context.markup),
        "notes": notes(judgement, context.markup),
        "suggestion": None if context.by_robot or context.overridden_by else judgement.suggested_subject,
        "line": None if context.by_robot or context.overridden_by else suggested_line(judgement),
        "line_use": what_to_do_with_line(judgement),
        "accepters": context.accepters.get(judgement.commit.sha, ()),
        **_content(judgement, detail, brief=brief),
    }


def _content(judgement: Judgement, detail: _Detail, *, brief: bool) -> dict[str, object]:
    comparison = judgement.comparison or Comparison(None)
    source, rows, generated = shown_parts(judgement)
    most = None if _must_be_read(judgement) else detail.diff_lines
    if not detail.extras:
        rows = [row for row in rows if not row.is_upstreams]
        generated = []
    tables = by_manifest(rows[:most])
    names = must_be_named(comparison) if most is None or detail.extras else {}
    return {
        "source": difference_lines(source, most) if most != 0 else [],
        "tables": {manifest: list(map(module_cells, table)) for manifest, table in tables.items()},
        "rows": len(rows[:most]),
        "columns": 4 if any(row.upstreams for row in rows) else 3,
        "rows_cut": len(rows) - len(rows[:most]) if tables else 0,
        "names": {title: each for title, each in names.items() if brief or len(each) > MOST_NAMED},
        "generated": difference_lines(generated, _MOST_GENERATED_LINES),
    }


def _must_be_read(judgement: Judgement) -> bool:
    comparison = judgement.comparison
    has_any = comparison is not None and any((*must_be_shown(comparison), must_be_named(comparison)))
    return judgement.verdict is Verdict.VALID and has_any and not (comparison and comparison.is_proved)


def _render(report: Report, context: ReportContext, detail: _Detail) -> str:
    sections = {}
    groups = {verdict.value: report.having(verdict) for verdict in Verdict}
    groups["needs-review"] = [j for j in groups["needs-approval"] if j.takes_reviewer and not is_routine(j)]
    groups["needs-approval"] = [j for j in groups["needs-approval"] if not j.takes_reviewer or is_routine(j)]
    for name, group in groups.items():
        everything = [j for j in group if j.reason != "upstream-commit"]
        judgements = [judgement for judgement in everything if not is_routine(judgement)]
        valid = name == Verdict.VALID
        worth = [j for j in judgements if not valid or detail.plain_valid or _has_more_to_say(j, context)]
        shown = worth[: detail.valid if valid else detail.problems]
        entries = [_entry(judgement, context, detail, brief=False) for judgement in shown]
        entries += [_entry(j, context, detail, brief=True) for j in worth[len(shown) :] if _must_be_read(j)]
        sections[name] = {
            "entries": entries,
            "count": len(judgements),
            "upstreams": len(group) - len(everything),
            "replayed": len(everything) - len(judgements),
        }
    invalid = report.having(Verdict.INVALID)
    mended = list(filter(_fix_mends, invalid))
    needs_kind = not all(judgement.has_suggestion for judgement in mended)
    to_reword = [j for j in invalid if j.has_suggestion or _takes_another_message(j)]
    return render(
        "report",
        verdict=report.verdict.value,
        context=context,
        sections=sections,
        rebase=review_markdown(report, context.markup, context.fork, detail.review_lines) if report.rebase else "",
        forms=context.convention.forms() if any(map(_needs_forms, to_reword)) else (),
        mended=len(mended),
        lacks_prefixes=any(j.reason in ("no-prefix", "uncited") for j in invalid),
        fix_needs_kind=needs_kind,
        commands=_git_commands(report, to_reword) if to_reword else [],
        fix_command=fix_command(report, _options(report, context)),
        longest=_LONGEST_SUBJECT,
        longest_line=2 * LONGEST_LINE,
        legend=LEGEND,
        need_not_be_read=NEED_NOT_BE_READ,
        needs_top_level=bool(report.needs_top_level),
        headings=MODULE_HEADINGS,
        withheld=context.to_check_locally if report.has_withheld_lines else "",
    )


def _has_more_to_say(judgement: Judgement, context: ReportContext) -> bool:
    adapted = judgement.comparison and judgement.comparison.content in ("adapted", "partial")
    return bool(adapted or notes(judgement, context.markup))


def _takes_another_message(judgement: Judgement) -> bool:
    if judgement.reason == "fixup":
        return not judgement.evidence.fold
    return judgement.reason not in ("root-author", "conflict-markers")


def _needs_forms(judgement: Judgement) -> bool:
    return not judgement.has_suggestion and judgement.reason != "ambiguous"


def _fix_mends(judgement: Judgement) -> bool:
    """Whether `fix`, with `--as` if need be, leaves the commit with nothing to correct."""
    if judgement.commit.has_root_author or judgement.evidence.unresolved:
        return False
    if judgement.has_suggestion:
        return not doubt_about_number(judgement, Plain())
    return judgement.reason == "no-prefix"


def fix_command(report: Report, options: Sequence[str]) -> str | None:
    """The `fix` command that corrects as many commits as it can, or None if it can correct none."""
    if not (mended := list(filter(_fix_mends, report.having(Verdict.INVALID)))):
        return None
    kind = [] if all(judgement.has_suggestion for judgement in mended) else ["--as", "carry"]
    return shlex.join(["backport-bot", "fix", *options, *kind])


def _options(report: Report, context: ReportContext) -> list[str]:
    """A contributor's clone may not have the server's configuration."""
    options = ["--upstream", report.upstream] if report.upstream else []
    if context.convention_name != "prefix":
        options += ["--convention", context.convention_name]
    return [*options, *(word for prefix in context.prefixes for word in ("--prefix", prefix))]


def _git_commands(report: Report, to_reword: list[Judgement]) -> list[str]:
    first = to_reword[0].commit
    subject = to_reword[0].suggested_subject
    push = "git push --force-with-lease"
    if first == report.judgements[-1].commit:
        if not subject or subject != printable(subject, _LONGEST_SUBJECT // 2):
            return ["git commit --amend --only", push]
        body = '"$(git log -1 --format=%B | tail -n +2)"'
        return [f"git commit --amend --only --allow-empty -m {shlex.quote(subject)} -m {body}", push]
    keep_merges = " --rebase-merges" if any(j.commit.is_merge for j in report.judgements) else ""
    start = f"{first.sha[:10]}^" if first.parents else "--root"
    which = listed((judgement.commit.sha[:7] for judgement in to_reword), _MOST_REWORDINGS)
    return [
        f'# In the editor, change "pick" to "reword" for {which}',
        f"git rebase -i{keep_merges} {start}",
        push,
    ]
