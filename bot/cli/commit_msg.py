from pathlib import Path

import click

from bot.cli.options import prefix_option


@click.command("commit-msg")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@prefix_option
def commit_msg(file: Path, prefixes: tuple[str, ...]) -> None:
    """Check a message's subject offline, as a git hook."""
    from bot.config.policy import Policy
    from bot.conventions import convention_of
    from bot.git.message import kept_subject
    from bot.messages.convention import describe_forms
    from bot.messages.text import printable

    subject = kept_subject(file)
    convention = convention_of(Policy(prefixes=tuple(filter(str.strip, prefixes))))
    reading = convention.read(subject)
    # git rejects an empty message itself, merges are judged by content, and a rebase folds fixups away.
    passing = (file.parent / "MERGE_HEAD").exists() or subject.startswith(("fixup! ", "squash! ", "amend! "))
    if reading.well_formed or not subject or passing:
        return
    click.echo(f"This subject does not specify an upstream backport: {printable(subject)}", err=True)
    if reading.repaired:
        click.echo(f"Use this subject: {printable(reading.repaired, 1000)}", err=True)
    else:
        click.echo("\n".join(describe_forms(convention)), err=True)
    click.echo(f"Your message is kept. To edit it: git commit --edit --file {file}", err=True)
    raise SystemExit(1)
