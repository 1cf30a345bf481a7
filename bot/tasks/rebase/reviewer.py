"""Working out what a rebase loses, changes and adds."""

from collections import defaultdict
from collections.abc import Sequence

from bot.changes import Departure, Locator, Prover, compare_replay, excerpts, within
from bot.git.objects import Commit, is_ancestor
from bot.git.patches import Span, iter_changed_files
from bot.git.workbench import Workbench
from bot.project.config.policy import Policy
from bot.project.deps.vendoring import is_vendored
from bot.project.repository import UNNAMED, ForkRepository, UpstreamFor
from bot.tasks.rebase.dependencies import RebasedDependencies
from bot.tasks.rebase.fates import Attribution, Fates, OldCommit, Traced, lines_of
from bot.tasks.rebase.old_base import old_base
from bot.tasks.rebase.old_commits import OldCommits
from bot.tasks.rebase.release_branch import left_behind
from bot.tasks.rebase.reverts import find_undone_rebases
from bot.tasks.rebase.shape import tag_of
from bot.tasks.validate.dependencies import precedents_for
from bot.tasks.validate.examine import examine
from bot.tasks.validate.model import RebaseRole
from bot.tasks.validate.rebase_review import Carry, RebaseReview

_MOST_LINES = 20_000


class Reviewer:
    def __init__(
        self, fork: ForkRepository, upstream_for: UpstreamFor, policy: Policy, bench: Workbench, base: str, target: str
    ) -> None:
        self._fork = fork
        self._upstream_for = upstream_for
        self._policy = policy
        self._bench = bench
        self._git = bench.git
        self._base = base
        self._target = target
        self._upstream = upstream_for(policy.upstream or UNNAMED)
        self._locator = Locator(bench, self._upstream, policy)
        self._rules = self._locator.rules
        self._lineage = self._locator.lineages([base])[base]
        self._undone = find_undone_rebases(bench.git, self._lineage.commits, self._is_upstreams)
        self._old = OldCommits(self._locator, [c for c in self._lineage.commits if not c.is_merge], self._undone)

    def review(self, head: str) -> RebaseReview:
        """The result is held against git's replay of the fork's net change on the target."""
        result, conflicts = self._what_would_land(head)
        old = (old_base(self._locator, self._base, self._lineage, self._undone.values()), self._base)
        new = (self._target, result)
        dependencies = RebasedDependencies(self._git, self._rules, old, new)
        replayed = compare_replay(self._bench, old, new, dependencies.regenerated)
        departures = [
            departure
            for path, finding in sorted(replayed.findings.items())
            for departure in dependencies.without_met_versions(path, finding.departures)
        ]
        precedents = precedents_for(self._fork, self._upstream, self._policy, self._bench)
        prover = Prover(self._bench, self._rules, precedents)
        departures += self._old.lost_patches(set(replayed.excused), self._base, result, prover)
        traced, carries = self._trace(departures, old, new, dependencies.forks_paths)
        lost = [place for place in traced if place.lost or place.departure.is_cut]
        # How a conflict was resolved is shown even if nothing is lost or new there.
        others = [p for p in traced if not p.lost and not p.departure.is_cut and (p.new or not p.is_excused)]
        behind, unexamined = left_behind(self._locator, old, new)
        return RebaseReview(
            self._base,
            self._target,
            tag_of(self._upstream.refs(), self._target),
            carries,
            tuple(within((each for place in lost for each in place.departure.differences), _MOST_LINES)),
            tuple(within((dependencies.marked(each) for p in others for each in p.departure.differences), _MOST_LINES)),
            excerpts(((place.departure.path, [line for line, _ in place.lost]) for place in traced), _MOST_LINES),
            excerpts(((place.departure.path, place.new) for place in traced), _MOST_LINES),
            tuple(dependencies.rows),
            tuple(behind),
            unexamined,
            conflicts,
            tuple(replayed.excused),
            tuple(replayed.removed),
        )

    def _trace(
        self, departures: list[Departure], old: Span, new: Span, forks_paths: set[str]
    ) -> tuple[list[Traced], tuple[Carry, ...]]:
        commits = self._old.all
        net = self._old.read([old, new])
        vendored = self._old.read_vendored(
            {each.path for each in departures if each.lacking and is_vendored(each.path)}
        )
        before = lines_of([*net[old], *vendored])
        after = lines_of(net[new])
        attribution = Attribution(commits, before)
        fates = Fates(commits, before, after)
        losers = {writer for each in departures for _, writer in attribution.trace(each).lost}
        suspects = [c for c in commits if not c.is_drop and (c in losers or not fates.is_carried(c))]
        # A commit that only took out the fork's own lines changes nothing in the target, and yet is not upstream's.
        self._note_what_the_target_has([c for c in suspects if c in losers or fates.standing(c) or self._is_pick(c)])
        traced = list(map(attribution.trace, departures))
        by_writer = defaultdict(list)
        for place in traced:
            for writer in {writer for _, writer in place.lost}:
                by_writer[writer].append(place)
        found = ((c.commit, fates.of(c, by_writer[c], not forks_paths.isdisjoint(c.paths))) for c in commits)
        return traced, tuple(Carry(commit.sha, commit.subject, fate) for commit, fate in found)

    def _is_pick(self, old: OldCommit) -> bool:
        claim = self._locator.convention.read(old.commit.message).claim
        return bool(claim and claim.kind == "pick" and not claim.revert)

    def _note_what_the_target_has(self, suspects: list[OldCommit]) -> None:
        picks = [old.commit for old in suspects if self._is_pick(old)]
        policy = self._policy.model_copy(update={"content": "related", "go_proxy": None})
        judgements = examine(self._fork, picks, policy, self._upstream_for).judgements if picks else ()
        self._old.note_what_the_target_has(suspects, [judgement.evidence for judgement in judgements], self._target)

    def replays(self, commits: Sequence[Commit]) -> dict[str, RebaseRole]:
        """Those with the subject, the very lines and the vendored files of an old commit."""
        subjects = {commit.subject for commit in commits} & {old.commit.subject for old in self._old.all}
        old, new = ([c for c in side if c.subject in subjects] for side in ((x.commit for x in self._old.all), commits))
        spans = [commit.span for commit in (*old, *new)]
        patches = self._old.read(spans)
        listed = dict(iter_changed_files(self._git, spans))

        def content(commit: Commit) -> object:
            files = patches[commit.span]
            unread = frozenset(hunk.digest for file in files for hunk in file.hunks if hunk.text is None)
            vendored = frozenset((file.path, file.entries[1]) for file in listed[commit.span] if is_vendored(file.path))
            return commit.subject, frozenset(lines_of(files).items()), unread, vendored

        known = set(map(content, old))
        return {commit.sha: "replay" for commit in new if content(commit) in known}

    def _what_would_land(self, head: str) -> tuple[str, bool]:
        """A commit on the target with those files, and whether the head conflicts with the base."""
        merged = None if is_ancestor(self._git, self._base, head) else self._bench.merge(self._base, head)
        tree = merged.tree if merged and merged.clean else head
        return self._bench.commit(tree, self._target), merged is not None and not merged.clean

    def _is_upstreams(self, sha: str) -> bool:
        return bool(self._upstream.history.get(sha))
