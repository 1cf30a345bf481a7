"""Picking onto several branches, without the work tree. Older branches get the resolutions that newer ones hold."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import takewhile

from bot.base.progress import progress
from bot.changes import Locator
from bot.git.checkout import committer_in
from bot.git.claims import are_alike, branch_names, claim_branch
from bot.git.diffs import changed_paths
from bot.git.objects import Commit, commits_between, is_ancestor, read_refs, tree_of
from bot.git.run import Git
from bot.git.scratch_checkout import CommandFailed
from bot.git.workbench import Workbench
from bot.git.write import copy_objects, signed_if_wanted
from bot.project.branches import Branch, BranchNames
from bot.project.deps.vendoring import holds_versions
from bot.project.project import Project
from bot.project.upstream.history import LaterCommit
from bot.tasks.pick.commands import Commands
from bot.tasks.pick.conflicts import ConflictedFile
from bot.tasks.pick.copies import Copies, OpenPull, OpenPulls
from bot.tasks.pick.naming import changes_named
from bot.tasks.pick.picker import Picker, Skipped
from bot.tasks.pick.prerequisites import Prerequisites
from bot.tasks.pick.resolutions import Reuse, find_resolution
from bot.tasks.pick.stale import Stale, stale_after
from bot.tasks.pick.state import StateFile
from bot.tasks.pick.wanted import FollowUps, Wanted, change_of, steps_of


@dataclass
class Backported:
    branch: Branch
    # The local branch that it has, or would have had without a conflict.
    name: str
    # Empty after a conflict, and if the branch has all of it.
    commits: list[Commit] = field(default_factory=list)
    skipped: dict[Wanted, Skipped] = field(default_factory=dict)
    reused: dict[Wanted, Reuse] = field(default_factory=dict)
    follow_ups: dict[Wanted, FollowUps] = field(default_factory=dict)
    stale: Stale = field(default_factory=Stale)
    remarks: list[tuple[str, str]] = field(default_factory=list)
    lacked_causes: dict[Wanted, list[Wanted]] = field(default_factory=dict)
    # The commits that rewrote the lines of a change which the branch had, and which is picked again.
    rewritten_by: list[LaterCommit] = field(default_factory=list)
    # What did not apply, and where.
    stuck: Wanted | None = None
    conflicts: tuple[ConflictedFile, ...] = ()
    only_tests_conflict: bool = False
    prerequisites: Prerequisites = field(default_factory=Prerequisites)
    # How a command of `--regenerate` or `--exec` failed. No branch is made then.
    command_failure: str = ""
    # With `--open`: the pull request that has its commits, or why there is none.
    pull: int | None = None
    pull_url: str = ""
    problem: str = ""

    @property
    def needs_a_person(self) -> bool:
        return bool(self.stuck or self.command_failure) or any(why.is_unproved for why in self.skipped.values())


@dataclass(frozen=True)
class Backports:
    wanted: tuple[Wanted, ...]
    # In the order given.
    branches: tuple[Backported, ...]
    # The newest branch with a conflict. Older ones may be able to use its resolution.
    first_to_resolve: Backported | None = None


@dataclass(frozen=True)
class Picking:
    changes: Sequence[str]
    signoff: bool = False
    # Prerequisites take long to find. Without this, only those of the branch to resolve first are looked for.
    all_prerequisites: bool = True
    commands: Commands | None = None


def pick_to(project: Project, picking: Picking, targets: Sequence[str]) -> Backports:
    names = BranchNames.settled(project)
    return pick_onto_each(project, names, picking, names.named(targets))


def pick_onto_each(
    project: Project,
    names: BranchNames,
    picking: Picking,
    chosen: Sequence[Branch],
    pulls: OpenPulls | None = None,
) -> Backports:
    """Everything is looked up and tried before the first branch is made. With `pulls`, nothing open is picked again."""
    committer = committer_in(project.clone.git.directory)
    clone = project.clone.git
    wanted = project.repairing(lambda: changes_named(project, picking.changes))
    main = project.upstream()
    newest_first = names.in_order(chosen)[::-1]
    results = {branch: Backported(branch, _local_name(wanted, names.short(branch.name))) for branch in chosen}
    with Workbench(clone, main.git, *(each.upstream.git for each in wanted)) as bench:
        locator = Locator(bench, main, project.policy)
        tips = {branch.sha for branch in chosen}
        locator.locate([change_of(locator, each) for each in wanted if not each.repository], tips, explain=False)
        others = _OtherWork(clone, names, locator, wanted, chosen, pulls)
        first = None
        with progress("Picking onto each branch", len(chosen), after_seconds=1) as advance:
            for branch in newest_first:
                picker = Picker(locator, branch.sha, committer, signoff=picking.signoff, commands=picking.commands)
                try:
                    _pick_onto(results[branch], picker, locator, wanted, others)
                except CommandFailed as failure:
                    results[branch].command_failure = str(failure)
                if picker.pending and (picking.all_prerequisites or not first):
                    results[branch].prerequisites = _prerequisites(picker, results.values())
                    first = first or results[branch]
                advance(1)
        for result in results.values():
            _keep(result, clone, bench)
    return Backports(tuple(wanted), tuple(results.values()), first)


class _OtherWork:
    """What has been done about these changes already: on newer branches, in pull requests and in local branches."""

    def __init__(
        self,
        clone: Git,
        names: BranchNames,
        locator: Locator,
        wanted: Sequence[Wanted],
        chosen: Sequence[Branch],
        pulls: OpenPulls | None,
    ) -> None:
        self._names = names
        self._wanted = wanted
        self._chosen = chosen
        self._pulls = pulls
        self._copies = cache(lambda each: Copies(locator, steps_of(locator.bench, each, locator.convention), each))
        self._local_tips = _local_branches(clone)
        self._stopped = state.branch if (state := StateFile(clone).load("pick")) else None
        self.open_pull = cache(self._open_pull)
        self.local = cache(self._local)

    def resolution(self, wanted: Wanted, branch: Branch, onto: str) -> Reuse | None:
        """The nearest branch comes first, each after the work in progress for it."""
        names = self._names
        found = [self.local(branch)]
        later = [other for other in names.in_order(self._chosen) if names.in_order([other, branch])[0] != other]
        for other in dict.fromkeys([*names.newer(branch), *later]):
            pull = self.open_pull(wanted, other)
            is_usable = pull and self._pulls and self._pulls.is_trusted(pull)
            found += [self.local(other), Branch(f"#{pull.number}", pull.head) if pull and is_usable else None, other]
        return find_resolution(self._copies(wanted), onto, list(filter(None, found)))

    def _open_pull(self, wanted: Wanted, branch: Branch) -> OpenPull | None:
        pulls = self._pulls.into(self._names.short(branch.name)) if self._pulls else []
        return self._copies(wanted).open_copy(pulls, branch.sha) if pulls else None

    def _local(self, branch: Branch) -> Branch | None:
        """The local branch in which somebody has resolved the pick, unless they are still in the middle of that."""
        stem = _local_name(self._wanted, self._names.short(branch.name))
        names = takewhile(self._local_tips.__contains__, branch_names(stem))
        return next((Branch(name, self._local_tips[name]) for name in [*names][::-1] if name != self._stopped), None)


def _pick_onto(
    result: Backported, picker: Picker, locator: Locator, everything: list[Wanted], others: _OtherWork
) -> None:
    branch = result.branch
    git = locator.bench.git
    for wanted in everything:
        known = len(picker.reused)
        pull = others.open_pull(wanted, branch)
        skipped = Skipped(open_pull=pull.number) if pull else None
        if skipped := skipped or picker.pick(wanted, partial(others.resolution, wanted, branch)):
            result.skipped[wanted] = skipped
            continue
        if picker.reused[known:]:
            result.reused[wanted] = picker.reused[-1]
        result.follow_ups[wanted] = picker.follow_ups(wanted, everything)
        result.stuck = result.stuck or (wanted if picker.pending else None)
    result.conflicts = picker.conflicted_files()
    result.lacked_causes = picker.lacked_causes
    result.rewritten_by = picker.rewritten_by
    result.remarks = picker.remarks
    result.only_tests_conflict = picker.only_tests_conflict
    head = picker.head
    own = others.local(branch)
    is_resolved_there = not result.stuck and any(reuse.branch == own for reuse in picker.reused)
    is_on_top = own and is_resolved_there and is_ancestor(git, branch.sha, own.sha)
    if own and is_on_top and (len(everything) == 1 or locator.bench.changes_nothing((branch.sha, head), own.sha)):
        # That is the backport, with whatever else its author found necessary.
        head = own.sha
        result.name = own.name
        result.reused = {}
    elif own and not result.stuck and picker.stale() and _is_regenerated(locator, branch.sha, head, own.sha):
        head = own.sha
        result.name = own.name
    if not result.stuck:
        result.commits = commits_between(git, branch.sha, head)
        is_as_picked = tree_of(git, head) == tree_of(git, picker.head)
        result.stale = stale_after(git, branch.sha, head, picker.conflicted if is_as_picked else ())


def _is_regenerated(locator: Locator, start: str, made: str, own: str) -> bool:
    """Whether somebody's local branch is what the pick makes, but for manifests and generated files."""
    git = locator.bench.git
    ours, theirs = ([commit.message for commit in commits_between(git, start, head)] for head in (made, own))
    is_derived = (locator.rules.is_generated(path) or holds_versions(path) for path in changed_paths(git, made, own))
    return ours == theirs and is_ancestor(git, start, own) and all(is_derived)


def _prerequisites(picker: Picker, so_far: Iterable[Backported]) -> Prerequisites:
    """An older branch lacks even more, so a search that ran out of its budget is not repeated for the same files."""
    given_up = (each.conflicts for each in so_far if each.prerequisites.gave_up)
    is_hopeless = any(all(file.path in picker.conflicts for file in files) for files in given_up)
    return Prerequisites(gave_up=True) if is_hopeless else picker.prerequisites()


def _keep(result: Backported, git: Git, bench: Workbench) -> None:
    """Make the result's local branch. No branch is ever moved, and one with the same picks is used again."""
    start = result.branch.sha
    heads = _local_branches(git)
    claim = claim_branch(result.name, heads, lambda head: are_alike(commits_between(git, start, head), result.commits))
    result.name = claim.branch
    head = claim.head
    if not result.commits:
        return
    if not claim.is_current:
        copy_objects(bench.git, git, [result.commits[-1].sha], start)
        head = signed_if_wanted(git, result.commits[-1].sha, start)
        git.run("update-ref", "--create-reflog", "-m", "backport-bot pick", f"refs/heads/{result.name}", head, "")
    result.commits = commits_between(git, start, head)


def _local_branches(git: Git) -> dict[str, str]:
    return {ref.removeprefix("refs/heads/"): sha for ref, sha in read_refs(git, "refs/heads").items()}


def _local_name(wanted: Sequence[Wanted], target: str) -> str:
    words = [*(each.reference for each in wanted[:3]), *(["etc"] if wanted[3:] else []), "to", target]
    return re.sub(r"[^\w.-]+|\.{2,}|\.(?:lock)?$", "-", "-".join(["pick", *words])).rstrip("-")
