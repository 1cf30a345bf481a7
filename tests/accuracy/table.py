"""The Markdown table that the manual prints."""

from enum import Enum

from tests.accuracy.model import C, Group
from tests.accuracy.runner import Tally

HEADER = ("| Group | Question | Right |", "|---|---|---|")


def rows(name: str, questions: type[Enum], tally: Tally) -> list[str]:
    """Whether the command ran at all is worth a row only if it sometimes did not."""
    asked = (each for each in questions if tally.total[each])
    asked = (each for each in asked if not each.name.startswith("RAN") or tally.right[each] < tally.total[each])
    return [f"| {name} | {each.value} | {tally.right[each]}/{tally.total[each]} |" for each in asked]


def skipped(group: Group[C], command: str) -> str:
    return f"| {group.name} | Skipped. It needs BackportBench: `{command}` | |"
