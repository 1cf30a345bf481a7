"""`make demo`: the real server, a fake GitHub on loopback, and a first-time contributor."""

import tempfile
from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel

from bot.plan import without_marker
from tests.fake import FakeGitHub
from tests.repos import module
from tests.world import World

console = Console(width=100)


def show(world, pull, action, phrase="automatically validated"):
    world.settle()
    [comment] = pull.said(phrase)
    console.print(f"\n{action}", style="bold", markup=False, highlight=False)
    console.print(Panel(Markdown(without_marker(comment).replace("\n  ", "  \n  "), hyperlinks=True)))
    console.print(f"labels: {', '.join(sorted(pull.labels))}", highlight=False)
    for context, status in sorted(pull.repo.statuses[pull.head].items()):
        console.print(f"{context}: {status['state']} ({status['description']})", highlight=False)


def play(world):
    files = module("shutdown")
    origin = world.upstream_pull(96129, ("Add graceful node shutdown", files)).head
    world.serve()
    pull = None
    for subject in (
        "Stop probing pods during shutdown",
        f"UPSTREAM: {origin[:11]} Stop probing pods during shutdown",
        "UPSTREAM: #96129 Add graceful node shutdown",
        "UPSTREAM: #96129: Add graceful node shutdown",
        "UPSTREAM: 96129: Add graceful node shutdown",
    ):
        if pull:
            pull.push(world.branch((subject, files)))
        else:
            pull = world.open((subject, files))
        show(world, pull, f"The contributor pushes: {subject}")
    return pull


def main():
    with tempfile.TemporaryDirectory() as folder, FakeGitHub(Path(folder, "github")) as hub:
        world = World(hub, Path(folder))
        try:
            play(world)
        finally:
            world.close()


if __name__ == "__main__":
    main()
