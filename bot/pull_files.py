"""What the mirror says about a pull request beyond its verdicts: files, owners, conflicts, earlier versions."""

import logging
from dataclasses import dataclass

from bot.config import OwnersOptions
from bot.git.objects import changed_paths
from bot.git.patches import iter_changed_files
from bot.git.run import GitError
from bot.git.workbench import Workbench
from bot.owners.load import load_owners
from bot.owners.tree import Owners
from bot.picks.model import Verdict
from bot.pull_commits import Judged
from bot.review.record import Change
from bot.sources import Sources

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ownership:
    owners: Owners
    paths: tuple[str, ...]
    commit_paths: dict[str, tuple[str, ...]]


class PullFiles:
    """Answers depend on commits alone, so each is worked out once for a job."""

    def __init__(self, sources: Sources) -> None:
        self._sources, self._git = sources, sources.mirror.git
        self._ownerships: dict[tuple[Change, str], Ownership] = {}
        self._conflicts: dict[tuple[str, str], tuple[str, ...]] = {}
        self._equivalent: dict[tuple[Change, Change], bool] = {}

    def ownership(self, judged: Judged, options: OwnersOptions) -> Ownership:
        key = judged.change, judged.base_tip
        if key not in self._ownerships:
            paths = tuple(changed_paths(self._git, judged.change.base, judged.change.head))
            spans = [(j.commit.parent, j.commit.sha) for j in judged.report.having(Verdict.NEEDS_APPROVAL)]
            changed = dict(iter_changed_files(self._git, spans)) if spans else {}
            by_commit = {sha: tuple(file.path for file in changed[parent, sha]) for parent, sha in spans}
            self._ownerships[key] = Ownership(load_owners(self._git, judged.base_tip, paths, options), paths, by_commit)
        return self._ownerships[key]

    def conflicts(self, judged: Judged) -> tuple[str, ...]:
        """By a trial merge, which names the files and, unlike GitHub's answer, is never still being computed."""
        key = judged.base_tip, judged.change.head
        if judged.change.base == judged.base_tip:
            return ()
        if key not in self._conflicts:
            with Workbench(self._git) as bench:
                merged = bench.merge(*key)
            self._conflicts[key] = () if merged.clean else merged.conflicts or ("a renamed directory",)
        return self._conflicts[key]

    def is_equivalent(self, old: Change, new: Change) -> bool:
        """Whether moving the old change to the new base, without a conflict, gives exactly the new tree."""
        if (old, new) not in self._equivalent:
            self._equivalent[old, new] = self._still_exists(old) and self._replays(old, new)
        return self._equivalent[old, new]

    def _still_exists(self, change: Change) -> bool:
        try:
            self._sources.mirror.fetch_commits(self._sources.fork_remote, [change.head])
        except GitError as error:
            if "not our ref" not in str(error) and "unadvertised" not in str(error):
                raise
            log.info("GitHub no longer has %s, so sign-offs for it lapse", change.head)
            return False
        return True

    def _replays(self, old: Change, new: Change) -> bool:
        if old.base == new.base:
            return not changed_paths(self._git, old.head, new.head)
        with Workbench(self._git) as bench:
            merged = bench.replay(old.base, old.head, onto=new.base)
            return merged.clean and not changed_paths(bench.git, merged.tree, new.head)
