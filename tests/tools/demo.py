"""`make demo`: the real server, a fake GitHub on loopback, and a first-time contributor."""

import re

from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel

from bot.threads.markers import without_marker
from tests.rebases import rebased, release
from tests.repos import module
from tests.world import CARRY, eventually, new_world

console = Console(width=100)


def as_github_breaks_lines(comment):
    comment = re.sub(r"<details><summary>(.*)</summary>", r"▸ \1", comment)
    return re.sub(r"(?<=\S)\n(?=[^\n|])", "  \n", comment)


def show(world, pull, action, phrase="automatically validated"):
    world.settle()
    [comment] = pull.said(phrase)
    console.print(f"\n{action}", style="bold", markup=False, highlight=False)
    console.print(Panel(Markdown(as_github_breaks_lines(without_marker(comment)), hyperlinks=True)))
    console.print(f"labels: {', '.join(sorted(pull.labels))}", highlight=False)
    for context, status in sorted(pull.repo.statuses[pull.head].items()):
        console.print(f"{context}: {status['state']} ({status['description']})", highlight=False)


def backport(world, pull):
    for branch in ("release-1", "release-2", "release-3"):
        world.fork.set_branch(branch, world.fork.tip())
    world.fork.land(("UPSTREAM: <carry>: Shut down our way", {"pkg/shutdown.py": "stop()\n"}), branch="release-1")
    pull.merge()
    pull.comment("maintainer", "/cherry-pick release-*")
    eventually(lambda: pull.said("| conflict |"))
    next(copy for copy in world.fork.pulls if copy.base == "release-3").merge()
    eventually(lambda: pull.said("| merged |"))
    show(world, pull, "It merges, a maintainer comments /cherry-pick release-*, and one copy merges", "### Backports")


def follow(world):
    world.upstream_pull(96200, ("Wait for pods at shutdown\n\nFixes #96129", module("waiting")))
    world.configure(features=["follow"], follow={"branches": {"main": {"tags": "v*"}}, "issue": True})
    show_description(world, "The fork turns on `follow`, and the bot opens that rebase itself", "This moves `main`")
    show_description(world, "Its digest lists what each branch should take", "is open to move it there")


def show_description(world, action, phrase):
    [body] = eventually(lambda: [x.opening.body for x in world.fork.issues.values() if phrase in x.opening.body])
    console.print(f"\n{action}", style="bold", markup=False, highlight=False)
    console.print(Panel(Markdown(as_github_breaks_lines(without_marker(body)), hyperlinks=True)))


def first_pull(world):
    """The README's example: one pick with a mistyped number, and one with a changed line."""
    retry = "def wait(delay):\n    time.sleep(delay)\n    return min(delay * 2, 60)\n"
    world.upstream_pull(4182, ("Back off between retries", {"retry.py": retry}))
    world.upstream_pull(4301, ("Tidy the logs", module("logs")))
    world.upstream_pull(4310, ("Limit uploads", module("uploads")))
    return world.open(
        ("UPSTREAM: 4182: Back off between retries", {"retry.py": retry.replace("60", "300")}),
        ("UPSTREAM: 4301: Limit uploads", module("uploads")),
    )


def play(world):
    files = module("shutdown")
    origin = world.upstream_pull(96129, ("Add graceful node shutdown", files)).head
    world.serve()
    show(world, first_pull(world), "A contributor opens a pull request with two picks")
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
        show(world, pull, f"On another pull request, the contributor pushes: {subject}")

    owners = ("UPSTREAM: <carry>: Name the approvers", {"OWNERS": "approvers: [maintainer]\n"})
    world.fork.land(owners)
    world.configure(features=["approve"])
    eventually(lambda: pull.said("[APPROVALNOTIFIER]"))
    pull.push(world.branch((subject, files), CARRY))
    show(world, pull, f"The fork turns on `approve`, and the contributor adds: {CARRY[0]}")
    show(world, pull, "The approval notice:", "[APPROVALNOTIFIER]")
    pull.comment("maintainer", "/approve\n/lgtm")
    show(world, pull, "A top-level approver comments /approve and /lgtm")

    world.configure(features=["approve", "cherry-pick"])
    backport(world, pull)
    world.fork.land(("UPSTREAM: <carry>: Build on our own image", {"Dockerfile": "FROM acme/builder:1.22\n"}))
    rebase = world.fork.open_pull(rebased(world, release(world), owners, CARRY))
    show(world, rebase, "Later, someone rebases the fork onto v2.0.0, and forgets a carry")
    rebase.set_state("maintainer", "closed")
    follow(world)


if __name__ == "__main__":
    with new_world() as world:
        play(world)
