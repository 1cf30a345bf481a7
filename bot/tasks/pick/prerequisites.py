"""The fewest earlier changes after which a pick applies."""

import time
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache

from bot.base.linediff import clashes, split_lines
from bot.changes import Locator
from bot.git.objects import is_ancestor, iter_blobs, read_commits
from bot.git.patches import ABSENT, Span, iter_changed_files, read_patches
from bot.git.replay import Replay
from bot.git.run import MissingObjects
from bot.git.trial import Trial
from bot.project.deps.manifests import kind_of
from bot.tasks.pick.executor import applies
from bot.tasks.pick.settle import PickSettler
from bot.tasks.pick.steps import Step
from bot.tasks.pick.wanted import Wanted, steps_of, wanted_commit

MOST_PREREQUISITES = 8
# The budget of one search. Many plans need no process, since their trials have been made for others.
_MOST_PROCESSES = 300
_MOST_PLANS = 2000
_MOST_SECONDS = 6
_MOST_WRITERS = 6
_MOST_SUSPECTS = 5
_MOST_STRETCHES = 6
_LINES_OF_A_FEATURE = 300

# A file, with its first and last line from 1; without lines where it conflicts as a whole.
_Stretch = tuple[str, tuple[int, int] | None]


@dataclass(frozen=True)
class Part:
    """One thing to pick."""

    # As `pick` takes it.
    references: tuple[str, ...]
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Prerequisites:
    # Oldest first. A trial has picked these and then the rest without a conflict.
    needed: tuple[Wanted, ...] = ()
    # What to give `pick` for them and the rest, in order.
    references: tuple[str, ...] = ()
    # If there are none: those that last touched the conflicting lines, the branch's own first.
    suspects: tuple[Wanted, ...] = ()
    # The search ended at one of its limits, so there may still be some.
    gave_up: bool = False
    # Set if those that are needed are a whole feature: the lines of code that they add.
    feature_lines: int = 0


def find_prerequisites(
    locator: Locator, parts: Sequence[Part], onto: str, conflicts: Collection[str], causes: Collection[Wanted]
) -> Prerequisites:
    """`conflicts` are the paths at which the pick stops. The `causes` of its fault are never offered."""
    entries = filter(None, (locator.upstream.history.get(cause.landing.after) for cause in causes))
    barred = {sha for entry in entries for sha in (entry.sha, entry.landing)}
    try:
        found = _PrerequisiteSearch(locator, onto, conflicts).run(tuple(parts), barred)
        if causes and not found.needed:
            return Prerequisites()  # the missing cause explains the conflict
        return replace(found, feature_lines=_feature_lines(locator, found.needed, conflicts))
    except MissingObjects:
        return Prerequisites()  # the conflict itself is still reported


def _feature_lines(locator: Locator, needed: Sequence[Wanted], conflicts: Collection[str]) -> int:
    """They are a feature if they are long, or bring the very file that the pick edits."""
    rules = locator.rules
    spans = [each.landing.span for each in needed]
    patches = read_patches(locator.bench.git, spans, rules.is_generated, rules.not_vendored).values() if spans else ()
    code = [x for patch in patches for x in patch.files if not (x.generated or rules.looks_unlike_code(x.path))]
    added = sum(line.is_added for file in code for line in file.lines)
    brings_the_file = any(file.old_mode == ABSENT and file.path in conflicts for file in code)
    return added if brings_the_file or added >= _LINES_OF_A_FEATURE else 0


@dataclass(frozen=True)
class _FirstConflict:
    place: int
    span: Span
    tree: str
    conflicts: tuple[str, ...]


class _OutOfBudget(Exception):
    pass


class _PrerequisiteSearch:
    """Breadth first. Whatever mends a plan must mend its first conflict, so only those lines' writers are tried."""

    def __init__(self, locator: Locator, onto: str, conflicts: Collection[str]) -> None:
        bench = locator.bench
        self._rules = locator.rules
        self._conflicts = conflicts
        self._bench = bench
        self._git = bench.git
        self._upstream = locator.upstream
        self._convention = locator.convention
        self._onto = onto
        self._replay = Replay(bench, onto)
        self._start = self._replay.tree
        self._attempt = cache(self._try)
        self._writers = cache(self._read_writers)
        self._wanted = cache(self._look_up)
        self._is_before = cache(self._descends)
        self._stretches = cache(self._find_stretches)
        self._processes = 0
        self._deadline = time.monotonic() + _MOST_SECONDS

    def run(self, parts: tuple[Part, ...], barred: set[str]) -> Prerequisites:
        given = {sha for part in parts for step in part.steps for sha in (step.commit.sha, *(step.whole or ())[1:])}
        given |= barred
        suspects: tuple[Wanted, ...] = ()
        try:
            if not (first := self._first_failure(parts)):
                return Prerequisites()
            suspects = self._suspects(first, given)
            return self._search(parts, given) or Prerequisites(suspects=suspects)
        except _OutOfBudget:
            return Prerequisites(suspects=suspects, gave_up=True)

    def _search(self, parts: tuple[Part, ...], given: set[str]) -> Prerequisites | None:
        plans: deque[tuple[Part | Wanted, ...]] = deque([parts])
        seen = set(plans)
        is_cut_short = False
        while plans:
            plan = plans.popleft()
            if not (failure := self._first_failure(plan)):
                if self._is_confirmed(plan):
                    needed = tuple(item for item in plan if isinstance(item, Wanted))
                    return Prerequisites(needed, tuple(word for item in plan for word in _references(item)))
            elif len(plan) - len(parts) >= MOST_PREREQUISITES or len(seen) > _MOST_PLANS:
                is_cut_short = True
            else:
                for stretch in self._stretches(failure)[:1]:
                    writers = self._writers(failure.span[0], stretch, self._onto)
                    fresh = [writer for writer in writers if writer not in plan and writer.landing.after not in given]
                    longer = [self._with(plan, writer, failure.place) for writer in fresh]
                    plans += (each for each in longer if each not in seen)
                    seen.update(longer)
        if is_cut_short:
            raise _OutOfBudget
        return None

    def _suspects(self, first: _FirstConflict, given: set[str]) -> tuple[Wanted, ...]:
        start = first.span[0]
        own = [w for x in self._stretches(first, on_branch=True)[:2] for w in self._writers(self._onto, x, start)[:1]]
        theirs = [w for stretch in self._stretches(first)[:3] for w in self._writers(start, stretch, self._onto)[:2]]
        return tuple(dict.fromkeys(w for w in (*own, *theirs) if w.landing.after not in given))[:_MOST_SUSPECTS]

    def _spend(self, processes: int) -> None:
        self._processes += processes
        if self._processes > _MOST_PROCESSES or time.monotonic() > self._deadline:
            raise _OutOfBudget

    def _descends(self, older: str, newer: str) -> bool:
        self._spend(1)
        return is_ancestor(self._git, older, newer)

    def _first_failure(self, plan: Sequence[Part | Wanted]) -> _FirstConflict | None:
        tree = self._start
        for place, item in enumerate(plan):
            for span in _spans(item):
                merged = self._attempt(tree, span)
                conflicts = tuple(path for path in merged.conflicts if not self._may_be_settled(path))
                if conflicts or not (merged.clean or merged.conflicts):
                    return _FirstConflict(place, span, tree, conflicts)
                tree = merged.tree
        return None

    def _may_be_settled(self, path: str) -> bool:
        is_derived = self._rules.is_generated(path) or kind_of(path)
        return self._rules.is_note(path) or bool(is_derived and path not in self._conflicts)

    def _try(self, tree: str, span: Span) -> Trial:
        self._spend(2)
        self._replay.tree = tree
        return self._replay.attempt(span)

    def _with(self, plan: tuple[Part | Wanted, ...], writer: Wanted, latest: int) -> tuple[Part | Wanted, ...]:
        """The plan with the writer in it, before everything that came after the writer."""
        later = (n for n, item in enumerate(plan[:latest]) if self._is_before(writer.landing.after, _spans(item)[0][0]))
        place = next(later, latest)
        return *plan[:place], writer, *plan[place:]

    def _is_confirmed(self, plan: Sequence[Part | Wanted]) -> bool:
        """Commit by commit, as `pick` goes."""
        each = (
            item.steps if isinstance(item, Part) else steps_of(self._bench, item, self._convention) for item in plan
        )
        self._spend(len(plan))
        return applies(
            self._bench, [step for steps in each for step in steps], self._onto, PickSettler(self._bench, self._rules)
        )

    def _find_stretches(self, failure: _FirstConflict, *, on_branch: bool = False) -> list[_Stretch]:
        """Where the conflicts lie: in the files as they were before the change, or as the branch has them."""
        self._spend(1 + len(failure.conflicts[:_MOST_STRETCHES]))
        [(_, files)] = iter_changed_files(self._git, [failure.span])
        changed = [file.path for file in files]
        found: list[_Stretch] = []
        for conflict in failure.conflicts[:_MOST_STRETCHES]:
            name = conflict.rpartition("/")[2]
            # The branch may have the file in another folder.
            path = (
                conflict
                if conflict in changed
                else next((p for p in changed if p.rpartition("/")[2] == name), conflict)
            )
            places = (
                (failure.span[0], path),
                (self._onto if on_branch else failure.tree, conflict),
                (failure.span[1], path),
            )
            texts = dict(iter_blobs(self._git, map(":".join, places)))
            base, ours, theirs = (split_lines(texts.get(":".join(place), b"")) for place in places)
            met = clashes(base, ours, theirs) if base and (ours or not on_branch) else []
            if on_branch:
                stretches = [(conflict, _lines(one.new_start, one.new_end, len(ours))) for one, _ in met]
            else:
                stretches = [
                    (path, _lines(max(a.start, b.start - 1), min(a.end, b.end + 1), len(base))) for a, b in met
                ]
            found += stretches or [(conflict if on_branch else path, None)]
        return found[:_MOST_STRETCHES]

    def _read_writers(self, start: str, stretch: _Stretch, other: str) -> list[Wanted]:
        """What touched those lines before `start`, and is not in the other's history. Newest first."""
        path, bounds = stretch
        where = [f"-L{bounds[0]},{bounds[1]}:{path}"] if bounds else ["--", f":(top,literal){path}"]
        options = ("--no-patch", "--no-color", "--format=%H", f"--max-count={3 * _MOST_WRITERS}")
        self._spend(1)
        with self._git.start(
            "log", *options, start, f"^{other}", *where, timeout=self._deadline - time.monotonic()
        ) as log:
            listed = log.stdout.read().decode().split()
            self._spend(0)
            log.check()
        writers: dict[Wanted, None] = {}
        while listed and len(writers) < _MOST_WRITERS:
            writers[self._wanted(listed.pop(0), start)] = None
        return list(writers)

    def _look_up(self, sha: str, start: str) -> Wanted:
        """The commit's whole pull request, unless the change itself belongs to that."""
        self._spend(1)
        entry = self._upstream.history.get(sha)
        if entry and entry.landing != sha and self._is_before(entry.landing, start):
            sha = entry.landing
        commit = read_commits(self._git, [sha])[sha]
        wanted = wanted_commit(self._upstream, commit)
        claim = self._convention.read(commit.message).claim
        if entry or not claim or not claim.number or claim.revert or claim.repository:
            return wanted
        # The fork's pick is taken as it is, with any adaptation, and known by the number that it cites.
        return replace(wanted, landing=replace(wanted.landing, pull=replace(wanted.landing.pull, number=claim.number)))


def _spans(item: Part | Wanted) -> list[Span]:
    return [step.commit.span for step in item.steps] if isinstance(item, Part) else [item.landing.span]


def _references(item: Part | Wanted) -> tuple[str, ...]:
    return item.references if isinstance(item, Part) else (item.reference,)


def _lines(start: int, end: int, length: int) -> tuple[int, int]:
    """A stretch's first and last line, counted from 1. An empty stretch gets the two lines around it."""
    return (start + 1, end) if end > start else (max(start, 1), min(start + 1, length))
