"""The command `init`, and what it says and writes."""

import json
from dataclasses import replace
from pathlib import Path

import click

from bot.base.errors import BadArgument, BotError, Paused
from bot.cli import options
from bot.git.checkout import Checkout
from bot.git.objects import read_file
from bot.messages.preview import totals
from bot.messages.text import counted, printable
from bot.project.branches import Branch, BranchNames
from bot.project.config.discovery import CONFIG_IN_REPOSITORY, Choices
from bot.project.config.policy import Policy
from bot.project.project import Project
from bot.tasks.preview.following import following_habit
from bot.tasks.preview.habits import HabitReader, Habits
from bot.tasks.preview.past_merges import PastMerge, branch_to_preview, judged_again, past_merges
from bot.tasks.preview.suggested_policy import SuggestedPolicy, suggest_policy
from bot.tasks.preview.tags import subject_tags

_MERGES = 25


@click.command()
@click.option("--upstream", metavar="OWNER/NAME", callback=options.repository, help="The upstream repository.")
@click.option(
    "--upstream-dir", type=click.Path(path_type=Path), help="A clone of upstream, to work without the network."
)
@options.convention_option
@click.option("--yes", "-y", is_flag=True, help="Write the file without asking.")
@click.option("--force", is_flag=True, help="Replace a policy that is there already.")
def init(upstream: str | None, upstream_dir: Path | None, convention: str | None, yes: bool, force: bool) -> None:
    """Write a policy that fits this clone's history.

    Says what it saw, and what the policy would have made of recent merges. Writes only .github/backport-bot.yaml.
    """
    write_policy(options.choices(None, upstream, upstream_dir, convention=convention), yes=yes, force=force)


def write_policy(choices: Choices, *, yes: bool, force: bool) -> None:
    path = Checkout(Path.cwd()).top / CONFIG_IN_REPOSITORY
    # A policy that is there has no say in what fits.
    with options.project(replace(choices, policy=Policy())) as project:
        habits = HabitReader(project).read()
        is_there = path.is_symlink() or path.exists() or read_file(project.clone.git, "HEAD", CONFIG_IN_REPOSITORY)
    if is_there and not force:
        raise BadArgument(f"{CONFIG_IN_REPOSITORY} exists, and was not changed; --force replaces it", add=("--force",))
    try:
        outcome = _try_on_past_merges(choices, habits)
    except (BotError, Paused) as error:
        outcome = [f"Recent merges could not be judged, so no robots or prefixes were looked for: {error}"]
    text = _as_yaml(habits)
    click.echo(text)
    for line in outcome:
        click.echo(printable(line, 1000))
    try:
        is_agreed = yes or click.confirm(f"\nWrite this to {CONFIG_IN_REPOSITORY}?", err=True)
    except click.Abort:
        raise BadArgument(
            "no answer, so nothing was written; --yes goes ahead without asking", add=("--yes",)
        ) from None
    if not is_agreed:
        click.echo("Nothing was written.")
        raise SystemExit(1)
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(text, encoding="utf-8")
    click.echo(f"\nWrote {CONFIG_IN_REPOSITORY}. Commands in this clone use it now; commit it to the default branch.")


def _try_on_past_merges(choices: Choices, habits: Habits) -> list[str]:
    """Adds to the habits what only the verdicts show."""

    def with_habits() -> Choices:
        return replace(choices, policy=Policy.model_validate(habits.keys))

    with options.project(with_habits()) as project:
        branch = branch_to_preview(project, habits.default_branch)
        merges = list(past_merges(project, branch, _MERGES))
        _note_suggestions(habits, suggest_policy(merges, project.policy), merges)
        if not project.is_own_upstream:
            _note_tags(habits, project, branch)
            _propose_following(habits, project, branch)
    with options.project(with_habits()) as project:
        merges = judged_again(project, branch, merges)
    return [f"With this policy, on {branch.name}:", *totals(merges)]


def _propose_following(habits: Habits, project: Project, branch: Branch) -> None:
    """It is only proposed, since the bot would push to the fork."""
    name = BranchNames(project).short(branch.name)
    if habit := following_habit(project, Branch(name, branch.sha)):
        advice = "For a pull request whenever upstream moves on, remove the `#` below, and add `follow` to `features`."
        habits.propose("follow", f"{habit.seen} {advice}", json.dumps({"branches": {name: habit.settings}}))


def _note_tags(habits: Habits, project: Project, branch: Branch) -> None:
    if project.policy.convention == "trailer":
        tags = subject_tags(project, branch.sha)
        habits.note("prefixes", f"The fork's own commits start with {', '.join(tags.own)}.", tags.own)
        habits.note("pick_prefix", f"Its picks of upstream's commits start with {tags.pick}.", tags.pick)


def _note_suggestions(habits: Habits, found: SuggestedPolicy, merges: list[PastMerge]) -> None:
    among = f"Of {counted(len(merges), 'recent merge')}"
    habits.note("automation", f"{among}, some came from {', '.join(found.automation)}.", found.automation)
    if habits.keys.get("convention") == "trailer":
        seen = f"{among}, {found.uncited} would be blocked for a backport that cites nothing."
        habits.note("citations", seen, "optional" if found.uncited > 1 else None)
        return
    habits.note("prefixes", f"{among}, several use {', '.join(found.prefixes)}.", found.prefixes)
    seen = f"{among}, {found.unprefixed} others have commits of the fork's own without any prefix."
    habits.note("unprefixed", seen, "approve" if found.unprefixed > 1 else None)


def _as_yaml(habits: Habits) -> str:
    """JSON is YAML, and keeps any name text."""
    lines = ["# The policy of backport-bot, from what the history shows. Every other key keeps its default."]
    for key, seen in habits.seen.items():
        value = (
            f"# {key}: {habits.proposed[key]}" if key in habits.proposed else f"{key}: {json.dumps(habits.keys[key])}"
        )
        lines += ["", f"# {printable(seen, 1000)}", value]
    return "\n".join([*lines, ""])
