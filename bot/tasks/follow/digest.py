"""How a branch stands to upstream, and which of upstream's changes it should take without waiting for a rebase."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from bot.changes import Locator, looks_like_a_release
from bot.git.objects import Commit, ancestors_among, is_ancestor
from bot.project.branches import Branch
from bot.project.order import age_key
from bot.project.upstream.history import HistoryEntry
from bot.project.upstream.releases import Release, Releases, by_numbers
from bot.tasks.advisories.assessor import upstreams_commits_under
from bot.tasks.advisories.flaw_words import may_name_a_flaw
from bot.tasks.branches.candidates import Candidates
from bot.tasks.branches.gap import Gap
from bot.tasks.branches.security import commits_of, with_advisories
from bot.tasks.follow.target import Target, final_releases, find_target
from bot.tasks.pick.own import worth_keeping
from bot.tasks.pick.wanted import Wanted, change_of, wanted_commits
from bot.tasks.validate.advisories import Catalogue

# The most urgent first. The last two are from upstream's release branch, and a guess tells them apart.
Motive = Literal["revert", "fix", "release-branch", "minor"]
_MOST_OF_A_RELEASE_BRANCH = 300


@dataclass(frozen=True)
class Suggestion:
    wanted: Wanted
    motive: Motive
    landed_at: int
    # The branch's picks that it reverts or fixes.
    follows: tuple[HistoryEntry, ...]
    # To list it in public would show a flaw that the branch has.
    is_secret: bool
    applies: bool


@dataclass(frozen=True)
class BranchDigest:
    branch: Branch
    release: Release | None
    # What the branch follows, or else the highest release that it could move to.
    target: Target | None
    commits_behind: int
    carries: int
    # Upstream's release branch for the version that the branch is based on.
    release_branch: str | None
    suggestions: tuple[Suggestion, ...]
    # That release branch has so many older changes that were not looked at.
    unexamined: int


class Digester:
    def __init__(self, locator: Locator, catalogue: Catalogue | None) -> None:
        self._locator = locator
        self._catalogue = catalogue
        self._git = locator.bench.git
        self._history = locator.upstream.history
        self._refs = locator.upstream.refs()
        self._releases = Releases(locator.upstream.git, self._refs)

    def digest(self, branch: Branch, *, is_default: bool) -> BranchDigest:
        locator = self._locator
        base = upstreams_commits_under(locator, [branch.sha]).get(branch.sha)
        family = min(self._releases.families, key=lambda words: (len(words), words), default=())
        release = self._releases.last_under(base, family, by_numbers) if base else None
        target = self._target(branch, release, is_default=is_default)
        behind = self._git.text("rev-list", "--count", "--no-merges", target.sha, f"^{base}") if target and base else 0
        own = worth_keeping(locator, locator.lineages([branch.sha])[branch.sha].commits)
        series = self._release_branch(branch, release)
        landed = (
            Candidates(locator, branch.sha, self._refs[f"heads/{series}"], ()).upstreams_changes() if series else []
        )
        suggestions = self._suggestions(branch, own, landed[-_MOST_OF_A_RELEASE_BRANCH:])
        unexamined = max(0, len(landed) - _MOST_OF_A_RELEASE_BRANCH)
        return BranchDigest(branch, release, target, int(behind), len(own), series, tuple(suggestions), unexamined)

    def _target(self, branch: Branch, release: Release | None, *, is_default: bool) -> Target | None:
        """A release branch of the fork stays with its series, so 1.2.0 is held against 1.2.5, and not against 1.3."""
        if followed := self._locator.policy.follow.branches.get(branch.name):
            return find_target(self._refs, followed)
        if not release:
            return Target("default branch", self._refs["default"], is_release=False) if is_default else None
        later = [each for each in final_releases(self._refs) if is_default or _series(each) == _series(release)]
        return Target(later[-1].tag, later[-1].sha, is_release=True) if later else None

    def _release_branch(self, branch: Branch, release: Release | None) -> str | None:
        """The one that the branch follows, or the one named after its release's series, such as `release-1.2`."""
        followed = self._locator.policy.follow.branches.get(branch.name)
        names = [ref.removeprefix("heads/") for ref in self._refs if ref.startswith("heads/")]
        if followed and followed.upstream_branch in names:
            names = [followed.upstream_branch]
        else:
            names = [name for name in names if release and list(age_key(name)[1]) == _series(release)]
            names = [
                name for name in names if release and is_ancestor(self._git, release.sha, self._refs[f"heads/{name}"])
            ]
        tips = {name: self._refs[f"heads/{name}"] for name in sorted(names, key=len)}
        return next(
            (name for name, tip in tips.items() if tip != self._refs["default"] and self._history.get(tip)), None
        )

    def _suggestions(self, branch: Branch, own: list[Commit], landed: list[Wanted]) -> Iterator[Suggestion]:
        """A change stays on the list unless the branch descends from it, or is proved to have it."""
        locator = self._locator
        motives, follows = self._follow_ups(own, {each.landing.after for each in landed})
        shas = motives.keys() - ancestors_among(self._git, motives, branch.sha)
        wanted = {
            x.landing.after: x for x in (*wanted_commits(locator.upstream, locator.commits(sorted(shas))), *landed)
        }
        changes = [change_of(locator, each) for each in wanted.values()]
        presences = (found[branch.sha] for found in locator.locate(changes, [branch.sha], explain=False))
        lacked = [
            Gap((change,), presence, each.number or None, (each.reference,))
            for each, change, presence in zip(wanted.values(), changes, presences, strict=True)
            if not presence.is_proved
        ]
        gaps = with_advisories(locator, lacked, self._catalogue)
        for gap, commits in zip(gaps, commits_of(locator, gaps), strict=True):
            sha = gap.first.commit.sha
            [query] = locator.read(gap.changes)
            is_minor = query.is_all_aside or looks_like_a_release(locator, query)
            names_a_flaw = any(may_name_a_flaw(text) for text in (gap.first.title, *(x.message for x in commits)))
            yield Suggestion(
                wanted[sha],
                motives.get(sha, "minor" if is_minor else "release-branch"),
                gap.first.commit.committed_at,
                tuple(follows[sha]),
                gap.is_security or names_a_flaw or any(map(self._is_security_fix, follows[sha])),
                all(map(locator.rules.is_note, locator.trial(gap.first.span, branch.sha).conflicts)),
            )

    def _follow_ups(
        self, own: Iterable[Commit], on_release_branch: set[str]
    ) -> tuple[dict[str, Motive], dict[str, list[HistoryEntry]]]:
        """By the commit that landed each: whether it reverts or fixes, and which of the branch's picks."""
        motives: dict[str, Motive] = {}
        follows: dict[str, list[HistoryEntry]] = defaultdict(list)
        for picked in self._picked(own):
            relations: dict[Motive, list[str]] = {
                "revert": [later.sha for later in self._history.reverts_of(picked)],
                "fix": [later.sha for later in self._history.fixes_of(picked)],
            }
            for motive, shas in relations.items():
                entries = list(filter(None, map(self._history.get, shas)))
                # Upstream's backports of a fix say the same as the fix, and are meant for other branches.
                nearest = [x for x in entries if x.landing in on_release_branch] or [x for x in entries if x.on_default]
                for entry in nearest or entries:
                    motives.setdefault(entry.landing, motive)
                    follows[entry.landing] += [] if picked in follows[entry.landing] else [picked]
        return motives, follows

    def _picked(self, own: Iterable[Commit]) -> list[HistoryEntry]:
        """Upstream's changes that the branch's commits cite, less those that a later commit says it reverts."""
        found: dict[HistoryEntry, None] = {}
        for commit in own:
            reading = self._locator.convention.read(commit.message)
            claim = reading.claim
            by_number = self._landing_of(claim.number) if claim and claim.number and not claim.repository else None
            for entry in filter(None, (by_number, *map(self._history.named, (*reading.commits, *reading.mentioned)))):
                if claim and claim.revert:
                    found.pop(entry, None)
                else:
                    found[entry] = None
        return list(found)

    def _landing_of(self, number: int) -> HistoryEntry | None:
        """A rebase merge leaves no number in the history, so GitHub is asked."""
        if entry := self._history.landing_of(number):
            return entry
        upstream = self._locator.upstream
        landing = upstream.landings(upstream.pulls([number]).values()).get(number)
        return self._history.get(landing.after) if landing else None

    def _is_security_fix(self, entry: HistoryEntry) -> bool:
        """A fix of a security fix shows that the flaw is still there."""
        is_recorded = self._catalogue and self._catalogue.fixed_by(entry.number, [entry.sha, entry.landing])
        return bool(is_recorded) or may_name_a_flaw(self._locator.commit(entry.sha).message)


def _series(release: Release) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release.version)[:2]]
