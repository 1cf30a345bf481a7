"""Picking onto several branches, in a workbench. Older branches get the resolutions that newer ones hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from bot.backport.picker import FollowUps, Picker, Wanted, change_of, has_original, steps_of
from bot.backport.prerequisites import Part, Prerequisites, find_prerequisites
from bot.backport.steps import Step, apply_steps
from bot.branches.model import Branch
from bot.branches.own import locate_own
from bot.changes import Case, Locator, Presence
from bot.conventions.trailers import with_origin
from bot.git.objects import Commit


@dataclass(frozen=True)
class Reuse:
    wanted: Wanted
    branch: Branch
    commits: tuple[Commit, ...]


@dataclass
class Outcome:
    branch: Branch
    # Of no use after a conflict.
    head: str
    already_there: list[Wanted] = field(default_factory=list)
    reused: list[Reuse] = field(default_factory=list)
    follow_ups: dict[Wanted, FollowUps] = field(default_factory=dict)
    # What did not apply, and where.
    stuck: Wanted | None = None
    conflicts: tuple[str, ...] = ()
    prerequisites: Prerequisites = field(default_factory=Prerequisites)


@dataclass(frozen=True)
class Backported:
    outcome: Outcome
    # The local branch that it has, or would have had without a conflict.
    name: str
    # Empty after a conflict, and if the branch has all of it.
    commits: tuple[Commit, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Backports:
    wanted: tuple[Wanted, ...]
    # In the order given.
    branches: tuple[Backported, ...]


def pick_onto(
    locator: Locator, everything: Sequence[Wanted], branch: Branch, newer: Callable[[], list[Branch]], committer: str
) -> Outcome:
    """`newer` gives the branches that may hold a resolution, the nearest first."""
    bench, upstream = locator.bench, locator.upstream
    picker = Picker(bench, upstream, locator.policy, branch.sha, committer)
    outcome, parts = Outcome(branch, branch.sha), []
    for wanted in everything:
        steps = steps_of(bench, wanted, locator.convention)
        if has_by_content(locator, wanted, branch.sha):
            outcome.already_there.append(wanted)
            continue
        outcome.follow_ups[wanted] = picker.follow_ups(wanted, everything)
        applied = None if outcome.stuck else apply_steps(bench, steps, outcome.head, committer)
        if applied and applied.failed and (found := _resolution(locator, wanted, steps, outcome.head, newer())):
            reuse, resolved = found
            outcome.reused.append(reuse)
            outcome.head = apply_steps(bench, resolved, outcome.head, committer).head
            parts += [Part((step.commit.sha[:12],), (step,)) for step in resolved]
            continue
        parts.append(Part((wanted.reference,), tuple(steps)))
        if applied and applied.failed:
            outcome.stuck, outcome.conflicts = wanted, applied.conflicts
        elif applied and applied.head == outcome.head:
            outcome.already_there.append(wanted)
        elif applied:
            outcome.head = applied.head
    if outcome.stuck:
        found_first = find_prerequisites(bench, upstream, locator.convention, parts, branch.sha)
        return replace(outcome, prerequisites=found_first)
    return outcome


def has_by_content(locator: Locator, wanted: Wanted, tip: str) -> bool:
    if wanted.is_own and wanted.commit and not wanted.commit.is_merge:
        return has_all(locator, [wanted.commit], tip)
    return has_original(locator, wanted, tip)


def has_all(locator: Locator, own_commits: Sequence[Commit], tip: str) -> bool:
    found = locate_own(locator, own_commits, [tip], explain=False)
    return bool(found) and all(own.presences[tip].was_taken_in for own in found)


def _resolution(
    locator: Locator, wanted: Wanted, steps: list[Step], onto: str, newer: list[Branch]
) -> tuple[Reuse, list[Step]] | None:
    """The commits by which a newer branch got the change, if those apply where upstream's do not."""
    if wanted.repository:
        return None
    [found] = locator.locate([change_of(locator, wanted)], {branch.sha for branch in newer})
    tried = set()
    for branch in newer:
        presence = found[branch.sha]
        if not _is_whole_pick(locator, wanted, presence) or presence.commits in tried:
            continue
        tried.add(presence.commits)
        commits = locator.commits([commit.sha for commit in presence.commits])
        resolved = [Step(commit, _message(locator, commit, wanted, steps)) for commit in commits]
        if not apply_steps(locator.bench, resolved, onto).failed:
            return Reuse(wanted, branch, tuple(commits)), resolved
    return None


def _is_whole_pick(locator: Locator, wanted: Wanted, presence: Presence) -> bool:
    """A resolution may well have rewritten a hunk. It will do if it leaves no file or commit of the change out."""
    if presence.how not in ("pick", "twin") or presence.undone_by or presence.state == "reverted":
        return False
    if presence.was_taken_in:
        return True
    change, commits = change_of(locator, wanted), locator.commits([commit.sha for commit in presence.commits])
    [found] = locator.comparer.compare([Case(commits, change.span, change.landing)])
    return all(each.content == "adapted" and not each.missing_files and not each.missing_commits for each in found)


def _message(locator: Locator, commit: Commit, wanted: Wanted, steps: list[Step]) -> str:
    """Its own, if that cites the change, since it may explain the resolution. Otherwise the one that a pick gets."""
    reading = locator.convention.read(commit.message)
    cites_number = reading.well_formed and reading.claim and reading.claim.number == wanted.number
    if cites_number or any(step.commit.sha.startswith(reading.commits) for step in steps):
        return with_origin(commit.message, commit.sha)
    alike = next((step for step in steps if step.commit.subject in commit.subject), steps[0])
    return with_origin(alike.message, commit.sha)
