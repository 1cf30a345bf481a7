"""Saving a person's files and commits before they are discarded."""

from collections.abc import Collection

from bot.git.checkout import Checkout
from bot.git.diffs import changed_entries
from bot.git.run import Git
from bot.git.trees import NO_ENTRY, list_entries
from bot.git.workbench import IDENTITY


def snapshot(files: Checkout, paths: Collection[str]) -> list[str]:
    """HEAD's tree with these paths as they are staged, and then as they are on disk."""
    index = files.index()
    with files.scratch_index() as env:
        files.run("read-tree", "HEAD", env=env)
        files.set_entries({path: index[path] for path in paths if 0 in index.get(path, ())}, env)
        staged = files.staged_tree(env)
        # A submodule and a file that a sparse checkout leaves out are what the index says.
        gone = set(files.unstaged()).intersection(paths)
        files.read_from_disk([p for p in paths if files.is_file(p) or p in gone or p not in index], env)
        return [staged, files.staged_tree(env)]


def discard(git: Git, files: Checkout, paths: Collection[str], ours: Collection[str], why: str) -> list[str]:
    """Put these paths back as HEAD has them.

    If one holds anything that none of the trees `ours` has, all go into a stash first. Returns those that do.
    """
    touched = {*set(files.changed()).intersection(paths), *files.hidden_edits(paths), *files.in_the_way(paths)}
    trees = snapshot(files, touched) if touched else []
    persons: set[str] = set()
    for tree in trees:
        differing = [
            {p for p, (_, new) in changed_entries(git, x, tree).items() if new != NO_ENTRY} for x in ("HEAD", *ours)
        ]
        persons |= touched.intersection(*differing)
    if persons:
        index = files.text("commit-tree", trees[0], "-p", "HEAD", "-m", why, env=IDENTITY)
        stash = files.text("commit-tree", trees[1], "-p", "HEAD", "-p", index, "-m", why, env=IDENTITY)
        files.run("stash", "store", "--message", why, stash, env=IDENTITY)
    restore(git, files, {*paths, *touched})
    return sorted(persons)


def restore(git: Git, files: Checkout, paths: Collection[str]) -> None:
    """Put the paths back without saving them. They must hold nothing of a person's."""
    if paths:
        head = dict(list_entries(git, "HEAD"))
        files.put({path: head.get(path, NO_ENTRY) for path in paths})


def save_commit(git: Git, sha: str) -> str:
    """Returns the ref that keeps it."""
    ref = f"refs/backport-bot/saved/{sha[:10]}"
    git.run("update-ref", ref, sha)
    return ref
