"""The changes that an advisory names as its fixes, sorted into the lines of upstream's development."""

from dataclasses import dataclass

from bot.base.errors import BotError, Unavailable
from bot.git.objects import is_ancestor, read_commits, resolve
from bot.project.osv.records import Advisory
from bot.project.upstream.source import Upstream
from bot.tasks.pick.wanted import Wanted, wanted_commit
from bot.tasks.validate.advisories import Catalogue


@dataclass(frozen=True)
class Fixes:
    # Each line has all the fixes of one branch of upstream's, oldest first. The default branch's line comes first.
    lines: tuple[tuple[Wanted, ...], ...] = ()
    # What the record names, and upstream's history does not have.
    unknown: tuple[str, ...] = ()
    # Those that look like releases. A branch needs them, but the real fix may be another commit.
    doubted: tuple[Wanted, ...] = ()

    @property
    def are_certain(self) -> bool:
        return not self.unknown and not self.doubted

    @property
    def everything(self) -> list[Wanted]:
        return list(dict.fromkeys(fix for line in self.lines for fix in line))


def fixes_of(advisory: Advisory, upstream: Upstream) -> Fixes:
    found = {name: _look_up(name, upstream) for name in advisory.fixes}
    known = [fix for fix in found.values() if fix]
    return Fixes(_lines(_distinct(known), upstream), tuple(name for name, fix in found.items() if not fix))


def fixes_to_pick(catalogue: Catalogue, word: str) -> list[Wanted]:
    """For an advisory's id or alias, its fixes on upstream's default branch, or else on the first line that has any."""
    upstream = catalogue.upstream
    found = list[Wanted]()
    for advisory in catalogue.named(word):
        fixes = fixes_of(advisory, upstream)
        if fixes.unknown or not fixes.lines:
            why = f"the fix {fixes.unknown[0]}, which upstream's history does not have" if fixes.unknown else "no fix"
            remedy = "look for it with `backport-bot advisories`, and name it under `advisories.fixes` in the policy"
            raise BotError(f"{advisory.id} names {why}; {remedy}")
        found += fixes.lines[0]
    return _distinct(found)


def _look_up(name: str, upstream: Upstream) -> Wanted | None:
    if not name.startswith("#"):
        # In a project's own repository, the history that is indexed is only the default branch's.
        entry = upstream.history.named(name)
        sha = entry.sha if entry else resolve(upstream.git, name) if upstream.is_own else None
        return wanted_commit(upstream, read_commits(upstream.git, [sha])[sha]) if sha else None
    [pull] = upstream.pulls([int(name[1:])]).values()
    if pull.state == "unknown":
        raise Unavailable(pull.problem)
    landing = upstream.landings([pull]).get(pull.number)
    if not landing or pull.title:
        return Wanted(upstream, landing, None) if landing else None
    return wanted_commit(upstream, read_commits(upstream.git, [landing.after])[landing.after])


def _distinct(fixes: list[Wanted]) -> list[Wanted]:
    """A record often names one fix twice: as a pull request, and as a commit of that."""
    whole = {fix.number for fix in fixes if not fix.commit}
    return list({fix.landing.after: fix for fix in fixes if not (fix.commit and fix.number in whole)}.values())


def _lines(fixes: list[Wanted], upstream: Upstream) -> tuple[tuple[Wanted, ...], ...]:
    """Two fixes are on one line if one descends from the other."""
    before = {
        x: [y for y in fixes if y is x or is_ancestor(upstream.git, y.landing.after, x.landing.after)] for x in fixes
    }
    ordered = sorted(fixes, key=lambda fix: len(before[fix]))
    default = tuple(fix for fix in ordered if fix.landing.on_default)
    last = [x for x in ordered if not x.landing.on_default and not any(x in before[y] for y in fixes if y is not x)]
    others = (tuple(fix for fix in ordered if fix in before[end]) for end in last)
    return tuple(filter(None, (default, *others)))
