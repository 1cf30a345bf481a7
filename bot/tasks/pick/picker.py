"""The one picker, behind `pick`, `pick --to`, `/pick` and `/cherry-pick`. It writes only to a workbench."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bot.changes import Change, Locator, Presence
from bot.git.lineage import own_commits
from bot.git.objects import Commit, is_ancestor
from bot.git.patches import iter_changed_files
from bot.project.conventions.model import Reading
from bot.project.conventions.trailers import signed_off
from bot.project.upstream.history import LaterCommit
from bot.tasks.pick.executor import Executor, Stop
from bot.tasks.pick.notes import NoteSettler, WithDriver
from bot.tasks.pick.own import locate_own
from bot.tasks.pick.prerequisites import Part, Prerequisites, find_prerequisites
from bot.tasks.pick.resolutions import Reuse
from bot.tasks.pick.steps import Step
from bot.tasks.pick.wanted import FollowUps, Wanted, change_of, later_commits, steps_of

# From the commit on which a change conflicts, to a resolution of somebody's that applies there.
Resolve = Callable[[str], Reuse | None]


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
    ) -> None:
        """The locator's bench sees the fork and every upstream in use."""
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
        self.conflicts: tuple[str, ...] = ()
        # What was done about conflicts in notes, and in which file.
        self.settled_notes: list[tuple[str, str]] = []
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
        skipped = self._add(part, look, resolve, looks_first=not wanted.repository)
        earlier = self._citing(wanted) if skipped else []
        return replace(skipped, picked_as=earlier[-1].sha) if skipped and earlier else skipped

    def copy(self, part: Part, resolve: Resolve | None = None) -> Skipped | None:
        """The fork's own commits, under their own subjects."""
        return self._add(part, lambda tip: self._look_for_own([step.commit for step in part.steps], tip), resolve)

    @property
    def only_tests_conflict(self) -> bool:
        return bool(self.conflicts) and all(map(self._locator.rules.looks_like_a_test, self.conflicts))

    def prerequisites(self) -> Prerequisites:
        if not self.pending:
            return Prerequisites()
        return find_prerequisites(
            self._bench, self._upstream, self._convention, self._parts, self._start, self._locator.rules
        )

    def _add(
        self, part: Part, look: Callable[[str], list[Presence]], resolve: Resolve | None, *, looks_first: bool = True
    ) -> Skipped | None:
        """Without `looks_first`, the branch is only searched if git finds nothing to do, as it can take long."""
        spans = [step.commit.span for step in part.steps]
        paths = {file.path for _, files in iter_changed_files(self._bench.git, spans) for file in files}
        if not paths:
            return Skipped(is_empty=True)
        # What was picked before it may have changed the answer. Behind a conflict, nobody can tell yet.
        tip = self._start if paths.isdisjoint(self._paths) else None if self.pending else self.head
        found = look(tip) if tip and looks_first else []
        if found and all(presence.is_proved for presence in found):
            return Skipped(presences=tuple(found))
        self.rewritten_by += [commit for each in found if each.state == "rewritten" for commit in each.rewritten_by]
        steps = list(part.steps)
        parts = [part]
        if self.pending:
            self.pending += self._finished(steps)
        else:
            executor, stop, notes = self._try(steps)
            if stop and resolve and (reuse := resolve(self.head)):
                steps = list(reuse.steps)
                parts = [Part((step.commit.sha[:12],), (step,)) for step in reuse.steps]
                self.reused.append(reuse)
                executor, stop, notes = self._try(steps)
            if not stop and executor.has_changed_nothing:
                return Skipped(presences=tuple(found or look(self.head)))
            self.head = executor.write(self._committer)
            self.settled_notes += notes
            if stop:
                self.pending = self._finished(steps[stop.place :])
                self.conflicts = tuple(stop.merged.conflicts)
        self._parts += parts
        self._paths |= paths
        return None

    def _try(self, steps: list[Step]) -> tuple[Executor, Stop | None, list[tuple[str, str]]]:
        notes: list[tuple[str, str]] = []
        settler = NoteSettler(
            self._bench, self._locator.rules, lambda what, _, path: notes.append((what, path)), self._with_driver
        )
        executor = Executor(self._bench, self.head, settler)
        return executor, executor.apply(self._finished(steps)), notes

    def _finished(self, steps: list[Step]) -> list[Step]:
        if not (self._signoff and self._committer):
            return steps
        return [replace(step, message=signed_off(step.message, self._committer)) for step in steps]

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
