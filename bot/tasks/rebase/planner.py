"""Gathering the facts on a branch's commits, one after another, as the rebase would meet them."""

import shlex
import time
from collections.abc import Iterable
from dataclasses import replace

from bot.base.errors import BadArgument, Unavailable
from bot.changes import Change, Locator, OriginFinder, Presence, Prover
from bot.git.lineage import Lineage, own_commits
from bot.git.objects import Commit, ancestors_among, existing, is_ancestor, merge_base
from bot.git.patches import iter_changed_files
from bot.git.run import GitError, MissingObjects, lines
from bot.git.workbench import Workbench
from bot.project.config.policy import Policy
from bot.project.conventions import convention_of
from bot.project.deps.vendoring import holds_versions, is_vendored
from bot.project.repository import UNNAMED, ForkRepository, UpstreamFor
from bot.project.upstream.source import ClonedUpstream
from bot.tasks.pick.executor import Executor
from bot.tasks.pick.generated import GeneratedSettler
from bot.tasks.pick.steps import Step
from bot.tasks.pick.wanted import Wanted, change_of, wanted_commit
from bot.tasks.rebase.decide import decide, needs_trial
from bot.tasks.rebase.model import Action, Attempt, Audit, CommitFacts, Item, Revision
from bot.tasks.rebase.old_base import old_base
from bot.tasks.rebase.reverts import find_reverts, find_undone_rebases
from bot.tasks.validate.dependencies import precedents_for
from bot.tasks.validate.examine import examine
from bot.tasks.validate.model import Evidence
from bot.tasks.validate.oversize import refuse_oversized
from bot.tasks.validate.verdict import settles_origin


def plan_rebase(
    bench: Workbench,
    fork: ForkRepository,
    upstream_for: UpstreamFor,
    policy: Policy,
    branch: Revision,
    onto: Revision,
    *,
    earlier: Iterable[str],
    fork_name: str | None,
    server_url: str,
) -> Audit:
    """`earlier` are commits of the fork to leave out, with all before them. The name and the URL serve for links."""
    upstream = upstream_for(UNNAMED)
    target = onto.sha
    if not merge_base(bench.git, branch.sha, target):
        raise BadArgument(f"{branch.name} and {onto.name} have no commit in common; is that the right upstream?")
    lineage = own_commits(bench.git, branch.sha, [target, *upstream.tips.all, *earlier])
    refuse_oversized(bench.git, lineage.commits, lambda: upstream)
    planner = _Planner(fork, upstream_for, policy, bench, target, lineage)
    items = planner.run()
    base = planner.old_base(branch.sha)
    bases = [sha for sha in lineage.bases if upstream.history.get(sha)]
    lacking = bench.git.text("rev-list", "--count", "--no-merges", "--stdin", stdin=lines([*bases, f"^{target}"]))
    offline = isinstance(upstream, ClonedUpstream)
    source = str(upstream.git.directory) if offline else f"{server_url}/{upstream.name}.git"
    return Audit(
        branch=branch,
        onto=onto,
        items=tuple(items),
        superseded=lineage.superseded,
        upstream_only=int(lacking),
        fork=fork_name,
        upstream=upstream.name,
        server_url=server_url,
        fetch_from=None if existing(fork.git, [target]) else shlex.quote(source),
        made_at=time.time(),
        convention=convention_of(policy),
        base=base,
    )


class _Planner:
    def __init__(
        self,
        fork: ForkRepository,
        upstream_for: UpstreamFor,
        policy: Policy,
        bench: Workbench,
        target: str,
        lineage: Lineage,
    ) -> None:
        self._fork = fork
        self._upstream_for = upstream_for
        self._bench = bench
        self._target = target
        self._lineage = lineage
        # Dropping a commit takes proof, whatever the fork asks of new picks.
        self._policy = policy.model_copy(update={"content": "related"})
        self._upstream = upstream_for(UNNAMED)
        self._locator = Locator(bench, self._upstream, policy)
        self._prover = Prover(bench, self._locator.rules, precedents_for(fork, self._upstream, policy, bench))
        # Commits are tried on top of those kept before them, since one carry often edits the files of another.
        self._kept = Executor(bench, target, GeneratedSettler(bench, self._locator.rules, []))
        self._never_merged = self._history_of_target(lineage.bases)
        # A fork that merges upstream may have older carries whose twins it has merged since.
        since_first_commit = self._history_of_target(commit.sha for commit in lineage.commits[:1])
        self._finder = OriginFinder(self._upstream, self._locator.comparer, among=since_first_commit)
        history = self._upstream.history
        self._undone_rebases = find_undone_rebases(bench.git, lineage.commits, lambda sha: bool(history.get(sha)))

    def old_base(self, tip: str) -> str:
        return old_base(self._locator, tip, self._lineage, self._undone_rebases.values())

    def run(self) -> list[Item]:
        lineage = self._lineage
        listed = [c for c in lineage.commits if c.sha not in lineage.one_sided and not self._is_plain_merge(c)]
        everything = {commit.sha: self._first_look(commit) for commit in listed}
        for (_, sha), files in iter_changed_files(self._bench.git, [c.span for c in listed if not c.is_merge]):
            everything[sha].files = tuple(files)
            everything[sha].is_empty = not files
        rebases = self._undone_rebases
        for sha, undone in find_reverts(self._bench, lineage.commits, rebases).items():
            everything[sha].undoes = undone
            for commit in undone:
                everything[commit.sha].undone_by = everything[sha]
        for sha, merge in rebases.items():
            everything[sha].undoes_rebase = merge
        # Picks of one pull request are judged by their sum, to which a reverted attempt does not belong.
        self._judge_picks([facts for facts in everything.values() if facts.undone_by])
        self._judge_picks([facts for facts in everything.values() if not facts.undone_by])
        self._read_ahead([facts for facts in everything.values() if needs_trial(facts)])
        items = []
        for facts in everything.values():
            if facts.undoes:
                facts.undoes_targets = any(self._target_brings(everything[c.sha]) for c in facts.undoes)
            tried = needs_trial(facts)
            if tried:
                self._try(facts)
            items.append(decide(facts))
            if tried and items[-1].action is not Action.DROP and not facts.problem:
                self._kept.apply_despite_conflicts([Step(facts.commit, "", patches_vendor=facts.patches_vendor)])
        return items

    def _first_look(self, commit: Commit) -> CommitFacts:
        reading = convention_of(self._policy).read(commit.message)
        return CommitFacts(commit, reading, may_lack_prefix=self._policy.unprefixed == "approve")

    def _is_plain_merge(self, commit: Commit) -> bool:
        """A rebase loses nothing by leaving such a merge out."""
        try:
            return self._bench.is_clean_merge(commit)
        except MissingObjects:
            return False

    def _judge_picks(self, everything: list[CommitFacts]) -> None:
        picks = [
            facts
            for facts in everything
            if facts.claim and facts.claim.kind == "pick" and not facts.claim.revert and not facts.commit.is_merge
        ]
        report = examine(self._fork, [facts.commit for facts in picks], self._policy, self._upstream_for)
        in_target = self._in_target(sha for each in report.judgements for sha in each.evidence.landed_as)
        for facts, judgement in zip(picks, report.judgements, strict=True):
            evidence = judgement.evidence
            facts.judgement = judgement
            facts.cites_other_repository = evidence.repository != (self._policy.upstream or "")
            facts.released = bool(evidence.landed_as) and in_target.issuperset(evidence.landed_as)

    def _read_ahead(self, everything: list[CommitFacts]) -> None:
        self._locator.read([_own_change(facts) for facts in everything if _sets_versions(facts)])
        released = (facts.judgement for facts in everything if facts.released and not facts.cites_other_repository)
        compared = [each.evidence for each in released if each and each.evidence.comparison]
        self._locator.commits([sha for evidence in compared for sha in evidence.landed_as])  # in one process
        self._at_target([change for evidence in compared for change in self._cited(evidence)])

    def _at_target(self, changes: list[Change]) -> list[Presence]:
        return [found[self._target] for found in self._locator.locate(changes, [self._target], explain=False)]

    def _attempt(self, facts: CommitFacts) -> Attempt:
        tree = self._kept.tree
        try:
            merged = self._bench.pick(facts.commit.span, tree)
        except GitError as error:
            return Attempt(problem=str(error))
        own = {file.path for file in facts.files}
        # Only a pick's idle files matter. If a file has another name there, its old name tells nothing.
        is_plain = (
            facts.judgement and not merged.is_rough and (merged.clean or merged.conflicts) and merged.paths <= own
        )
        idle = frozenset(own - merged.paths if is_plain else ())
        return Attempt(tuple(merged.conflicts), merged.clean and merged.tree == tree, merged.is_rough, idle=idle)

    def _try(self, facts: CommitFacts) -> None:
        facts.trial = self._attempt(facts)
        facts.is_in_target = facts.trial.is_no_op and self._locator.has_all_of(_own_change(facts), self._target)
        if facts.is_in_target or facts.undoes or facts.problem:
            return
        try:
            self._hold_versions_against_target(facts)
            if _sets_versions(facts) and (facts.bump_covered or any(map(is_vendored, facts.trial.conflicts))):
                facts.patched = tuple(self._prover.patches_beside_bump(facts.commit.span))
            self._hold_pick_against_target(facts)
            # A commit that applies cleanly changes the target, so the target cannot have it.
            if facts.trial.conflicts and decide(facts).action is not Action.DROP:
                self._find_origin(facts)
        except Unavailable as error:
            facts.trial = replace(facts.trial, problem=str(error))

    def _hold_versions_against_target(self, facts: CommitFacts) -> None:
        """The commits kept so far may use modules that the target does not. What they vendor is to be made again."""
        change = _own_change(facts)
        has_versions = self._locator.has_versions
        if not _sets_versions(facts) or not has_versions(change, self._target):
            return
        if has_versions(change, self._kept.tree, with_vendor=False):
            [query] = self._locator.read([change])
            facts.bump_covered = True
            if all(file.generated for file in (*query.code, *query.aside)):
                facts.is_passed = self._at_target([change])[0].is_proved

    def _hold_pick_against_target(self, facts: CommitFacts) -> None:
        evidence = facts.judgement.evidence if facts.judgement else None
        if not evidence or not evidence.comparison or facts.cites_other_repository:
            return
        changes = self._cited(evidence)
        if facts.released:
            facts.repeats_history = not all(presence.is_proved for presence in self._at_target(changes))
        elif evidence.comparison.content != "identical" or not facts.trial.applies:
            facts.released = all(self._locator.has_all_of(change, self._target) for change in changes)

    def _cited(self, evidence: Evidence) -> list[Change]:
        if evidence.cited:
            return [self._upstreams_change(entry.sha) for entry in evidence.cited]
        assert evidence.pull
        landing = self._upstream.landings([evidence.pull])[evidence.pull.number]
        return [change_of(self._locator, Wanted(self._upstream, landing, None))]

    def _upstreams_change(self, sha: str) -> Change:
        return change_of(self._locator, wanted_commit(self._upstream, self._locator.commit(sha)))

    def _find_origin(self, facts: CommitFacts) -> None:
        commit = facts.commit
        origins = [
            origin
            for origin in self._finder.candidates(commit, facts.reading)
            # What the fork had before it made the commit cannot stand in for that commit.
            if self._in_target([origin.sha]) and not self._came_before(origin.sha, commit)
        ]
        origins.sort(key=lambda origin: (origin.comparison.exact, origin.comparison.share), reverse=True)
        # The same lines may stand elsewhere in the file, so only a trial proves a twin.
        twin = next((o for o in origins if self._locator.has_all_of(_own_change(facts), o.sha)), None)
        # Two edits of one line share half their lines, so a loose likeness is not worth a word.
        if best := twin or next((o for o in origins if settles_origin(o.comparison)), None):
            facts.origin = best
            facts.origin_is_twin = bool(twin)
            is_undone = bool(twin) and not self._at_target([self._upstreams_change(best.sha)])[0].is_proved
            facts.origin_reverted = is_undone or bool(self._upstream.history.reverts(best.number, [best.sha]))

    def _came_before(self, sha: str, commit: Commit) -> bool:
        return sha not in self._never_merged and is_ancestor(self._bench.git, sha, commit.sha)

    def _in_target(self, shas: Iterable[str]) -> set[str]:
        """The commits that the target descends from. Listing its whole history would take longer."""
        asked = set(shas)
        return asked & self._never_merged | ancestors_among(self._bench.git, asked - self._never_merged, self._target)

    def _history_of_target(self, excluded: Iterable[str]) -> set[str]:
        revisions = lines([self._target, *(f"^{sha}" for sha in excluded)])
        return set(self._bench.git.text("rev-list", "--stdin", stdin=revisions).split())

    def _target_brings(self, undone: CommitFacts) -> bool:
        reverts = undone.judgement.evidence.reverts if undone.judgement else ()
        if undone.released and not self._in_target(revert.sha for revert in reverts):
            return True
        is_no_op = self._attempt(undone).is_no_op
        return is_no_op and self._locator.has_all_of(_own_change(undone), self._target)


def _own_change(facts: CommitFacts) -> Change:
    return Change(facts.commit, facts.commit.subject)


def _sets_versions(facts: CommitFacts) -> bool:
    return any(holds_versions(file.path) for file in facts.files)
