"""The one picker, behind `pick`, `pick --to`, `/pick` and `/cherry-pick`. It writes only to a workbench."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bot.changes import Change, Locator, Presence
from bot.git.diffs import changed_paths
from bot.git.lineage import own_commits
from bot.git.objects import Commit, is_ancestor
from bot.git.patches import FileChange, iter_changed_files
from bot.project.conventions.model import Reading
from bot.project.conventions.trailers import signed_off
from bot.project.deps.vendoring import is_hand_patch
from bot.project.upstream.history import LaterCommit
from bot.tasks.pick.causes import lacked_causes
from bot.tasks.pick.commands import Commands, run_in_scratch
from bot.tasks.pick.conflicts import ConflictedFile, describe_conflicts
from bot.tasks.pick.executor import Executor, Stop
from bot.tasks.pick.own import locate_own
from bot.tasks.pick.prerequisites import Part, Prerequisites, find_prerequisites
from bot.tasks.pick.resolutions import Reuse
from bot.tasks.pick.settle import PickSettler, WithDriver
from bot.tasks.pick.stale import Stale, stale_after, still_replaced
from bot.tasks.pick.steps import Step
from bot.tasks.pick.wanted import FollowUps, Wanted, change_of, later_commits, steps_of

# From the commit on which a change conflicts, to a resolution of somebody's that applies there.
Resolve = Callable[[str], Reuse | None]
_STILL_REPLACED = "The branch keeps its own `replace` for this module, so upstream's new version is not in effect"


@dataclass(frozen=True)
class Skipped:
    """Why there was nothing to pick."""

    # The change has no files. Otherwise the branch already has it.
    is_empty: bool = False
    # The branch's commit that cites it.
    picked_as: str | None = None
    presences: tuple[Presence, ...] = ()
    # The branch lacks it, and this open pull request brings it.
    open_pull: int | None = None

    @property
    def is_unproved(self) -> bool:
        """git's cherry-pick changes nothing, and yet the branch is not proved to have the change."""
        return not all(presence.is_proved for presence in self.presences)


@dataclass(frozen=True)
class _Attempt:
    steps: list[Step]
    executor: Executor
    stop: Stop | None
    remarks: list[tuple[str, str]]
    stale: list[str]


class Picker:
    """Adds to one branch. After a conflict, further commits only queue up behind it."""

    def __init__(
        self,
        locator: Locator,
        onto: str,
        committer: str | None = None,
        *,
        signoff: bool = False,
        with_driver: WithDriver | None = None,
        commands: Commands | None = None,
    ) -> None:
        """The locator's bench sees the fork and every upstream in use. `commands` run in a scratch checkout."""
        self._commands = commands
        self._locator = locator
        self._bench = locator.bench
        self._upstream = locator.upstream
        self._policy = locator.policy
        self._convention = locator.convention
        self._committer = committer
        self._signoff = signoff
        self._with_driver = with_driver
        self._start = self.head = onto
        # The step that conflicts at `head`, and all after it.
        self.pending: list[Step] = []
        self._stop: Stop | None = None
        # Sentences on what was settled without a person, each with the file or the module that it is about.
        self.remarks: list[tuple[str, str]] = []
        # Generated files that conflicted, and are as the branch had them.
        self.conflicted: list[str] = []
        # The last commit of each change, which is one that was made or that of a pending step.
        self.ends: set[str] = set()
        # For a fix, the changes that it blames and that the branch lacks.
        self.lacked_causes: dict[Wanted, list[Wanted]] = {}
        self.reused: list[Reuse] = []
        # The commits that rewrote the lines of a change which the branch had, and which is picked again.
        self.rewritten_by: list[LaterCommit] = []
        self._parts: list[Part] = []
        self._paths: set[str] = set()

    def pick(self, wanted: Wanted, resolve: Resolve | None = None) -> Skipped | None:
        def look(tip: str) -> list[Presence]:
            if wanted.is_own and wanted.commit and not wanted.commit.is_merge:
                return self._look_for_own([wanted.commit], tip)
            change = change_of(self._locator, wanted)
            # A further upstream's numbers mean nothing in the main one's history.
            return [self._locator.at(Change(change.commit, change.title) if wanted.repository else change, tip)]

        part = Part((wanted.reference,), tuple(steps_of(self._bench, wanted, self._convention)))
        tip = self.head
        earlier_steps = {
            sha for each in self._parts for x in each.steps for sha in (x.commit.sha, *(x.whole or ())[1:])
        }
        skipped = self._add(part, look, resolve, looks_first=not wanted.repository)
        if not skipped and not wanted.repository and not wanted.is_own:
            causes = lacked_causes(self._locator, wanted, part.steps, tip)
            if causes and earlier_steps.isdisjoint(cause.landing.after for cause in causes):
                self.lacked_causes[wanted] = causes
        earlier = self._citing(wanted) if skipped else []
        return replace(skipped, picked_as=earlier[-1].sha) if skipped and earlier else skipped

    def copy(self, part: Part, resolve: Resolve | None = None) -> Skipped | None:
        """The fork's own commits, under their own subjects."""
        return self._add(part, lambda tip: self._look_for_own([step.commit for step in part.steps], tip), resolve)

    @property
    def conflicts(self) -> tuple[str, ...]:
        return tuple(self._stop.merged.conflicts) if self._stop else ()

    def conflicted_files(self) -> tuple[ConflictedFile, ...]:
        if not self._stop:
            return ()
        base = self.pending[0].commit.parent
        return describe_conflicts(self._bench, self._locator.rules, self._stop.merged.conflicts, base, self.head)

    def stale(self) -> Stale:
        return stale_after(self._bench.git, self._start, self.head, self.conflicted)

    @property
    def only_tests_conflict(self) -> bool:
        return bool(self.conflicts) and all(map(self._locator.rules.looks_like_a_test, self.conflicts))

    def prerequisites(self) -> Prerequisites:
        if not self.pending:
            return Prerequisites()
        causes = [cause for each in self.lacked_causes.values() for cause in each]
        return find_prerequisites(self._locator, self._parts, self._start, self.conflicts, causes)

    def _add(
        self, part: Part, look: Callable[[str], list[Presence]], resolve: Resolve | None, *, looks_first: bool = True
    ) -> Skipped | None:
        """Without `looks_first`, the branch is only searched if git finds nothing to do, as it can take long."""
        spans = [step.commit.span for step in part.steps]
        files = [file for _, changed in iter_changed_files(self._bench.git, spans) for file in changed]
        paths = {file.path for file in files}
        if not paths:
            return Skipped(is_empty=True)
        # What was picked before it may have changed the answer. Behind a conflict, nobody can tell yet.
        tip = self._start if paths.isdisjoint(self._paths) else None if self.pending else self.head
        found = look(tip) if tip and looks_first else []
        if found and all(presence.is_proved for presence in found):
            return Skipped(presences=tuple(found))
        self.rewritten_by += [commit for each in found if each.state == "rewritten" for commit in each.rewritten_by]
        steps = self._finished(part.steps, files)
        parts = [part]
        if self.pending:
            self.pending += steps
        else:
            attempt = self._try(steps)
            if (attempt.stop or attempt.stale) and resolve and (reuse := resolve(self.head)):
                parts = [Part((step.commit.sha[:12],), (step,)) for step in reuse.steps]
                self.reused.append(reuse)
                attempt = self._try_resolution(self._finished(reuse.steps, files), attempt.stale)
            if not attempt.stop and attempt.executor.has_changed_nothing:
                return Skipped(presences=tuple(found or look(self.head)))
            self._take(attempt)
            replaced = still_replaced(self._bench.git, (spans[0][0], spans[-1][1]), paths, self.head)
            self.remarks += ((_STILL_REPLACED, name) for name in replaced)
        self.ends.add(self.pending[-1].commit.sha if self.pending else self.head)
        self._parts += parts
        self._paths |= paths
        return None

    def _try(self, steps: list[Step]) -> _Attempt:
        remarks: list[tuple[str, str]] = []
        stale: list[str] = []
        rules = self._locator.rules
        settler = PickSettler(
            self._bench, rules, lambda what, _, path: remarks.append((what, path)), self._with_driver, stale
        )
        executor = Executor(self._bench, self.head, settler)
        return _Attempt(steps, executor, executor.apply(steps), remarks, stale)

    def _try_resolution(self, steps: list[Step], stale: list[str]) -> _Attempt:
        """Its author may not have regenerated, so the `stale` files that it does not touch are still stale."""
        attempt = self._try(steps)
        touched = set(changed_paths(self._bench.git, self.head, attempt.executor.tree)) if stale else ()
        return replace(attempt, stale=[*attempt.stale, *(path for path in stale if path not in touched)])

    def _take(self, attempt: _Attempt) -> None:
        self.head = attempt.executor.write(self._committer)
        self.remarks += attempt.remarks
        self.conflicted += attempt.stale
        self._stop = attempt.stop
        if attempt.stop:
            self.pending = attempt.steps[attempt.stop.place :]
        elif self._commands:
            self.head = run_in_scratch(self._bench, self._locator.rules, self._commands, self.head, self._committer)
            self.conflicted = [] if self._commands.regenerate else self.conflicted

    def _finished(self, steps: Sequence[Step], files: Sequence[FileChange]) -> list[Step]:
        """`files` are those of the whole change."""
        rules = self._locator.rules
        is_all_generated = all(rules.is_generated(file.path) or rules.is_note(file.path) for file in files)
        return [
            replace(
                step,
                message=signed_off(step.message, self._committer)
                if self._signoff and self._committer
                else step.message,
                patches_vendor=is_hand_patch(files),
                is_all_generated=is_all_generated,
            )
            for step in steps
        ]

    def _look_for_own(self, commits: Sequence[Commit], tip: str) -> list[Presence]:
        return [own.presences[tip] for own in locate_own(self._locator, commits, [tip], explain=False)]

    def _earlier_picks(self, repository: str | None, number: int) -> list[Commit]:
        """The branch's picks of the pull request, since it last reverted one."""
        main = self._policy.upstream or ""
        found: list[Commit] = []
        for commit, reading in self._own_readings:
            claim = reading.claim
            if claim and claim.number == number and (claim.repository or main).lower() == (repository or main):
                found = [] if claim.revert else [*found, commit]
        return found

    def _citing(self, wanted: Wanted) -> list[Commit]:
        """The branch's commits that cite it, by number or by id."""
        members = (entry.sha for sha in wanted.landing.commits for entry in wanted.upstream.history.members(sha))
        by_number = self._earlier_picks(wanted.repository, wanted.number) if not wanted.commit else []
        return by_number or self._citing_any([*wanted.landing.commits, *members])

    def follow_ups(self, wanted: Wanted, along: Collection[Wanted] = ()) -> FollowUps:
        """Upstream's reverts of the change, and the fixes that neither the branch nor the picks `along` have."""
        later = later_commits(wanted)
        numbers = {other.number for other in along if other.repository == wanted.repository and not other.commit}

        def is_there(fix: LaterCommit) -> bool:
            picked = fix.number and (fix.number in numbers or self._earlier_picks(wanted.repository, fix.number))
            picked = picked or any(fix.sha in other.landing.commits for other in along) or self._citing_any([fix.sha])
            return bool(picked) or is_ancestor(self._bench.git, fix.sha, self._start)

        return replace(later, fixes=tuple(fix for fix in later.fixes if not is_there(fix)))

    @cached_property
    def _own_readings(self) -> list[tuple[Commit, Reading]]:
        own = own_commits(self._bench.git, self._start, self._upstream.tips.all).commits
        return [(commit, self._convention.read(commit.message)) for commit in own if not commit.is_merge]

    def _citing_any(self, shas: Collection[str]) -> list[Commit]:
        return [c for c, reading in self._own_readings if any(sha.startswith(reading.commits) for sha in shas)]
