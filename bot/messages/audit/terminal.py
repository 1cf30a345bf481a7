"""An audit as a table for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bot.messages.audit.rows import rows
from bot.messages.audit.wording import age, remarks, totals
from bot.messages.text import listed, printable
from bot.tasks.rebase.model import Action, Audit

_COLOURS = {Action.KEEP: "green", Action.DROP: "cyan", Action.REVIEW: "yellow"}
# In a pipe nothing is wrapped, so that grep finds whole subjects.
_UNWRAPPED = 4000


def show(audit: Audit) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console = Console(highlight=False, width=_UNWRAPPED)
    table = Table(box=box.SIMPLE_HEAD if console.is_terminal else None, pad_edge=False, show_edge=False)
    for heading in ("Action", "Commit", "Age"):
        table.add_column(heading, no_wrap=True)
    table.add_column("Subject and reason", overflow="fold")
    for row in rows(audit):
        details = Text.assemble(printable(row.subject), "\n", (row.reason, "dim"))
        if row.conflicts:
            details.append(f"\nConflicts: {listed(map(printable, row.conflicts))}", "red")
        table.add_row(Text(row.action, f"bold {_COLOURS[row.action]}"), row.sha[:10], age(row.age_days), details)
    with console.capture() as captured:
        console.print(Text(printable(f"{audit.branch} onto {audit.onto}"), "bold"))
        console.print(Text(totals(audit), "bold"), *map(Text, remarks(audit)), sep="\n")
        if audit.items:
            console.print("", table, sep="\n")
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
