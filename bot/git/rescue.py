"""Saving a person's files and commits before they are discarded."""

from collections.abc import Collection
from pathlib import Path

from bot.base.scratch import scratch_folder
from bot.git.checkout import Checkout, terminated
from bot.git.run import Git
from bot.git.trees import NO_ENTRY, changed_entries, list_entries
from bot.git.workbench import IDENTITY


def snapshot(files: Checkout, paths: Collection[str]) -> list[str]:
    """HEAD's tree with these paths as they are staged, and then as they are on disk."""
    staged = (
        f"{' '.join(stages[0])}\t{path}" for path, stages in files.index().items() if path in paths and 0 in stages
    )
    on_disk = (path for path in paths if not files.is_folder(path))
    with scratch_folder() as folder:
        env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        files.run("read-tree", "HEAD", env=env)
        files.run("update-index", "-z", "--index-info", stdin=terminated(staged), env=env)
        index = files.text("write-tree", "--missing-ok", env=env)
        files.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=terminated(on_disk), env=env)
        return [index, files.text("write-tree", "--missing-ok", env=env)]


def discard(git: Git, files: Checkout, paths: Collection[str], ours: Collection[str], why: str) -> list[str]:
    """Put these paths back as HEAD has them.

    If one holds anything that none of the trees `ours` has, all go into a stash first. Returns those that do.
    """
    touched = {*set(files.changed()).intersection(paths), *files.in_the_way(paths)}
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
    # A submodule's entry is in no status.
    restore(git, files, {*paths, *touched})
    return sorted(persons)


def restore(git: Git, files: Checkout, paths: Collection[str]) -> None:
    """For paths that are known to hold nothing of a person's."""
    if paths:
        head = dict(list_entries(git, "HEAD"))
        files.put({path: head.get(path, NO_ENTRY) for path in paths})


def save_commit(git: Git, sha: str) -> str:
    """Returns the ref that keeps it."""
    ref = f"refs/backport-bot/saved/{sha[:10]}"
    git.run("update-ref", ref, sha)
    return ref
