"""Asking about a clone's branches, by the words that a person types."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from bot.base.errors import BadArgument
from bot.changes import Locator
from bot.git.objects import merge_base, read_refs
from bot.git.workbench import Workbench
from bot.project.branches import Branch, BranchNames
from bot.project.project import Project
from bot.project.target import find_target
from bot.project.upstream.releases import releases_in
from bot.tasks.advisories.assessor import Assessment, Assessor, upstreams_commits_under
from bot.tasks.branches.gap import Gaps
from bot.tasks.branches.gaps import find_gaps
from bot.tasks.branches.model import together
from bot.tasks.branches.where import BranchAnswer, Whereabouts, find_whereabouts
from bot.tasks.pick.naming import changes_named, names_an_advisory
from bot.tasks.pick.wanted import change_of
from bot.tasks.validate.advisories import Catalogue, read_catalogue

T = TypeVar("T")


def where(project: Project, change: str, branches: Sequence[str]) -> Whereabouts:
    names = BranchNames.settled(project)
    chosen = _chosen(names, branches)

    def ask(locator: Locator) -> Whereabouts:
        if names_an_advisory(project, change):
            return _where_advisory(project, locator, change, [(each, names.short(each.name)) for each in chosen])
        [wanted] = changes_named(project, [change])
        if wanted.repository:
            raise BadArgument(
                f"only the main upstream's changes can be traced; pass --upstream {wanted.repository}",
                add=("--upstream", wanted.repository),
            )
        return find_whereabouts(locator, wanted, chosen)

    return _with_locator(project, ask)


def advisories(project: Project, branches: Sequence[str], *, all_candidates: bool = True) -> Assessment:
    """Without `all_candidates`, fixes are proposed only for the advisories that a branch is open to."""
    names = BranchNames.settled(project)
    chosen = [(branch, names.short(branch.name)) for branch in _chosen(names, branches)]

    def ask(locator: Locator) -> Assessment:
        assessor = Assessor(locator, _catalogue(project, locator, chosen))
        return assessor.with_candidates(assessor.assess(chosen), even_if_closed=all_candidates)

    return _with_locator(project, ask)


def _where_advisory(project: Project, locator: Locator, name: str, branches: list[tuple[Branch, str]]) -> Whereabouts:
    catalogue = _catalogue(project, locator, branches)
    found = Assessor(locator, catalogue).assess(branches, catalogue.named(name), set_aside=False).advisories
    if without := next((each.advisory for each in found if each.fixes.unknown or not each.fixes.lines), None):
        raise BadArgument(
            f"{without.id} does not name a fix that upstream's history has; `backport-bot advisories` can judge it by "
            "version, or name its fix under `advisories.fixes` in the policy"
        )
    rows = []
    for place, (branch, _) in enumerate(branches):
        presences = [standing.presence for each in found for standing in each.cells[place].exposure.standings]
        worst = min(presences, key=lambda presence: (presence.is_proved, presence.state == "present"))
        rows.append(BranchAnswer(branch, replace(worst, state=together(presences))))
    first, *others = dict.fromkeys(fix for each in found for fix in each.fixes.lines[0])
    return Whereabouts(first, change_of(locator, first), tuple(rows), (), found[0].advisory.usual_name, tuple(others))


def _catalogue(project: Project, locator: Locator, branches: Sequence[tuple[Branch, str]]) -> Catalogue:
    bases = upstreams_commits_under(locator, [branch.sha for branch, _ in branches]).values()
    return read_catalogue(project.upstream(), project.policy, project.settings.cache_dir, bases)


def _chosen(names: BranchNames, branches: Sequence[str]) -> list[Branch]:
    if chosen := names.named(branches) if branches else names.usual():
        return chosen
    raise BadArgument("this clone has no default or release branch; name the branches to look at")


def missing(project: Project, branch: str, source: str, *, of_upstream: bool, since: str | None = None) -> Gaps:
    names = BranchNames.settled(project)
    target = names.one(branch)
    own = None if of_upstream else names.one(source)

    def ask(locator: Locator) -> Gaps:
        def upstreams(name: str) -> str:
            return find_target(name, locator.upstream, project.clone)

        other = own or Branch(source, upstreams(source))
        if not merge_base(locator.bench.git, target.sha, other.sha):
            raise BadArgument(f"{target.name} and {other.name} have no commit in common")
        earlier = [] if since is None else [upstreams(since) if of_upstream else names.one(since).sha]
        named = [(target, names.short(target.name))]
        catalogue = _catalogue(project, locator, named) if project.policy.advisories.source else None
        tags = {ref.removeprefix("refs/"): sha for ref, sha in read_refs(project.clone.git, "refs/tags").items()}
        releases = [*releases_in(tags), *releases_in(locator.upstream.refs())]
        found = find_gaps(locator, target, other, releases, earlier, catalogue)
        assessed = Assessor(locator, catalogue).assess(named).advisories if catalogue else ()
        unfixable = (x for x in assessed if x.cells[0].exposure.is_open and not (x.fixes.lines and x.fixes.are_certain))
        return replace(found, of_upstream=of_upstream, unfixable=tuple(unfixable))

    return _with_locator(project, ask)


def _with_locator(project: Project, ask: Callable[[Locator], T]) -> T:
    def work() -> T:
        upstream = project.upstream()
        upstream.open()
        with Workbench(project.clone.git, upstream.git) as bench:
            return ask(Locator(bench, upstream, project.policy))

    return project.repairing(work)
