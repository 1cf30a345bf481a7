"""Asking about a clone's branches, by the words that a person types."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from bot.backport.naming import changes_named
from bot.base.errors import BotError
from bot.branches.gaps import Gaps, find_gaps
from bot.branches.where import Whereabouts, find_whereabouts
from bot.changes import Locator
from bot.git.objects import merge_base
from bot.git.workbench import Workbench
from bot.project.branches import Branch, BranchNames
from bot.project.project import Project
from bot.project.target import find_target

T = TypeVar("T")


def where(project: Project, change: str, branches: Sequence[str]) -> Whereabouts:
    names = BranchNames.settled(project)
    chosen = names.named(branches) if branches else names.usual()
    if not chosen:
        raise BotError("this clone has no default or release branch; name the branches to look at")

    def ask(locator: Locator) -> Whereabouts:
        [wanted] = changes_named(project, [change])
        if wanted.repository:
            raise BotError(f"only the main upstream's changes can be traced; pass --upstream {wanted.repository}")
        return find_whereabouts(locator, wanted, chosen)

    return _with_locator(project, ask)


def missing(project: Project, branch: str, source: str, *, of_upstream: bool, since: str | None = None) -> Gaps:
    names = BranchNames.settled(project)
    target, own = names.one(branch), None if of_upstream else names.one(source)

    def ask(locator: Locator) -> Gaps:
        def upstreams(name: str) -> str:
            return find_target(name, locator.upstream, project.clone)

        other = own or Branch(source, upstreams(source))
        if not merge_base(locator.bench.git, target.sha, other.sha):
            raise BotError(f"{target.name} and {other.name} have no commit in common")
        earlier = [] if since is None else [upstreams(since) if of_upstream else names.one(since).sha]
        return replace(find_gaps(locator, target, other, earlier), of_upstream=of_upstream)

    return _with_locator(project, ask)


def _with_locator(project: Project, ask: Callable[[Locator], T]) -> T:
    def work() -> T:
        upstream = project.upstream()
        upstream.open()
        with Workbench(project.clone.git, upstream.git) as bench:
            return ask(Locator(bench, upstream, project.policy))

    return project.repairing(work)
