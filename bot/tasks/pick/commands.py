"""The commands that a person has a pick run after each change, and running them where there is no work tree."""

from dataclasses import dataclass

from bot.changes import PathRules
from bot.git.objects import read_commits, tree_of
from bot.git.run import Git
from bot.git.scratch_checkout import CommandFailed, tree_after
from bot.git.workbench import Workbench
from bot.git.write import write_commit
from bot.tasks.pick.stale import generated_roots


@dataclass(frozen=True)
class Commands:
    # What this one writes goes into the pick.
    regenerate: str | None = None
    # This one builds or tests it.
    test: str | None = None

    def __bool__(self) -> bool:
        return bool(self.regenerate or self.test)


def run_in_scratch(bench: Workbench, rules: PathRules, commands: Commands, head: str, committer: str | None) -> str:
    """Returns the commit that takes the place of `head`."""
    git = bench.git
    option = "--regenerate"
    try:
        if commands.regenerate:
            tree = tree_after(git, head, commands.regenerate, generated_roots(git, rules, head))
            head = amended(git, head, tree, committer)
        option = "--exec"
        if commands.test:
            tree_after(git, head, commands.test, ())
    except CommandFailed as failure:
        raise CommandFailed(f"the command of {option} {failure}") from None
    return head


def amended(git: Git, head: str, tree: str, committer: str | None) -> str:
    """The commit with this tree. If nothing is left of it then, its parent."""
    commit = read_commits(git, [head])[head]
    if tree == commit.tree:
        return head
    if tree == tree_of(git, commit.parent):
        return commit.parent
    return write_commit(git, tree, commit.parent, commit.exact_message, head, committer)
