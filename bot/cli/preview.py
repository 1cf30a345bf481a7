import json
from pathlib import Path
from typing import Any

import click

from bot.base.progress import progress
from bot.cli import options
from bot.messages.preview import advice, totals
from bot.messages.text import Plain, counted, printable
from bot.messages.verdicts import explain
from bot.tasks.preview.past_merges import PastMerge, branch_to_preview, past_merges
from bot.tasks.preview.suggested_policy import suggest_policy

_COLOURS = {"valid": "green", "needs-approval": "yellow", "invalid": "red", "error": "magenta"}
_MOST_REASONS = 3


@click.command()
@click.argument("branch", required=False)
@click.option("--last", type=click.IntRange(1, 10_000), default=25, show_default=True, help="How many merges.")
@options.upstream_options
@options.convention_option
@options.prefix_option
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
def preview(
    branch: str | None,
    last: int,
    upstream: str | None,
    upstream_dir: Path | None,
    config: Path | None,
    prefixes: tuple[str, ...],
    form: str,
    convention: str | None = None,
) -> None:
    """Show what the bot would have made of a branch's last merges.

    Changes nothing. Exits 2 if a merge could not be checked, and otherwise 0.
    """
    chosen = options.choices(config, upstream, upstream_dir, prefixes=prefixes, convention=convention)
    with options.project(chosen) as project:
        looked_at = branch_to_preview(project, branch)
        merges = []
        with progress("Judging the merges", last, after_seconds=1) as advance:
            for merge in past_merges(project, looked_at, last):
                merges.append(merge)
                advance(1)
    suggested = suggest_policy(merges, project.policy)
    described = list(map(_described, merges))
    if form == "json":
        data = {"version": 1, "branch": looked_at.name, "merges": described, "would_fit": vars(suggested)}
        click.echo(json.dumps(data, indent=2))
    else:
        click.secho(printable(looked_at.name), bold=True)
        click.echo("\n".join([*totals(merges), *advice(merges, suggested), ""]))
        for each in described:
            _show_merge(each)
    raise SystemExit(2 if any(merge["verdict"] == "error" for merge in described) else 0)


def _described(merge: PastMerge) -> dict[str, Any]:
    worst = merge.report.having(merge.verdict) if merge.report and merge.verdict != "valid" else []
    return {
        "sha": merge.commit.sha,
        "number": merge.number,
        "title": merge.title,
        "opener": merge.opener,
        "verdict": merge.verdict.value,
        "problem": merge.problem,
        "commits": [
            {
                "sha": j.commit.sha,
                "subject": j.commit.subject,
                "reason": j.reason,
                "message": explain(j, Plain()),
                "suggested_subject": j.suggested_subject,
            }
            for j in worst
        ],
    }


def _show_merge(merge: dict[str, Any]) -> None:
    verdict = click.style(f"{merge['verdict']:<14}", fg=_COLOURS[merge["verdict"]], bold=True)
    name = f"#{merge['number']}" if merge["number"] else merge["sha"][:10]
    opener = f" ({merge['opener']})" if merge["opener"] else ""
    click.echo(f"{verdict}  {name}  {printable(merge['title'], 100)}{opener}")
    if merge["problem"]:
        click.echo(f"    {printable(merge['problem'], 1000)}")
    commits = merge["commits"] if merge["verdict"] != "needs-approval" else []
    for commit in commits[:_MOST_REASONS]:
        click.echo(f"    {commit['sha'][:10]}  {printable(commit['subject'], 100)}\n      {commit['message']}")
        if commit["suggested_subject"]:
            click.echo(f"      Its subject should be: {printable(commit['suggested_subject'], 200)}")
    if more := commits[_MOST_REASONS:]:
        click.echo(f"    and {counted(len(more), 'more commit')}")
