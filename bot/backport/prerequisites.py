"""The fewest earlier changes after which a pick applies."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from bot.backport.picker import Wanted, steps_of, wanted_commit
from bot.backport.steps import Step, apply_steps
from bot.base.linediff import clashes, split_lines
from bot.conventions.model import Convention
from bot.git.objects import is_ancestor, read_commits, read_file
from bot.git.patches import Span, iter_changed_files
from bot.git.replay import Replay
from bot.git.run import GitError
from bot.git.workbench import Merged, Workbench
from bot.upstream.source import Upstream

MOST_PREREQUISITES = 8
MOST_TRIALS = 150
_MOST_WRITERS = 6
_MOST_SUSPECTS = 5
_MOST_STRETCHES = 6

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


def find_prerequisites(
    bench: Workbench, upstream: Upstream, convention: Convention, parts: Sequence[Part], onto: str
) -> Prerequisites:
    try:
        return _Search(bench, upstream, convention, onto).run(tuple(parts))
    except GitError:
        if bench.git.complete:
            raise
        return Prerequisites()  # a partial clone lacks old versions; the conflict itself is still reported


@dataclass(frozen=True)
class _Failure:
    place: int
    span: Span
    tree: str
    conflicts: tuple[str, ...]


class _Search:
    """Breadth first. Whatever mends a plan must mend its first conflict, so only those lines' writers are tried."""

    def __init__(self, bench: Workbench, upstream: Upstream, convention: Convention, onto: str) -> None:
        self._bench, self._git, self._upstream = bench, bench.git, upstream
        self._convention, self._onto = convention, onto
        self._replay = Replay(bench, onto)
        self._start = self._replay.tree
        self._attempt, self._writers, self._wanted = cache(self._try), cache(self._read_writers), cache(self._look_up)
        self._is_before = cache(lambda one, other: is_ancestor(bench.git, one, other))

    def run(self, parts: tuple[Part, ...]) -> Prerequisites:
        first = self._first_failure(parts)
        given = {sha for part in parts for step in part.steps for sha in (step.commit.sha, *(step.whole or ())[1:])}
        plans: deque[tuple[Part | Wanted, ...]] = deque([parts])
        seen = set(plans)
        while first and plans and self._attempt.cache_info().currsize < MOST_TRIALS:
            plan = plans.popleft()
            if not (failure := self._first_failure(plan)):
                if self._is_confirmed(plan):
                    needed = tuple(item for item in plan if isinstance(item, Wanted))
                    return Prerequisites(needed, tuple(word for item in plan for word in _references(item)))
            elif len(plan) - len(parts) < MOST_PREREQUISITES:
                for stretch in self._stretches(failure)[:1]:
                    writers = self._writers(failure.span[0], stretch, self._onto)
                    fresh = [writer for writer in writers if writer not in plan and writer.landing.after not in given]
                    longer = [self._with(plan, writer, failure.place) for writer in fresh]
                    plans += (each for each in longer if each not in seen)
                    seen.update(longer)
        if not first:
            return Prerequisites()
        writers = [
            w for stretch in self._stretches(first) for w in self._writers(first.span[0], stretch, self._onto)[:2]
        ]
        own = (self._writers(self._onto, stretch, first.span[0]) for stretch in self._stretches(first, on_branch=True))
        writers = [*(found[0] for found in own if found), *writers]
        suspects = dict.fromkeys(writer for writer in writers if writer.landing.after not in given)
        return Prerequisites(suspects=tuple(suspects)[:_MOST_SUSPECTS])

    def _first_failure(self, plan: Sequence[Part | Wanted]) -> _Failure | None:
        tree = self._start
        for place, item in enumerate(plan):
            for span in _spans(item):
                merged = self._attempt(tree, span)
                if not merged.clean:
                    return _Failure(place, span, tree, merged.conflicts)
                tree = merged.tree
        return None

    def _try(self, tree: str, span: Span) -> Merged:
        self._replay.tree = tree
        return self._replay.attempt_as_able(span)

    def _with(self, plan: tuple[Part | Wanted, ...], writer: Wanted, latest: int) -> tuple[Part | Wanted, ...]:
        """Before everything that came after it."""
        later = (n for n, item in enumerate(plan[:latest]) if self._is_before(writer.landing.after, _spans(item)[0][0]))
        place = next(later, latest)
        return *plan[:place], writer, *plan[place:]

    def _is_confirmed(self, plan: Sequence[Part | Wanted]) -> bool:
        """Commit by commit, as `pick` goes."""
        each = (
            item.steps if isinstance(item, Part) else steps_of(self._bench, item, self._convention) for item in plan
        )
        return not apply_steps(self._bench, [step for steps in each for step in steps], self._onto).failed

    def _stretches(self, failure: _Failure, *, on_branch: bool = False) -> list[_Stretch]:
        """Where the conflicts lie: in the files as they were before the change, or as the branch has them."""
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
            base, ours, theirs = (split_lines(read_file(self._git, *place) or b"") for place in places)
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
        listed = self._git.text("log", *options, start, f"^{other}", *where).split()
        return list(dict.fromkeys(self._wanted(sha, start) for sha in listed))[:_MOST_WRITERS]

    def _look_up(self, sha: str, start: str) -> Wanted:
        """The commit's whole pull request, unless the change itself belongs to that."""
        entry = self._upstream.history.get(sha)
        if entry and entry.landing != sha and self._is_before(entry.landing, start):
            sha = entry.landing
        commit = read_commits(self._git, [sha])[sha]
        wanted, claim = wanted_commit(self._upstream, commit), self._convention.read(commit.message).claim
        if entry or not claim or not claim.number or claim.revert or claim.repository:
            return wanted
        # The fork's pick is taken as it is, with any adaptation, and known by the number that it cites.
        return replace(wanted, landing=replace(wanted.landing, pull=replace(wanted.landing.pull, number=claim.number)))


def _spans(item: Part | Wanted) -> list[Span]:
    return [step.commit.span for step in item.steps] if isinstance(item, Part) else [item.landing.span]


def _references(item: Part | Wanted) -> tuple[str, ...]:
    return item.references if isinstance(item, Part) else (item.reference,)


def _lines(start: int, end: int, length: int) -> tuple[int, int]:
    """From 1, as git counts. Where lines were taken out, the two around that place."""
    return (start + 1, end) if end > start else (max(start, 1), min(start + 1, length))
