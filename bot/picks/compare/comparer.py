"""Reading what a comparison needs from git, in batches, and no more than it needs."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePosixPath

from bot.git.objects import Commit, existing, first_wider_than, is_ancestor, iter_commits, tree_of
from bot.git.patches import ABSENT, Patch, Span, read_patches
from bot.git.replay import Replay, is_contained
from bot.git.run import EMPTY_TREE, Git, GitError
from bot.git.workbench import Workbench
from bot.picks.compare.align import Alignment, Layout, align
from bot.picks.compare.classify import Classifier, Study
from bot.picks.compare.kinship import LEAST_SHARE, Kinship
from bot.picks.compare.manifests import manifest_paths
from bot.picks.compare.model import Comparison, Original
from bot.picks.compare.originals import have_landed, originals_taken, stand_to_the_end
from bot.picks.compare.overlap import LinePool, all_loose_lines, net_lines
from bot.picks.compare.paths import PathRules
from bot.picks.compare.reading import StudyReader
from bot.upstream.model import Landing
from bot.upstream.source import Upstream

# Patches are held in memory for this many pull requests at a time.
_BATCH = 100
_MOST_TITLES = 30


@dataclass(frozen=True)
class Case:
    """Commits of the fork, oldest first, and the change of upstream's to hold them against."""

    commits: Sequence[Commit]
    span: Span
    # Given when the span is a whole pull request, whose separate commits may explain a difference.
    landing: Landing | None = None
    # False for a mere lead, which gets no trial cherry-pick.
    thorough: bool = True


class Comparer:
    def __init__(
        self, fork: Git, upstream: Upstream, rules: PathRules, bench: Workbench, source: Git | None = None
    ) -> None:
        """`source` has the changes that commits are held against, where those may not be upstream's."""
        self._fork, self._upstream, self._rules, self._bench = fork, upstream, rules, bench
        self._source = source or upstream.git

    def patches(self, commits: Iterable[Commit]) -> dict[str, Patch]:
        found = self._read(self._fork, [commit.span for commit in commits])
        return {sha: patch for (_, sha), patch in found.items()}

    def is_wider_than(self, commit: Commit, most_files: int) -> bool:
        return bool(first_wider_than(self._fork, [commit.sha], most_files))

    def descends_from(self, commit: Commit, sha: str) -> bool:
        return is_ancestor(self._bench.git, sha, commit.sha)

    def share(self, commit: Commit, span: Span) -> float:
        """How much of the commit is that change's, as `compare` counts it. It spares the study of a false lead."""
        ours, theirs = self._read(self._fork, [commit.span])[commit.span], self._read(self._source, [span])[span]
        return Kinship(align(ours, theirs)).share(ours, at_home=True)

    def compare(self, cases: Sequence[Case]) -> list[list[Comparison]]:
        """For each case, a comparison for each of its commits."""
        results = []
        for start in range(0, len(cases), _BATCH):
            batch = cases[start : start + _BATCH]
            spans = [commit.span for case in batch for commit in case.commits]
            ours = self._read(self._fork, [*spans, *filter(None, (_joined(case.commits) for case in batch))])
            theirs = self._read(self._source, [case.span for case in batch])
            for case in batch:
                found = self._compare(case, ours, theirs[case.span])
                if len(batch) > 1 and any(comparison.too_large for comparison in found):
                    [found] = self.compare([case])  # its neighbours may have used up the room
                results.append(found)
        return results

    def _compare(self, case: Case, ours: dict[Span, Patch], theirs: Patch) -> list[Comparison]:
        patches = [ours[commit.span] for commit in case.commits]
        fork, span = self._fork, _joined(case.commits)
        if span:
            net = ours[span]
        else:
            fork, span = self._bench.git, self._squash(case.commits)
            net = self._read(fork, [span])[span] if span else Patch()
            if not span or not _is_sum_of(net, patches):
                # Each on its own parent: nothing cancels out, so nothing can hide.
                return [self._compare(replace(case, commits=[commit]), ours, theirs)[0] for commit in case.commits]
        study = self._study(case, fork, span, net, theirs)
        if case.landing and case.thorough and not study.is_identical and self._is_likely(study):
            study = self._by_originals(case, case.landing, fork, span, study)
        return Classifier(patches, study, self._rules).classify()

    def _study(self, case: Case, fork: Git, span: Span, net: Patch, theirs: Patch) -> Study:
        alignment = self._align(net, theirs, case)
        unstudied = Study(alignment, left_out=[file.path for file in theirs.files])
        if case.thorough:
            is_worth_it = self._is_likely(unstudied) or bool(manifest_paths(net))
        else:
            is_worth_it = Kinship(alignment).share(net, at_home=True) > LEAST_SHARE
        if net.too_large or not is_worth_it:
            return unstudied
        reader = StudyReader(self._bench, fork, self._source, self._rules)
        return reader.study(alignment, span, case.span, lambda: self._titles(case), trial=case.thorough)

    def _is_likely(self, study: Study) -> bool:
        """Only a likely pick is worth further git processes, and perhaps a fetch."""
        net = study.net
        if net.pairs or not net.ours.files or not net.theirs.files:
            return True
        return bool(all_loose_lines(net.ours.files) & LinePool(net.theirs).everything)

    def _by_originals(self, case: Case, landing: Landing, fork: Git, span: Span, study: Study) -> Study:
        """The pull request's separate commits may explain what its whole change does not."""
        commits, net = self._upstream.originals(landing), study.net
        if not commits or (len(commits) == 1 and net.theirs.files):
            return study
        patches = self._read(self._source, [commit.span for commit in commits])
        originals = [Original(commit.subject, patches[commit.span]) for commit in commits]
        taken = originals_taken(net.ours, originals)
        first = taken[0] if taken else 0
        rest = (commits[first].parent, commits[-1].sha)
        # What landed may be nothing, because another pull request was quicker. Or the fork has the earlier commits.
        has_earlier = first > 0 and self._has(span[0], (commits[0].parent, commits[first].parent))
        if (has_earlier or (not net.theirs.files and not first)) and self._landed(rest, commits[first:], landing):
            theirs = self._read(self._source, [rest])[rest]
            study = self._study(replace(case, span=rest), fork, span, net.ours, theirs)
            commits, originals, taken = commits[first:], originals[first:], [index - first for index in taken]
        study.originals = originals
        if (
            not study.is_identical
            and taken
            and len(taken) < len(commits)
            and stand_to_the_end(net.ours, originals, taken)
        ):
            study.whole_commits = self._give([commits[index].span for index in taken], span) and have_landed(study.net)
        return study

    def _landed(self, span: Span, commits: Sequence[Commit], landing: Landing) -> bool:
        return _joined(commits) == span and self._has(landing.after, span)

    def _has(self, commit: str, change: Span) -> bool:
        return is_contained(self._bench, change, commit)

    def _give(self, changes: Sequence[Span], ours: Span) -> bool:
        try:
            replay = Replay(self._bench, ours[0])
            return replay.apply(changes) and replay.tree == tree_of(self._bench.git, ours[1])
        except GitError:
            if self._bench.git.complete:
                raise
            return False

    def _titles(self, case: Case) -> tuple[str, str]:
        """What each side says that it is about. Bodies list what is dragged along too."""
        before, after = case.span
        revisions = [after] if before == EMPTY_TREE else [after, f"^{before}"]
        titles = [case.landing.pull.title] if case.landing else []
        for commit in iter_commits(self._source, revisions, f"--max-count={_MOST_TITLES}"):
            titles.append(
                commit.message.partition("\n")[2].strip().partition("\n")[0] if commit.is_merge else commit.subject
            )
        return "\n".join(commit.subject for commit in case.commits), "\n".join(titles)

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
        moved = _absent(self._fork, fork_commits, folders) - _absent(self._source, case.span[:1], folders)
        gone -= {path for path in new if moved.isdisjoint(map(str, PurePosixPath(path).parents))}
        only_ours = _absent(self._source, case.span, [file.path for file in mine])
        return align(net, theirs, Layout(only_ours, gone, self._upstream.name))

    def _squash(self, commits: Sequence[Commit]) -> Span | None:
        """The net change of siblings that have other commits between them."""
        replay = Replay(self._bench, commits[0].sha)
        if not replay.apply(commit.span for commit in commits[1:]):
            return None
        start = self._bench.commit(commits[0].parent)
        return start, self._bench.commit(replay.tree, start)

    def _read(self, git: Git, spans: list[Span]) -> dict[Span, Patch]:
        return read_patches(git, spans, self._rules.is_generated)


def _joined(commits: Sequence[Commit]) -> Span | None:
    if all(later.parent == earlier.sha for earlier, later in pairwise(commits)):
        return commits[0].parent, commits[-1].sha
    return None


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
