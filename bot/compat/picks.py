"""Functions that knew one convention, and picking by a regular expression's match."""

import re
from collections.abc import Iterable

from bot.base.references import parse_pull_reference
from bot.conventions.prefix import PrefixConvention
from bot.git.sequence import Progress, Sequence
from bot.messages.convention import describe_forms
from bot.workspace.local import Workspace


def forms(prefixes: Iterable[str]) -> list[tuple[str, str]]:
    return PrefixConvention(tuple(prefixes)).forms()


def forms_in_columns(prefixes: Iterable[str]) -> list[str]:
    return describe_forms(PrefixConvention(tuple(prefixes)))


def pick_message(message: str, sha: str, number: int, repository: str | None = None) -> str:
    return PrefixConvention().cite(message, sha, number, repository)


def begin(workspace: Workspace, sequence: Sequence, pulls: list[re.Match[str]], committer: str) -> Progress:
    from bot.cli.picking import start

    return start(
        workspace, sequence, list(filter(None, (parse_pull_reference(p[0]) for p in pulls))), committer
    ).progress
