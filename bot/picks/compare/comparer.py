"""Reading what a comparison needs from git, in batches, and no more than it needs."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePosixPath

from bot.git.objects import Commit, changed_paths, existing, is_ancestor
from bot.git.patches import ABSENT, FileChange, Patch, Span, read_patches
from bot.git.replay import Replay
from bot.git.run import Git, GitError
from bot.git.workbench import Workbench
from bot.picks.compare.align import Alignment, Layout, align
from bot.picks.compare.classify import Comparison, Original, Siblings
from bot.picks.compare.overlap import net_lines
from bot.picks.compare.paths import PathRules
from bot.upstream.model import Landing
from bot.upstream.source import Upstream

log = logging.getLogger(__name__)

# Patches are held in memory for this many pull requests at a time.
_BATCH = 100


@dataclass(frozen=True)
class Case:
    """Commits of the fork, oldest first, and the change of upstream's to hold them against."""

    commits: Sequence[Commit]
    span: Span
    # Given when the span is a whole pull request, whose separate commits may explain a difference.
    landing: Landing | None = None
    # Whether to spend further git processes on proving that an adapted pick is in fact exact.
    thorough: bool = True


class Comparer:
    def __init__(self, fork: Git, upstream: Upstream, rules: PathRules, bench: Workbench) -> None:
        self._fork, self._upstream, self._rules, self._bench = fork, upstream, rules, bench

    def patches(self, commits: Iterable[Commit]) -> dict[str, Patch]:
        found = self._read(self._fork, [commit.span for commit in commits])
        return {sha: patch for (_, sha), patch in found.items()}

    def descends_from(self, commit: Commit, sha: str) -> bool:
        return is_ancestor(self._bench.git, sha, commit.sha)

    def compare(self, cases: Sequence[Case]) -> list[list[Comparison]]:
        """For each case, a comparison for each of its commits."""
        results = []
        for start in range(0, len(cases), _BATCH):
            batch = cases[start : start + _BATCH]
            spans = [commit.span for case in batch for commit in case.commits]
            ours = self._read(self._fork, [*spans, *filter(None, (_joined(case.commits) for case in batch))])
            theirs = self._read(self._upstream.git, [case.span for case in batch])
            for case in batch:
                found = self._compare(case, ours, theirs[case.span])
                if len(batch) > 1 and any(comparison.too_large for comparison in found):
                    [found] = self.compare([case])  # its neighbours may have used up the room
                results.append(found)
        return results

    def _compare(self, case: Case, ours: dict[Span, Patch], theirs: Patch) -> list[Comparison]:
        patches = [ours[commit.span] for commit in case.commits]
        span = _joined(case.commits)
        if span:
            net = ours[span]
        else:
            span = self._squash(case.commits)
            net = self._read(self._bench.git, [span])[span] if span else Patch()
            if not span or not _is_sum_of(net, patches):
                span, net = None, _concatenate(patches)
        alignment = self._align(net, theirs, case)
        found = Siblings(patches, alignment, [], self._rules).classify()
        if not case.thorough or all(c.content == "identical" and not c.guarded for c in found):
            return found
        # Only a likely pick is worth the further git processes, and perhaps a fetch.
        if alignment.pairs or any(comparison.related for comparison in found) or not net.files:
            if span and not any(comparison.content is None for comparison in found):
                self._replay(alignment, span, case.span)
            complete = alignment.all_exact and alignment.all_whole
            originals = self._originals(case.landing) if case.landing and not complete else []
            return Siblings(patches, alignment, originals, self._rules).classify()
        return found

    def _align(self, net: Patch, theirs: Patch, case: Case) -> Alignment:
        alignment = align(net, theirs)
        mine, others = alignment.unpaired
        if not mine or not others:
            return alignment
        fork_commits = (case.commits[0].parent, case.commits[-1].sha)
        gone = _absent(self._fork, fork_commits, [file.path for file in others])
        # Any new file is absent from the fork. It has moved only if a folder that upstream had for it is gone.
        new = {file.path for file in others if file.old_mode == ABSENT}
        folders = {str(folder) for path in new for folder in PurePosixPath(path).parents[:-1]}
        moved = _absent(self._fork, fork_commits, folders) - _absent(self._upstream.git, case.span[:1], folders)
        gone -= {path for path in new if moved.isdisjoint(map(str, PurePosixPath(path).parents))}
        return align(net, theirs, Layout(_absent(self._upstream.git, case.span, [f.path for f in mine]), gone))

    def _replay(self, alignment: Alignment, ours: Span, theirs: Span) -> None:
        """In other context a diff can cut the same change into other hunks. A real cherry-pick settles it."""
        try:
            merged = self._bench.replay(*theirs, onto=ours[0])
            alignment.accept_replay({*merged.conflicts, *changed_paths(self._bench.git, merged.tree, ours[1])})
        except GitError as error:
            if self._bench.git.complete:
                raise
            log.debug("no trial cherry-pick: %s", error)

    def _squash(self, commits: Sequence[Commit]) -> Span | None:
        """The net change of siblings that have other commits between them."""
        replay = Replay(self._bench, commits[0].sha)
        if not replay.apply(commit.span for commit in commits[1:]):
            return None
        start = self._bench.commit(commits[0].parent)
        return start, self._bench.commit(replay.tree, start)

    def _originals(self, landing: Landing) -> list[Original]:
        commits = self._upstream.originals(landing)
        if len(commits) < 2:
            return []
        patches = self._read(self._upstream.git, [commit.span for commit in commits])
        return [Original(commit.subject, patches[commit.span]) for commit in commits]

    def _read(self, git: Git, spans: list[Span]) -> dict[Span, Patch]:
        return read_patches(git, spans, self._rules.is_generated)


def _joined(commits: Sequence[Commit]) -> Span | None:
    if all(later.parent == earlier.sha for earlier, later in pairwise(commits)):
        return commits[0].parent, commits[-1].sha
    return None


def _concatenate(patches: Sequence[Patch]) -> Patch:
    """Every hunk of every patch. Nothing cancels out, so nothing can hide."""
    files: dict[str, FileChange] = {}
    for file in (file for patch in patches for file in patch.files):
        if earlier := files.get(file.path):
            hunks = [*earlier.hunks, *file.hunks]
            file = replace(earlier, new_mode=file.new_mode, new_blob=file.new_blob, hunks=hunks)
        files[file.path] = file
    return Patch(list(files.values()), any(patch.too_large for patch in patches))


def _is_sum_of(net: Patch, patches: Sequence[Patch]) -> bool:
    """A merge applies the same change only once, which would let a repeated one slip past."""
    files = [file for patch in patches for file in patch.files]
    latest: dict[str, tuple[str, str]] = {}
    for file in files:
        follows = latest.pop(file.old_path, (file.old_mode, file.old_blob)) == (file.old_mode, file.old_blob)
        as_lines = file.old_mode == file.new_mode and file.hunks and all(hunk.text for hunk in file.hunks)
        if not follows and not as_lines:
            return False
        latest[file.path] = file.new_mode, file.new_blob
    return net_lines(f for f in net.files if not f.generated) == net_lines(f for f in files if not f.generated)


def _absent(git: Git, commits: Sequence[str], paths: Collection[str]) -> frozenset[str]:
    present = existing(git, (f"{commit}:{path}" for commit in commits for path in paths))
    return frozenset(path for path in paths if not any(f"{commit}:{path}" in present for commit in commits))
