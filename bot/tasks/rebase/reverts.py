"""Pairing the fork's commits with their reverts. A message is only a lead; the content decides."""

import re
from collections.abc import Callable, Container, Sequence

from bot.git.objects import Commit, commits_between, iter_commits, tree_of
from bot.git.patches import FileChange, iter_changed_files
from bot.git.run import Git, MissingObjects
from bot.git.workbench import Workbench
from bot.project.upstream.mentions import REVERTED_COMMIT

_REVERT = re.compile(r"\b(?:revert|reapply)", re.I)
_MOST_MERGES = 5


def find_reverts(
    bench: Workbench, commits: Sequence[Commit], of_rebases: Container[str] = ()
) -> dict[str, tuple[Commit, ...]]:
    """For each revert, the commits that it undoes in full. No commit is in two pairs.

    The reverts `of_rebases` undo no carry: they put the old copies back.
    """
    changes = {
        sha: frozenset(file.path for file in files)
        for (_, sha), files in iter_changed_files(bench.git, [commit.span for commit in commits])
    }
    free = {commit.sha for commit in commits}
    pairs = {}
    # Newest first, so that a revert of a revert leaves the original standing.
    for position, revert in reversed(list(enumerate(commits))):
        if revert.sha not in free or revert.sha in of_rebases or revert.is_merge or not _REVERT.search(revert.message):
            continue
        named = tuple(REVERTED_COMMIT.findall(revert.message))
        # A rebase leaves the id in the message stale, so any commit to the same files is a candidate.
        alike = [c for c in reversed(commits[:position]) if changes[c.sha] == changes[revert.sha] and changes[c.sha]]
        for earlier in sorted(alike, key=lambda commit: (not commit.sha.startswith(named), commit.is_merge)):
            if not _undoes(bench, revert, earlier):
                continue
            undone = commits_between(bench.git, earlier.parent, earlier.sha) if earlier.is_merge else [earlier]
            if free.issuperset(commit.sha for commit in undone):
                pairs[revert.sha] = tuple(commit for commit in undone if not commit.is_merge)
                free -= {revert.sha, *(commit.sha for commit in undone)}
                break
    return pairs


def _undoes(bench: Workbench, revert: Commit, earlier: Commit) -> bool:
    """Whether each commit undoes the other. A revert of only what was left would not restore all of it."""
    try:
        back = bench.pick(bench.change_between(earlier.sha, earlier.parent), revert.parent)
        if not back.clean or back.tree != revert.tree:
            return False
        forth = bench.pick(revert.span, earlier.sha)
        return not forth.clean or forth.tree == tree_of(bench.git, earlier.parent)
    except MissingObjects:
        return False


def find_undone_rebases(git: Git, commits: Sequence[Commit], is_upstreams: Callable[[str], bool]) -> dict[str, Commit]:
    """For each commit that reverts an earlier rebase, the merge that had landed that rebase."""
    found = {}
    for position, revert in enumerate(commits):
        if revert.is_merge or not _REVERT.search(revert.message):
            continue
        named = tuple(REVERTED_COMMIT.findall(revert.message))
        merges = [commit for commit in reversed(commits[:position]) if commit.is_merge]
        likeliest = sorted(merges, key=lambda merge: not merge.sha.startswith(named))[:_MOST_MERGES]
        changes = dict(iter_changed_files(git, [revert.span, *(merge.span for merge in likeliest)]))
        for merge in likeliest:
            if _mostly_restores(changes[revert.span], changes[merge.span]) and any(
                is_upstreams(commit.sha) for commit in iter_commits(git, [merge.sha, f"^{merge.parent}"])
            ):
                found[revert.sha] = merge
                break
    return found


def _mostly_restores(revert: Sequence[FileChange], landed: Sequence[FileChange]) -> bool:
    """Such a revert often spares a few files, and other commits may have landed in between."""
    restored = {(file.path, file.new_blob) for file in revert} & {(file.path, file.old_blob) for file in landed}
    return 2 * len(restored) > max(len(revert), len(landed))
