"""Picking onto several branches, without the work tree. Older branches get the resolutions that newer ones hold."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from bot.backport.naming import changes_named
from bot.backport.onto_head import stale_modules
from bot.backport.picker import Picker, Skipped
from bot.backport.prerequisites import Prerequisites
from bot.backport.resolutions import Reuse, find_resolution
from bot.backport.steps import Step
from bot.backport.wanted import FollowUps, Wanted, change_of
from bot.base.progress import progress
from bot.changes import Locator
from bot.deps.vendoring import Mismatch
from bot.git.checkout import committer_in
from bot.git.objects import Commit, commits_between, resolve
from bot.git.run import Git
from bot.git.workbench import Workbench
from bot.git.write import copy_objects, signed_if_wanted
from bot.project.branches import Branch, BranchNames
from bot.project.project import Project


@dataclass
class Backported:
    branch: Branch
    # The local branch that it has, or would have had without a conflict.
    name: str
    # Empty after a conflict, and if the branch has all of it.
    commits: list[Commit] = field(default_factory=list)
    skipped: dict[Wanted, Skipped] = field(default_factory=dict)
    reused: list[Reuse] = field(default_factory=list)
    follow_ups: dict[Wanted, FollowUps] = field(default_factory=dict)
    stale: list[Mismatch] = field(default_factory=list)
    settled_notes: list[tuple[str, str]] = field(default_factory=list)
    # What did not apply, and where.
    stuck: Wanted | None = None
    conflicts: tuple[str, ...] = ()
    only_tests_conflict: bool = False
    prerequisites: Prerequisites = field(default_factory=Prerequisites)


@dataclass(frozen=True)
class Backports:
    wanted: tuple[Wanted, ...]
    # In the order given.
    branches: tuple[Backported, ...]


def pick_to(project: Project, changes: Sequence[str], targets: Sequence[str], *, signoff: bool = False) -> Backports:
    """Everything is looked up and tried before the first branch is made."""
    names = BranchNames.settled(project)
    chosen, committer = names.named(targets), committer_in(project.clone.git.directory)
    wanted = project.repairing(lambda: changes_named(project, changes))
    main, clone = project.upstream(), project.clone.git

    def newer(branch: Branch) -> list[Branch]:
        """Each comes after the local branch in which somebody may have resolved the pick for it."""
        later = [other for other in names.in_order(chosen) if names.in_order([other, branch])[0] != other]
        found = []
        for other in dict.fromkeys([*names.newer(branch), *later]):
            local = _local_name(wanted, names.short(other.name))
            found += [*([Branch(local, sha)] if (sha := resolve(clone, f"refs/heads/{local}")) else []), other]
        return found

    results = {branch: Backported(branch, _local_name(wanted, names.short(branch.name))) for branch in chosen}
    with Workbench(clone, main.git, *(each.upstream.git for each in wanted)) as bench:
        locator, tips = Locator(bench, main, project.policy), {branch.sha for branch in chosen}
        locator.locate([change_of(locator, each) for each in wanted if not each.repository], tips, explain=False)
        with progress("Picking", len(chosen), after_seconds=1) as advance:
            for branch in reversed(names.in_order(chosen)):
                picker = Picker(locator, branch.sha, committer, signoff=signoff)
                _pick_onto(results[branch], picker, locator, wanted, partial(newer, branch))
                advance(1)
        for result in results.values():
            _keep(result, clone, bench)
    return Backports(tuple(wanted), tuple(results.values()))


def _pick_onto(
    result: Backported, picker: Picker, locator: Locator, everything: list[Wanted], newer: Callable[[], list[Branch]]
) -> None:
    def reuse(wanted: Wanted, steps: list[Step], onto: str) -> list[Step] | None:
        if not (found := find_resolution(locator, wanted, steps, onto, newer())):
            return None
        result.reused.append(found[0])
        return found[1]

    for wanted in everything:
        if skipped := picker.pick(wanted, partial(reuse, wanted)):
            result.skipped[wanted] = skipped
        else:
            result.follow_ups[wanted] = picker.follow_ups(wanted, everything)
            result.stuck = result.stuck or (wanted if picker.pending else None)
    result.conflicts, result.prerequisites = picker.conflicts, picker.prerequisites()
    result.settled_notes, result.only_tests_conflict = picker.settled_notes, picker.only_tests_conflict
    result.commits = [] if result.stuck else commits_between(locator.bench.git, result.branch.sha, picker.head)


def _keep(result: Backported, git: Git, bench: Workbench) -> None:
    """No branch is ever moved. One that already holds the same picks is named again."""
    start, stem = result.branch.sha, result.name
    for attempt in count(2):
        head = resolve(git, f"refs/heads/{result.name}")
        if not head or (result.commits and _are_alike(commits_between(git, start, head), result.commits)):
            break
        result.name = f"{stem}-{attempt}"
    if not result.commits:
        return
    if not head:
        copy_objects(bench.git, git, [result.commits[-1].sha], start)
        head = signed_if_wanted(git, result.commits[-1].sha, start)
        git.run("update-ref", "--create-reflog", "-m", "backport-bot pick", f"refs/heads/{result.name}", head, "")
    result.commits, result.stale = commits_between(git, start, head), stale_modules(git, start, head)


def _are_alike(some: list[Commit], others: list[Commit]) -> bool:
    same = [(commit.tree, commit.message) for commit in some] == [(commit.tree, commit.message) for commit in others]
    return same and some[0].parents == others[0].parents


def _local_name(wanted: Sequence[Wanted], target: str) -> str:
    words = [*(each.reference for each in wanted[:3]), *(["etc"] if wanted[3:] else []), "to", target]
    return re.sub(r"[^\w.-]+|\.{2,}|\.(?:lock)?$", "-", "-".join(["pick", *words])).rstrip("-")
