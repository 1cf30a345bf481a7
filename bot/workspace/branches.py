"""Asking about a clone's branches, and picking onto them without its work tree."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TypeVar

from bot.backport.picker import Wanted, change_of
from bot.base.errors import BotError
from bot.base.progress import progress
from bot.branches.gaps import Gaps, find_gaps
from bot.branches.model import Branch
from bot.branches.spread import Backported, Backports, Outcome, pick_onto
from bot.branches.where import Whereabouts, find_whereabouts
from bot.changes import Locator
from bot.git.objects import Commit, commits_between, merge_base, resolve
from bot.git.workbench import Workbench
from bot.git.worktree import committer_in
from bot.git.write import copy_objects
from bot.rebase.target import find_target
from bot.workspace.local import Workspace
from bot.workspace.naming import BranchNames, changes_named
from bot.workspace.picking import vendoring_warnings

T = TypeVar("T")


def where(workspace: Workspace, change: str, branches: Sequence[str]) -> Whereabouts:
    names = _settled(workspace)
    chosen = names.named(branches) if branches else names.usual()
    if not chosen:
        raise BotError("this clone has no default or release branch; name the branches to look at")

    def ask(locator: Locator) -> Whereabouts:
        [wanted] = changes_named(workspace, [change])
        if wanted.repository:
            raise BotError(f"only the main upstream's changes can be traced; pass --upstream {wanted.repository}")
        return find_whereabouts(locator, wanted, chosen)

    return _with_locator(workspace, ask)


def missing(workspace: Workspace, branch: str, source: str, *, of_upstream: bool, since: str | None = None) -> Gaps:
    names = _settled(workspace)
    target, own = names.one(branch), None if of_upstream else names.one(source)

    def ask(locator: Locator) -> Gaps:
        def upstreams(name: str) -> str:
            return find_target(name, locator.upstream, workspace.clone)

        other = own or Branch(source, upstreams(source))
        if not merge_base(locator.bench.git, target.sha, other.sha):
            raise BotError(f"{target.name} and {other.name} have no commit in common")
        earlier = [] if since is None else [upstreams(since) if of_upstream else names.one(since).sha]
        return replace(find_gaps(locator, target, other, earlier), of_upstream=of_upstream)

    return _with_locator(workspace, ask)


def pick_to(workspace: Workspace, changes: Sequence[str], targets: Sequence[str]) -> Backports:
    """Everything is looked up and tried before the first branch is made."""
    names = _settled(workspace)
    chosen, committer = names.named(targets), committer_in(workspace.clone.git.directory)
    wanted = workspace.repairing(lambda: changes_named(workspace, changes))
    main, clone = workspace.upstream(), workspace.clone.git

    def newer(branch: Branch) -> list[Branch]:
        """Each comes after the local branch in which somebody may have resolved the pick for it."""
        later = [other for other in names.in_order(chosen) if names.in_order([other, branch])[0] != other]
        found = []
        for other in dict.fromkeys([*names.newer(branch), *later]):
            local = _local_name(wanted, names.short(other.name))
            found += [*([Branch(local, sha)] if (sha := resolve(clone, f"refs/heads/{local}")) else []), other]
        return found

    with Workbench(clone, main.git, *(each.upstream.git for each in wanted)) as bench:
        locator, outcomes = Locator(bench, main, workspace.policy), {}
        locator.locate([change_of(locator, each) for each in wanted if not each.repository], {b.sha for b in chosen})
        with progress("Picking", len(chosen), after_seconds=1) as advance:
            for branch in reversed(names.in_order(chosen)):
                outcomes[branch] = pick_onto(locator, wanted, branch, partial(newer, branch), committer)
                advance(1)
        made = [_keep(workspace, bench, outcomes[b], _local_name(wanted, names.short(b.name))) for b in chosen]
    return Backports(tuple(wanted), tuple(made))


def _keep(workspace: Workspace, bench: Workbench, outcome: Outcome, stem: str) -> Backported:
    """No branch is ever moved. One that already holds the same picks is named again."""
    git, start = workspace.clone.git, outcome.branch.sha
    commits = [] if outcome.stuck else commits_between(bench.git, start, outcome.head)
    for name in (stem if attempt == 1 else f"{stem}-{attempt}" for attempt in count(1)):
        if not (taken := resolve(git, f"refs/heads/{name}")):
            break
        if commits and _are_alike(held := commits_between(git, start, taken), commits):
            return Backported(outcome, name, tuple(held), tuple(vendoring_warnings(git, start, taken)))
    if not commits:
        return Backported(outcome, name)
    copy_objects(bench.git, git, [outcome.head], start)
    git.run("update-ref", "--create-reflog", "-m", "backport-bot pick", f"refs/heads/{name}", outcome.head, "")
    return Backported(outcome, name, tuple(commits), tuple(vendoring_warnings(git, start, outcome.head)))


def _are_alike(some: list[Commit], others: list[Commit]) -> bool:
    same = [(commit.tree, commit.message) for commit in some] == [(commit.tree, commit.message) for commit in others]
    return same and some[0].parents == others[0].parents


def _local_name(wanted: Sequence[Wanted], target: str) -> str:
    words = [*(each.reference for each in wanted[:3]), *(["etc"] if wanted[3:] else []), "to", target]
    return re.sub(r"[^\w.-]+|\.{2,}|\.(?:lock)?$", "-", "-".join(["pick", *words])).rstrip("-")


def _settled(workspace: Workspace) -> BranchNames:
    names = BranchNames(workspace)
    names.settle()
    return names


def _with_locator(workspace: Workspace, ask: Callable[[Locator], T]) -> T:
    def work() -> T:
        upstream = workspace.upstream()
        upstream.open()
        with Workbench(workspace.clone.git, upstream.git) as bench:
            return ask(Locator(bench, upstream, workspace.policy))

    return workspace.repairing(work)
