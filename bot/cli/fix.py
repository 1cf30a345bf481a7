import shlex
from functools import partial
from pathlib import Path
from typing import Literal

import click

from bot.base.errors import BadArgument, BotError
from bot.cli import options
from bot.git.objects import commits_between
from bot.git.rewrite import move_ref, require_no_operation_under_way, reword
from bot.messages.text import Plain, counted, printable
from bot.messages.verdicts import doubt_about_number, explain
from bot.project.conventions import convention_of
from bot.tasks.rebase.review import check_range
from bot.tasks.validate.model import Verdict


@click.command()
@click.argument("target", required=False, metavar="[RANGE]")
@options.upstream_options
@options.convention_option
@options.prefix_option
@click.option(
    "--as", "kind", type=click.Choice(["carry", "drop"]), help="The prefix for commits with no better suggestion."
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def fix(
    target: str | None,
    upstream: str | None,
    upstream_dir: Path | None,
    config: Path | None,
    prefixes: tuple[str, ...],
    yes: bool,
    kind: Literal["carry", "drop"] | None = None,
    convention: str | None = None,
) -> None:
    """Rewrite local subjects or citations to the suggested ones.

    Only messages change. Exits 1 if something is left to correct by hand.
    """
    chosen = options.choices(config, upstream, upstream_dir, prefixes=prefixes, convention=convention)
    with options.project(chosen) as project:
        clone = project.clone
        require_no_operation_under_way(clone.git)
        commits = project.range(*options.split_range(target))
        head = clone.commit("HEAD")
        if commits_between(clone.git, head, commits.head):
            raise BotError(f"{commits.name} is not part of the current branch; check that branch out first")
        form = convention_of(project.policy)
        if kind and form.cites_commits:
            raise click.UsageError("--as has no use here: a commit that cites nothing counts as the branch's own")
        report = check_range(project, commits)
    if report.problem:
        raise BotError(f"nothing was changed: {report.problem}")

    noun = "message" if form.cites_commits else "subject"
    subjects = {}
    edits = {}
    for judgement in report.judgements:
        if judgement.suggested_subject:
            subjects[judgement.commit.sha] = judgement.suggested_subject
        elif right := judgement.suggested_commit:
            edits[judgement.commit.sha] = partial(form.recited, sha=right, wrong=judgement.cited_commit)
        elif kind and judgement.reason == "no-prefix":
            subjects[judgement.commit.sha] = form.own(judgement.commit.subject.strip(), kind)
    changed = [*subjects, *edits]
    if changed and not target and (published := clone.published_in(changed[0])):
        raise BadArgument(
            f"nothing was changed: {changed[0][:10]} is already in {published[0]}; "
            f"give the range that is yours, such as {published[0]}..HEAD",
            add=(f"{published[0]}..HEAD",),
        )
    for judgement in report.judgements:
        commit = judgement.commit
        if new := subjects.get(commit.sha):
            _show_change(commit.sha[:10], [commit.subject], [new])
        elif edit := edits.get(commit.sha):
            before = commit.message.splitlines()
            after = edit(commit.message).splitlines()
            gone, added = ([x for x in a if x.strip() and x not in b] for a, b in ((before, after), (after, before)))
            _show_change(f"{commit.sha[:10]}  {printable(commit.subject)}", gone, added)
    if changed:
        if not yes and not _agrees(f"Rewrite {counted(len(changed), noun)}?"):
            click.echo("Nothing was changed.")
            raise SystemExit(1)
        new_head, unsigned = reword(clone.git, commits_between(clone.git, commits.base, head), subjects, edits)
        move_ref(clone.git, "HEAD", head, new_head)
        click.echo(f"Rewrote {counted(len(changed), noun)}.")
        if unsigned:
            resign = f"git rebase --force-rebase --rebase-merges --keep-base --gpg-sign {commits.base[:10]}"
            click.echo(f"{counted(unsigned, 'signature')} no longer held. To sign again: {resign}")
        click.echo(f"To undo: git reset --soft {head[:12]}")
        remote = clone.push_remote
        branch = shlex.quote(clone.branch) if clone.branch else "HEAD:YOUR-BRANCH"
        click.echo(f"To push: git push --force-with-lease {shlex.quote(remote)} {branch}")
    else:
        click.echo(f"No {noun} to rewrite in {commits.name}.")

    left = False
    for judgement in report.having(Verdict.INVALID):
        reworded = judgement.commit.sha in changed
        why = doubt_about_number(judgement, Plain()) if reworded else explain(judgement, Plain())
        if not reworded and judgement.reason == "no-prefix":
            why = f"{why} If it is the fork's own change, run this again with `--as carry` or `--as drop`."
        if why := why or ("Its author is root@." if judgement.commit.has_root_author else None):
            click.echo(f"Left for you: {printable(judgement.commit.subject)}\n  {why} `backport-bot check` says more.")
            left = True
    raise SystemExit(int(left))


def _show_change(heading: str, gone: list[str], added: list[str]) -> None:
    click.echo(heading)
    for sign, lines, colour in (("-", gone, "red"), ("+", added, "green")):
        for line in lines:
            click.secho(f"  {sign} {printable(line, 1000)}", fg=colour)


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        raise BadArgument(
            "no answer, so nothing was changed; --yes goes ahead without asking", add=("--yes",)
        ) from None
