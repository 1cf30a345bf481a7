from pathlib import Path

import click

from bot.base.errors import BadArgument
from bot.base.references import PullReference, parse_pull_reference
from bot.cli import options
from bot.cli.findings import Findings, exit_status, show
from bot.messages.report import ReportContext
from bot.messages.text import Markdown
from bot.project.config.discovery import Choices
from bot.project.config.policy import go_proxy_url
from bot.tasks.rebase.review import check_range


def _go_proxy(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    if value is None:
        return None
    try:
        return go_proxy_url(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@click.argument("target", required=False, metavar="[RANGE | OWNER/NAME#N | URL]")
@options.upstream_options
@options.convention_option
@options.prefix_option
@options.advisories_option
@click.option("--start", "-start", metavar="REV", help="Check the commits after this one.")
@click.option("--end", "-end", metavar="REV", help="Check up to this commit.  [default: HEAD]")
@click.option(
    "--content",
    type=click.Choice(["strict", "related", "off"], case_sensitive=False),
    help="Override the content policy.",
)
@click.option("--go-proxy", metavar="URL", callback=_go_proxy, help="Compare vendored Go modules with this proxy's.")
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text", show_default=True)
@click.option("--strict", is_flag=True, help="Also fail on commits that need approval.")
def check(
    target: str | None,
    upstream: str | None,
    upstream_dir: Path | None,
    config: Path | None,
    prefixes: tuple[str, ...],
    start: str | None,
    end: str | None,
    content: str | None,
    form: str,
    strict: bool,
    go_proxy: str | None = None,
    convention: str | None = None,
    source: str | None = None,
) -> None:
    """Judge local commits, or a pull request as a dry run.

    Without a range, checks what this branch adds to its base branch. Exits 0 if there is nothing to
    correct, 1 if there is, and 2 if it could not find out.
    """
    if target and (start is not None or end is not None):
        raise click.UsageError("give a range or --start and --end, not both")
    if "" in (target, start, end):
        raise click.UsageError("a revision is empty; is a variable unset?")
    chosen = options.choices(config, upstream, upstream_dir, content, prefixes, go_proxy, convention, source)
    pull = parse_pull_reference(target or "")
    repeated = [*options.to_repeat(), *(word for prefix in prefixes for word in ("--prefix", prefix))]
    if pull and pull.repository:
        findings = _check_pull(pull.repository, pull, chosen)
    else:
        findings = _check_range(*(options.split_range(target) if target else (start, end or "HEAD")), chosen)
        repeated = [findings.name, *repeated] if target or start or end else repeated
    show(findings, form, repeated)
    raise SystemExit(exit_status(findings, strict))


def _check_range(start: str | None, end: str, chosen: Choices) -> Findings:
    with options.project(chosen) as project:
        commits = project.range(start, end)
        report = check_range(project, commits)
        policy = project.policy
        markup = Markdown(project.settings.server_url)
        context = ReportContext(markup, project.fork, prefixes=policy.prefixes, convention_name=policy.convention)
        problem = project.merge_base_problem(commits.head)
        return Findings(commits.name, report, context, problem, held_against=project.trusted_branch)


def _check_pull(repository: str, pull: PullReference, chosen: Choices) -> Findings:
    from bot.cli.dry_run import dry_run, settings_for

    if chosen.upstream_dir:
        raise BadArgument("a pull request is read from GitHub, so --upstream-dir cannot be used; check a range instead")
    settings = settings_for(options.start(), pull.server)
    return dry_run(settings, repository, pull.number, chosen)
