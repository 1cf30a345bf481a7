"""The Markdown table that the manual prints."""

from tests.accuracy.model import C, Group
from tests.accuracy.runner import Tally

HEADER = ("| Group | Question | Right |", "|---|---|---|")


def rows(group: Group[C], tally: Tally) -> list[str]:
    """Whether the command ran at all is worth a row only if it sometimes did not."""
    asked = (each for each in group.questions if tally.total[each])
    asked = (each for each in asked if not each.name.startswith("RAN") or tally.right[each] < tally.total[each])
    return [f"| {group.name} | {each.value} | {tally.right[each]}/{tally.total[each]} |" for each in asked]


def skipped(group: Group[C], command: str) -> str:
    return f"| {group.name} | Skipped. It needs BackportBench: `{command}` | |"
