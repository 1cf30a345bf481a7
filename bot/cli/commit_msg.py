from pathlib import Path

import click

from bot.base.errors import BotError
from bot.base.names import SHORTEST_ID
from bot.cli import options
from bot.git.message import kept_text
from bot.messages.convention import describe_forms
from bot.messages.text import printable
from bot.project.config.policy import Policy
from bot.project.conventions import convention_of


@click.command("commit-msg")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.convention_option
@options.prefix_option
def commit_msg(file: Path, prefixes: tuple[str, ...], convention: str | None = None) -> None:
    """Check a message's form offline, as a git hook."""
    message = kept_text(file)
    # git rejects an empty message itself, merges are judged by content, and a rebase folds fixups away.
    if not message or (file.parent / "MERGE_HEAD").exists() or message.startswith(("fixup! ", "squash! ", "amend! ")):
        return
    objections = {name: _objections(message, name, prefixes) for name in ("prefix", "trailer")}
    # Most messages suit both, and need not wait for the policy to be found.
    if any(objections.values()) and (lines := objections[convention or _convention_here()]):
        click.echo("\n".join(lines), err=True)
        click.echo(f"Your message is kept. To edit it: git commit --edit --file {file}", err=True)
        raise SystemExit(1)


def _objections(message: str, name: str, prefixes: tuple[str, ...]) -> list[str]:
    convention = convention_of(Policy.model_validate({"convention": name, "prefixes": [*filter(str.strip, prefixes)]}))
    reading = convention.read(message)
    if reading.commits and all(len(cited) < SHORTEST_ID for cited in reading.commits):
        return [f"The id {reading.commits[0]} is too short to name one commit. Write it in full."]
    if reading.well_formed:
        return []
    subject = message.partition("\n")[0]
    remedy = [f"Use this subject: {printable(reading.repaired, 1000)}"] if reading.repaired else []
    return [
        f"This subject does not specify an upstream backport: {printable(subject)}",
        *(remedy or describe_forms(convention)),
    ]


def _convention_here() -> str:
    try:
        with options.project(options.choices(None, None, None)) as project:
            return project.policy_at(project.clone.commit("HEAD")).convention
    except BotError:  # no clone, a shallow one, or one without a commit
        return "prefix"
