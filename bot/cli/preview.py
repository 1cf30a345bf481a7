import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bot.cli import options

if TYPE_CHECKING:
    from bot.preview.past_merges import PastMerge
    from bot.preview.suggested_policy import SuggestedPolicy

_OUTCOMES = {
    "valid": ("would have passed", "green"),
    "needs-approval": ("would have needed a top-level approver", "yellow"),
    "invalid": ("would have been blocked", "red"),
    "error": ("could not be checked", "magenta"),
}
_MOST_REASONS = 3


@click.command()
@click.argument("branch", default="HEAD")
@click.option("--last", type=click.IntRange(1, 10_000), default=25, show_default=True, help="How many merges.")
@options.upstream_options
@options.convention_option
@options.prefix_option
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
def preview(
    branch: str,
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
    from bot.preview.past_merges import past_merges
    from bot.preview.suggested_policy import suggest_policy

    chosen = options.choices(config, upstream, upstream_dir, prefixes=prefixes, convention=convention)
    with options.project(chosen) as project:
        tip = project.clone.commit(branch)
        project.settle(tip)
        project.repairing(lambda: project.upstream().open())
        merges, described = [], []
        for merge in past_merges(project, tip, last):
            merges.append(merge)
            described.append(_described(merge))
            if form == "text":
                _show_merge(described[-1])
    suggested = suggest_policy(merges, project.policy)
    if form == "json":
        click.echo(json.dumps({"version": 1, "merges": described, "would_fit": vars(suggested)}, indent=2))
    else:
        _show_totals([merge["verdict"] for merge in described], suggested)
    raise SystemExit(2 if any(merge["verdict"] == "error" for merge in described) else 0)


def _described(merge: "PastMerge") -> dict[str, Any]:
    from bot.messages.text import Plain
    from bot.messages.verdicts import explain

    worst = merge.report.having(merge.verdict) if merge.report and merge.verdict != "valid" else []
    return {
        "sha": merge.commit.sha,
        "number": merge.number,
        "title": merge.title,
        "opener": merge.opener,
        "verdict": merge.verdict.value,
        "problem": merge.problem,
        "commits": [
            {"sha": j.commit.sha, "subject": j.commit.subject, "reason": j.reason, "message": explain(j, Plain())}
            for j in worst
        ],
    }


def _show_merge(merge: dict[str, Any]) -> None:
    from bot.messages.text import counted, printable

    verdict = click.style(f"{merge['verdict']:<14}", fg=_OUTCOMES[merge["verdict"]][1], bold=True)
    name = f"#{merge['number']}" if merge["number"] else merge["sha"][:10]
    opener = f" ({merge['opener']})" if merge["opener"] else ""
    click.echo(f"{verdict}  {name}  {printable(merge['title'], 100)}{opener}")
    if merge["problem"]:
        click.echo(f"    {printable(merge['problem'], 1000)}")
    commits = merge["commits"] if merge["verdict"] != "needs-approval" else []
    for commit in commits[:_MOST_REASONS]:
        click.echo(f"    {commit['sha'][:10]}  {printable(commit['subject'], 100)}\n      {commit['message']}")
    if more := commits[_MOST_REASONS:]:
        click.echo(f"    and {counted(len(more), 'more commit')}")


def _show_totals(verdicts: list[str], suggested: "SuggestedPolicy") -> None:
    from bot.messages.text import counted

    click.secho(f"\nOf {counted(len(verdicts), 'merge')}:", bold=True)
    for verdict, (words, _) in _OUTCOMES.items():
        if verdict in verdicts:
            click.echo(f"{verdicts.count(verdict):>4} {words}")
    if suggested.prefixes or suggested.automation:
        click.echo(
            f"\nWith these added to the policy, {suggested.unblocked} of the blocked would need approval instead:\n"
        )
        for key, values in (("prefixes", suggested.prefixes), ("automation", suggested.automation)):
            if values:
                click.echo(f"  {key}: {json.dumps(values)}")
    if suggested.uncited:
        click.echo(
            f"\nWith `citations: optional`, {suggested.uncited} of the blocked would be judged by content instead."
        )
    if suggested.automation:
        click.echo("\nThe accounts are guessed from git's history. Check who opened those pull requests.")
    if verdicts.count("invalid") > suggested.unblocked:
        click.echo("\nWhat stays blocked must be corrected, or accepted with `/override backport-bot/commits`.")
