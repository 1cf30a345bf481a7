"""What `check` found, as text, Markdown or JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import click
from rich.console import Console
from rich.text import Text

from bot.base.errors import Unavailable
from bot.changes import LONGEST_LINE, Comparison
from bot.cli.views import diff_view, modules_view, rebase_view
from bot.messages.citations import suggested_line, what_to_do_with_line
from bot.messages.content import MOST_NAMED
from bot.messages.convention import describe_forms
from bot.messages.data import report_data
from bot.messages.differences import LEGEND, NEED_NOT_BE_READ, shown_parts
from bot.messages.rebase import is_routine
from bot.messages.report import ReportContext, fix_command, report_markdown, summary
from bot.messages.text import Plain, code, counted, printable
from bot.messages.verdicts import explain, notes
from bot.tasks.validate.comment_budget import must_be_named
from bot.tasks.validate.model import Judgement, Report, Verdict
from bot.threads.markers import without_marker
from bot.threads.plan import Plan

_COLOURS = {
    Verdict.ERROR: "magenta",
    Verdict.INVALID: "red",
    Verdict.NEEDS_APPROVAL: "yellow",
    Verdict.VALID: "green",
}
_INDENT = "    "
_MOST_GENERATED_LINES = 60


@dataclass(frozen=True)
class Findings:
    # The range or the pull request.
    name: str
    report: Report
    context: ReportContext
    # Something to correct that belongs to no one commit.
    problem: str | None = None
    # What the server would do to the pull request.
    plan: Plan | None = None
    # The branch of this very clone that stood for upstream.
    held_against: str | None = None


def exit_status(findings: Findings, strict: bool) -> int:
    verdict = findings.report.verdict
    if verdict is Verdict.ERROR:
        return 2
    waiting = verdict is Verdict.NEEDS_APPROVAL and not findings.context.accepted_by
    invalid = verdict is Verdict.INVALID and not findings.context.overridden_by
    return int(invalid or bool(findings.problem) or (strict and waiting))


def show(findings: Findings, form: str, fix_options: Sequence[str] = ()) -> None:
    """`fix_options` are the arguments with which `fix` would see the same commits in the same way."""
    if form == "text":
        _show_text(findings, fix_options)
    else:
        (_show_json if form == "json" else _show_markdown)(findings)
    if findings.problem:
        click.echo(f"Correct this too: {printable(findings.problem)}", err=True)
    if problem := findings.report.problem:
        if findings.report.verdict is Verdict.ERROR:
            raise Unavailable(printable(problem, 1000))
        click.echo(f"warning: {printable(problem, 1000)}", err=True)


def _comments(plan: Plan | None) -> dict[str, str]:
    return {purpose: without_marker(body) for purpose, body in _report_first(plan) if body} if plan else {}


def _report_first(plan: Plan) -> list[tuple[str, str | None]]:
    return sorted(plan.comments.items(), key=lambda comment: comment[0] != "report")


def _show_json(findings: Findings) -> None:
    context = findings.context
    data = report_data(
        findings.report, bool(context.accepted_by), findings.problem, overridden=bool(context.overridden_by)
    )
    if plan := findings.plan:
        data |= {
            "accepted_by": list(context.accepted_by),
            "overridden_by": list(context.overridden_by),
            "labels": sorted(name for name, wanted in plan.labels.items() if wanted),
            "statuses": {name: {"state": s.state, "description": s.description} for name, s in plan.statuses.items()},
            "comments": _comments(plan),
        }
    click.echo(json.dumps(data, indent=2))


def _show_markdown(findings: Findings) -> None:
    parts = list(_comments(findings.plan).values())
    if not parts and (findings.report.judgements or not findings.plan):
        parts = [report_markdown(findings.report, findings.context)]
    if findings.problem:
        parts.insert(0, f"**Correct this:** {code(findings.problem)}")
    if findings.plan:
        parts.append(
            "\n".join(f"- `{name}`: {s.state}, {code(s.description)}" for name, s in findings.plan.statuses.items())
        )
    click.echo("\n\n---\n\n".join(parts))


def _show_text(findings: Findings, fix_options: Sequence[str]) -> None:
    console = Console(soft_wrap=True, highlight=False)

    def say(text: str, style: str = "") -> None:
        console.print(Text(text, style))

    report = findings.report
    own = [j for j in report.judgements if j.reason != "upstream-commit" and not is_routine(j)]
    replayed = sum(map(is_routine, report.judgements))
    against = f", compared with {printable(findings.held_against)}" if findings.held_against else ""
    say(f"{findings.name}: {counted(len(report.judgements), 'commit')}{against}", "bold")
    if report.judgements:
        say(f"{summary(report, findings.context.accepted_by, findings.context.overridden_by)}.", "bold")
    for line, style in rebase_view(report):
        say(printable(line, 2 * LONGEST_LINE), style)
    if replayed:
        say(f"\nneeds-approval  {counted(replayed, 'old commit')} of the branch, replayed unchanged", "yellow")
    synced = len(report.judgements) - len(own) - replayed
    if synced and report.judgements[0].evidence.in_own_project:
        brought = f"{counted(synced, 'commit')} of the default branch itself, not backported"
        say(f"\nneeds-approval  {brought}", "yellow")
    elif synced:
        say(f"\nvalid  {counted(synced, 'commit')} from upstream's own history", "green")
    for judgement in own:
        heading = f"  {judgement.commit.sha[:10]}  {printable(judgement.commit.subject)}"
        console.print(Text.assemble("\n", (judgement.verdict.value, f"bold {_COLOURS[judgement.verdict]}"), heading))
        for line, style in _details(judgement):
            say(_INDENT + printable(line, 2 * LONGEST_LINE), style)
    if any(j.reason in ("no-prefix", "absent", "issue") and not j.suggested_subject for j in own):
        say("\n".join(["", *describe_forms(findings.context.convention)]))
    if command := fix_command(report, fix_options):
        say(f"\nTo correct the messages, run `{command}`", "bold")
    for purpose, body in _comments(findings.plan).items():
        if purpose != "report":
            say(f"\n{body}")
    for name, status in findings.plan.statuses.items() if findings.plan else ():
        say(f"{name}: {status.state}: {status.description}")


def _details(judgement: Judgement) -> list[tuple[str, str]]:
    lines = [(line, "") for line in (explain(judgement, Plain()), *notes(judgement, Plain()))]
    if judgement.suggested_subject:
        lines.append((f"Use this subject: {judgement.suggested_subject}", "bold"))
    if line := suggested_line(judgement):
        lines.append((f"{what_to_do_with_line(judgement)}: {line}", "bold"))
    source, rows, generated = shown_parts(judgement)
    lines += diff_view(f"{LEGEND}:", source)
    lines += modules_view(rows)
    for title, names in must_be_named(judgement.comparison or Comparison(None)).items():
        lines += [(f"{title}, in full:", ""), *((f"  {name}", "") for name in names)] if len(names) > MOST_NAMED else []
    return lines + diff_view(f"{NEED_NOT_BE_READ}:", generated, _MOST_GENERATED_LINES)
