"""What the mirror says about a pull request beyond its verdicts: files, owners, conflicts, earlier versions."""

import logging
from collections import Counter
from dataclasses import dataclass
from functools import cache

from bot.base.memo import Memo
from bot.changes import net_lines
from bot.git.diffs import changed_paths
from bot.git.objects import Commit, commits_between
from bot.git.patches import Patch, iter_changed_files, read_patches
from bot.git.workbench import Workbench
from bot.github.sources import Sources
from bot.project.config.policy import OwnersOptions
from bot.server.visit.pull_commits import ExaminedPull
from bot.tasks.validate.model import Verdict
from bot.threads.owners.load import load_owners, newly_broken
from bot.threads.owners.tree import Owners
from bot.threads.record import PullChange

log = logging.getLogger(__name__)


# The paths that conflict, by the base's commit and the head.
TrialMerges = Memo[tuple[str, ...]]


@dataclass(frozen=True)
class Ownership:
    owners: Owners
    paths: tuple[str, ...]
    commit_paths: dict[str, tuple[str, ...]]
    invalid_paths: tuple[str, ...]
    broken_owners: tuple[str, ...]


class PullFiles:
    """Answers depend on commits alone, so each is worked out once for a job."""

    def __init__(self, sources: Sources, trial_merges: TrialMerges) -> None:
        self._sources = sources
        self._git = sources.mirror.git
        self._ownerships: dict[tuple[PullChange, str, int], Ownership] = {}
        self._trial_merges = trial_merges
        self._differing = cache(self._compare)
        self._have_same_commits = cache(self._same_commits)

    def ownership(self, pull: ExaminedPull, options: OwnersOptions) -> Ownership:
        waiting = pull.report.having(Verdict.NEEDS_APPROVAL)
        invalid = pull.report.having(Verdict.INVALID)
        key = pull.change, pull.base_tip, len(invalid)
        if key not in self._ownerships:
            paths = tuple(changed_paths(self._git, pull.change.base, pull.change.head))
            if pull.crossed:
                with Workbench(self._git) as bench:
                    merged = bench.merge(pull.base_tip, pull.change.head)
                    paths = tuple(sorted({*paths, *changed_paths(bench.git, pull.base_tip, merged.tree)}))
            spans = [judgement.commit.span for judgement in (*waiting, *invalid)]
            changed = dict(iter_changed_files(self._git, spans)) if spans else {}
            self._ownerships[key] = Ownership(
                load_owners(self._git, pull.base_tip, (*paths, *pull.report.paths_to_review), options),
                paths,
                {j.commit.sha: tuple(file.path for file in changed[j.commit.span]) for j in waiting},
                tuple(sorted({file.path for j in invalid for file in changed[j.commit.span]})),
                newly_broken(self._git, pull.change.base, pull.change.head, paths, options),
            )
        return self._ownerships[key]

    def conflicts(self, pull: ExaminedPull) -> tuple[str, ...]:
        """By a trial merge, which names the files and, unlike GitHub's answer, is never still being computed."""
        if pull.change.base == pull.base_tip:
            return ()
        with Workbench(self._git) as bench:
            return conflicts_of(bench, pull.base_tip, pull.change.head, self._trial_merges)

    def is_equivalent(self, old: PullChange, pull: ExaminedPull) -> bool:
        """Whether moving the old change to the new base, without a conflict, gives exactly the new tree."""
        is_same = pull.report.doubts <= old.doubts and self.differing(old, pull) == frozenset()
        return is_same and self._have_same_commits(old, pull.change)

    def differing(self, old: PullChange, pull: ExaminedPull) -> frozenset[str] | None:
        """The files whose change is another than in the old version. None if that cannot be told."""
        return None if pull.crossed else self._differing(old, pull.change)

    def _same_commits(self, old: PullChange, new: PullChange) -> bool:
        """A rebase keeps or drops commits one by one, so two that cancel out are still new. A squash is not."""
        before, after = ({c for c in commits_between(self._git, x.base, x.head) if not c.is_merge} for x in (old, new))
        if len(after) == 1:
            return True
        patches = read_patches(self._git, [c.span for c in before ^ after], lambda _: False)

        def contents(commits: set[Commit]) -> Counter[object]:
            return Counter(_content(patches[commit.span]) for commit in commits)

        return contents(after - before) <= contents(before - after)

    def _compare(self, old: PullChange, new: PullChange) -> frozenset[str] | None:
        if not self._sources.has_commit(old.head):
            log.info("GitHub no longer has %s, so sign-offs for it lapse", old.head)
            return None
        if old.base == new.base:
            return frozenset(changed_paths(self._git, old.head, new.head))
        with Workbench(self._git) as bench:
            merged = bench.pick(bench.change_between(old.base, old.head), new.base)
            if not merged.clean and not merged.conflicts:  # a renamed folder
                return None
            return frozenset([*merged.conflicts, *changed_paths(bench.git, merged.tree, new.head)])


def conflicts_of(bench: Workbench, base: str, head: str, known: TrialMerges) -> tuple[str, ...]:
    if (conflicts := known.get((base, head))) is None:
        merged = bench.merge(base, head)
        conflicts = () if merged.clean else tuple(merged.conflicts) or ("a renamed directory",)
        known.put((base, head), conflicts, 1 + len(conflicts))
    return conflicts


def _content(patch: Patch) -> object:
    """The same wherever the patch applies, however its hunks fall."""
    unread = [hunk.digest for file in patch.files for hunk in file.hunks if hunk.text is None]
    others = [(f.new_mode, f.new_blob) for f in patch.files if not f.hunks or f.old_mode != f.new_mode]
    return frozenset(net_lines(patch.files).items()), frozenset(unread), frozenset(others), len(patch.files)
