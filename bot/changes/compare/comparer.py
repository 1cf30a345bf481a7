"""Is this that change, and what differs? It reads from git in batches, and no more than it needs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from bot.changes.compare import proof
from bot.changes.compare.classify import Classifier, with_transient
from bot.changes.compare.model import Comparison, OriginalCommit
from bot.changes.compare.originals import have_landed, originals_taken, stand_to_the_end
from bot.changes.compare.overlap import LinePool, all_loose_lines
from bot.changes.compare.proving.model import Proof
from bot.changes.compare.similarity import LEAST_SHARE, Similarity
from bot.changes.compare.study import Study, StudyReader, unstudied
from bot.changes.compare.transient import transient_lines
from bot.changes.diff import net_lines
from bot.changes.paths import PathRules
from bot.git.diffs import first_wider_than
from bot.git.objects import Commit, ancestors_among, existing, is_ancestor, iter_commits, tree_of
from bot.git.patches import Patch, Span, read_patches
from bot.git.replay import Replay
from bot.git.run import EMPTY_TREE, Git, MissingObjects
from bot.git.workbench import Workbench
from bot.project.deps.vendoring import manifest_paths
from bot.project.upstream.model import Landing
from bot.project.upstream.source import Upstream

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
    # False for a mere lead, which is studied only if it has most of the commit's lines.
    thorough: bool = True


class Comparer:
    def __init__(
        self,
        fork: Git,
        upstream: Upstream,
        rules: PathRules,
        bench: Workbench,
        source: Git | None = None,
        prover: proof.Prover | None = None,
    ) -> None:
        """`source` has the changes that commits are held against, where those may not be upstream's."""
        self._fork = fork
        self._upstream = upstream
        self._rules = rules
        self._bench = bench
        self._source = source or upstream.git
        self._reader = StudyReader(bench, rules, upstream.name, prover)
        # Leads are many, and only have to be ranked.
        self._reader_of_leads = StudyReader(bench, rules, upstream.name, None)

    def patches(self, commits: Iterable[Commit]) -> dict[str, Patch]:
        found = self._read(self._fork, [commit.span for commit in commits])
        return {sha: patch for (_, sha), patch in found.items()}

    def is_wider_than(self, commit: Commit, most_files: int) -> bool:
        return bool(first_wider_than(self._fork, [commit.sha], most_files))

    def descends_from(self, commit: Commit, sha: str) -> bool:
        return is_ancestor(self._bench.git, sha, commit.sha)

    def ancestors_among(self, commit: Commit, shas: Iterable[str]) -> set[str]:
        return ancestors_among(self._bench.git, shas, commit.sha)

    def compare(self, cases: Sequence[Case]) -> list[list[Comparison]]:
        """For each case, a comparison for each of its commits."""
        results = []
        for start in range(0, len(cases), _BATCH):
            batch = cases[start : start + _BATCH]
            spans = [commit.span for case in batch for commit in case.commits]
            ours = self._read(self._fork, [*spans, *filter(None, (_joined(case.commits) for case in batch))])
            theirs = self._read(self._source, [case.span for case in batch])
            proved = self._proved_by_blobs(batch, ours, theirs)
            for case in batch:
                found = self._compare(case, ours, theirs[case.span], proved)
                if len(batch) > 1 and any(comparison.too_large for comparison in found):
                    [found] = self.compare([case])  # its neighbours may have used up the room
                results.append(found)
        return results

    def _proved_by_blobs(
        self, cases: Sequence[Case], ours: dict[Span, Patch], theirs: dict[Span, Patch]
    ) -> set[tuple[Span, Span]]:
        """Each commit, and each run of them, that is its case's change by the blobs alone."""
        needs = {
            (span, case.span): {f"{span[0]}:{folder}" for folder in folders}
            for case in cases
            for span in filter(None, {_joined(case.commits), *(commit.span for commit in case.commits)})
            if proof.has_same_blobs(ours[span], theirs[case.span])
            and (folders := proof.folders_to_confirm(ours[span])) is not None
        }
        there = existing(self._fork, set().union(*needs.values()))
        return {pair for pair, folders in needs.items() if folders <= there}

    def _compare(
        self, case: Case, ours: dict[Span, Patch], theirs: Patch, proved: set[tuple[Span, Span]]
    ) -> list[Comparison]:
        patches = [ours[commit.span] for commit in case.commits]
        if span := _joined(case.commits):
            net = ours[span]
        else:
            span = self._squash(case.commits)
            net = self._read(self._bench.git, [span])[span] if span else Patch()
            if not span or not _is_sum_of(net, patches):
                # Each on its own parent: nothing cancels out, so nothing can hide.
                return [self._compare(replace(case, commits=[c]), ours, theirs, proved)[0] for c in case.commits]
        study = self._study(case, span, net, theirs, by_blobs=(span, case.span) in proved)
        if case.landing and case.thorough and not study.is_identical and _is_likely(study):
            study = self._by_originals(case, case.landing, span, study)
        found = Classifier(patches, study, self._rules).classify()
        transient = transient_lines(patches, net, lambda: self._drafts(case, theirs))
        # One commit may be the whole change, while its sibling is something else.
        return [
            replace(each, content="identical", proof=each.proof and Proof())
            if each.exact and (commit.span, case.span) in proved
            else with_transient(each, lines)
            for commit, each, lines in zip(case.commits, found, transient, strict=True)
        ]

    def _drafts(self, case: Case, theirs: Patch) -> list[Patch]:
        """Upstream's change as a whole, and commit by commit."""
        commits = self._upstream.originals(case.landing) if case.landing else []
        return [theirs, *self._read(self._source, [commit.span for commit in commits]).values()]

    def _study(self, case: Case, span: Span, net: Patch, theirs: Patch, *, by_blobs: bool = False) -> Study:
        study = unstudied(net, theirs)
        if case.thorough:
            is_worth_it = _is_likely(study) or bool(manifest_paths(net.paths))
        else:
            is_worth_it = Similarity(net, theirs, study.pairs, self._rules).share(net, at_home=True) > LEAST_SHARE
        if net.too_large or not (is_worth_it or by_blobs):
            return study
        reader = self._reader if case.thorough else self._reader_of_leads
        return reader.study(study, span, case.span, lambda: self._titles(case), by_blobs=by_blobs)

    def _by_originals(self, case: Case, landing: Landing, span: Span, study: Study) -> Study:
        """The pull request's separate commits may explain what its whole change does not."""
        commits = self._upstream.originals(landing)
        ours = study.ours
        landed_nothing = not study.theirs.files
        if not commits or (len(commits) == 1 and not landed_nothing):
            return study
        patches = self._read(self._source, [commit.span for commit in commits])
        originals = [OriginalCommit(commit.subject, patches[commit.span]) for commit in commits]
        taken = originals_taken(ours, originals)
        first = taken[0] if taken else 0
        rest = (commits[first].parent, commits[-1].sha)
        # What landed may be nothing, because another pull request was quicker. Or the fork has the earlier commits.
        has_earlier = first > 0 and self._bench.changes_nothing((commits[0].parent, rest[0]), span[0])
        is_rest = (has_earlier or (landed_nothing and not first)) and _joined(commits[first:]) == rest
        if is_rest and self._bench.changes_nothing(rest, landing.after):
            study = self._study(replace(case, span=rest), span, ours, self._read(self._source, [rest])[rest])
            commits = commits[first:]
            originals = originals[first:]
            taken = [index - first for index in taken]
            if has_earlier and study.is_identical:
                return replace(study, is_identical=False, whole_commits=True)
        study.originals = originals
        if not study.is_identical and 0 < len(taken) < len(commits) and stand_to_the_end(ours, originals, taken):
            study.whole_commits = have_landed(ours, study.pairs) and self._give([commits[n].span for n in taken], span)
        return study

    def _give(self, changes: Sequence[Span], ours: Span) -> bool:
        try:
            replay = Replay(self._bench, ours[0])
            return replay.apply(changes) and replay.tree == tree_of(self._bench.git, ours[1])
        except MissingObjects:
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

    def _squash(self, commits: Sequence[Commit]) -> Span | None:
        """The net change of siblings that have other commits between them."""
        replay = Replay(self._bench, commits[0].sha)
        if not replay.apply(commit.span for commit in commits[1:]):
            return None
        return commits[0].parent, self._bench.commit(replay.tree, commits[0].parent)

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


def _is_likely(study: Study) -> bool:
    """Only a likely pick is worth further git processes, and perhaps a fetch."""
    if study.pairs or not study.ours.files or not study.theirs.files:
        return True
    return bool(all_loose_lines(study.ours.files) & LinePool(study.theirs).everything)
