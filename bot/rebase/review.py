"""Judging a range, with the review of what it loses and adds if it is a rebase."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from bot.base.errors import BotError, Unavailable
from bot.config.policy import Policy
from bot.conventions import convention_of
from bot.git.lineage import own_commits
from bot.git.mirror import is_damage
from bot.git.objects import Commit, is_ancestor, object_ids, read_commits
from bot.git.patches import FileChange, Patch, Span, iter_changed_files, read_patches
from bot.git.run import EMPTY_TREE, GitError
from bot.git.workbench import Workbench
from bot.picks.compare.differences import within
from bot.picks.compare.manifests import is_hand_patch, is_vendored
from bot.picks.compare.model import excerpts
from bot.picks.compare.paths import PathRules
from bot.picks.examine import UNNAMED, Fork, UpstreamFor, examine
from bot.picks.model import Judgement, Report, Role, Verdict
from bot.picks.rebase_review import Carry, Fate, RebaseReview
from bot.picks.verdict import judge
from bot.rebase.fates import Fates, OldCommit, Part, lines_of, trace
from bot.rebase.interdiff import interdiff, lost_patches, renamed_lines
from bot.rebase.modules import Modules
from bot.rebase.release_branch import left_behind
from bot.rebase.reverts import find_undone_rebases
from bot.rebase.shape import recognise, tag_of

_MOST_LINES = 20_000
_MOST_BASES = 12


def examine_range(
    fork: Fork, base: str, commits: Sequence[Commit], policy: Policy, upstream_for: UpstreamFor
) -> Report:
    """`commits` are what the head adds to `base`, parents first."""
    try:
        upstream = upstream_for(policy.upstream or UNNAMED)
        upstream.open()
        shape = recognise(fork.git, commits, lambda sha: bool(upstream.history.get(sha)))
    except (BotError, sqlite3.Error) as error:
        report = examine(fork, commits, policy, upstream_for)
        # If that went well after all, a rebase would pass without its review.
        is_rebase = any(judgement.evidence.in_upstream for judgement in report.judgements)
        return _unchecked(report, error) if is_rebase else report
    if not shape:
        return examine(fork, commits, policy, upstream_for)
    try:
        with Workbench(fork.git, upstream.git) as bench:
            reviewer = _Reviewer(fork, upstream_for, policy, bench, base, shape.target)
            own = [commit for commit in commits if not commit.is_merge and not upstream.history.get(commit.sha)]
            review, replays = reviewer.review(commits[-1].sha), reviewer.replays(own)
    except Unavailable as error:
        if is_damage(error):
            raise
        return _unchecked(examine(fork, commits, policy, upstream_for, shape.joins), error)
    report = examine(fork, commits, policy, upstream_for, shape.joins | replays)
    judgements = list(report.judgements)
    if review.loses:
        # On the join, whose files are all that the rebase touches, so that it takes an approver of them all.
        place = max(range(len(commits)), key=lambda index: (commits[index].sha in shape.joins, index))
        evidence = replace(judgements[place].evidence, answers_for_loss=True)
        judgements[place] = judge(evidence, policy.content, convention_of(policy))
    return replace(report, judgements=tuple(judgements), rebase=review)


def _unchecked(report: Report, error: Exception) -> Report:
    *others, last = report.judgements
    evidence = replace(last.evidence, problem=f"the rebase could not be reviewed: {error}")
    return replace(report, judgements=(*others, Judgement(evidence, Verdict.ERROR, "unchecked")))


class _Reviewer:
    def __init__(
        self, fork: Fork, upstream_for: UpstreamFor, policy: Policy, bench: Workbench, base: str, target: str
    ) -> None:
        self._fork, self._upstream_for, self._policy = fork, upstream_for, policy
        self._bench, self._git, self._base, self._target = bench, bench.git, base, target
        self._upstream = upstream_for(policy.upstream or UNNAMED)
        self._rules = PathRules(policy.generated, policy.owners_filenames)
        self._lineage = own_commits(bench.git, base, self._upstream.tips.all)
        self._commits = [commit for commit in self._lineage.commits if not commit.is_merge]
        self._undone = find_undone_rebases(bench.git, self._lineage.commits, self._is_upstreams)
        self._patches = self._read(commit.span for commit in self._commits if commit.sha not in self._undone)

    def review(self, head: str) -> RebaseReview:
        result, conflicts = self._what_would_land(head)
        old, new = (self._old_base(), self._base), (self._target, result)
        patches = self._read([old, new])
        files = dict(iter_changed_files(self._git, [commit.span for commit in self._commits]))
        commits = [self._old_commit(commit, files[commit.span]) for commit in self._commits]
        findings = interdiff(self._bench, patches[old], patches[new], old, new, self._rules)
        by_hand = self._hand_patches(commits, files)
        findings |= lost_patches(self._git, by_hand, self._base, result)
        modules = Modules(self._git, patches[old], patches[new], self._base, new)
        before, after = ({*lines_of(patches[span].files), *lines_of(by_hand)} for span in (old, new))
        parts = trace(findings, commits, before, renamed_lines(self._git, patches[old]))
        self._note_what_is_upstream(part.without_excused(modules.is_outgrown) for part in parts)
        parts = [part.without_excused(modules.is_outgrown) for part in parts]
        fates = Fates(commits, parts, before, after)
        generated = self._fates_of_generated([commit for commit in commits if not commit.lines], result)
        lost = [part for part in parts if part.lost or part.difference.cut]
        added = [part for part in parts if part.new and not part.lost and not part.difference.cut]
        behind, unexamined = (
            left_behind(self._upstream, old[0], self._target, self._rules) if old[0] != EMPTY_TREE else ([], 0)
        )
        return RebaseReview(
            self._base,
            self._target,
            tag_of(self._upstream.refs(), self._target),
            tuple(Carry(c.commit.sha, c.commit.subject, generated.get(c.commit.sha) or fates.of(c)) for c in commits),
            tuple(within((part.difference for part in lost), _MOST_LINES)),
            tuple(within((modules.marked(part.difference) for part in added), _MOST_LINES)),
            excerpts((part.difference.path, part.lost) for part in parts),
            excerpts((part.difference.path, part.new) for part in parts),
            tuple(modules.rows),
            tuple(behind),
            unexamined,
            conflicts,
        )

    def replays(self, commits: Sequence[Commit]) -> dict[str, Role]:
        """Those with the subject and the very lines of an old commit."""

        def content(commit: Commit, patch: Patch) -> object:
            return commit.subject, frozenset(Counter(lines_of(f for f in patch.files if not f.generated)).items())

        old = {content(commit, self._patches[commit.span]) for commit in self._commits if commit.span in self._patches}
        subjects = {commit.subject for commit in self._commits}
        alike = [commit for commit in commits if commit.subject in subjects]
        patches = self._read(commit.span for commit in alike)
        return {c.sha: "replay" for c in alike if not patches[c.span].too_large and content(c, patches[c.span]) in old}

    def _what_would_land(self, head: str) -> tuple[str, bool]:
        """A commit on the target with those files, and whether the head conflicts with the base."""
        merged = None
        if not is_ancestor(self._git, self._base, head):
            try:
                merged = self._bench.merge(self._base, head)
            except GitError:
                if self._git.complete:
                    raise
                merged = self._bench.merge(self._base, head, find_renames=False)
        tree = merged.tree if merged and merged.clean else head
        return self._bench.commit(tree, self._target), merged is not None and not merged.clean

    def _old_base(self) -> str:
        """The upstream commit whose files the old branch has. After a reverted rebase, ancestry would mislead."""
        bases = set(self._lineage.bases)
        if bases and self._lineage.commits:
            bases = set(self._git.text("merge-base", "--independent", *sorted(bases)).split())
        for merge in self._undone.values():
            bases.update(filter(None, [self._upstream_under(merge.parent)]))
        newest = sorted(read_commits(self._git, bases).values(), key=lambda commit: -commit.committed_at)[:_MOST_BASES]
        if len(newest) < 2:
            return newest[0].sha if newest else EMPTY_TREE
        distances = dict(
            iter_changed_files(self._git, [(commit.sha, self._base) for commit in newest], self._rules.not_vendored)
        )
        return min(distances, key=lambda span: len(distances[span]))[0]

    def _upstream_under(self, commit: str) -> str | None:
        bases = read_commits(self._git, own_commits(self._git, commit, self._upstream.tips.all).bases).values()
        return max(bases, key=lambda base: base.committed_at).sha if bases else None

    def _old_commit(self, commit: Commit, files: Sequence[FileChange]) -> OldCommit:
        reading, paths = convention_of(self._policy).read(commit.message), {file.path for file in files}
        if commit.sha in self._undone:
            return OldCommit(commit, [], (), is_drop=True)
        is_drop = bool(reading.claim and reading.claim.kind == "drop" and not reading.claim.revert)
        source = (file for file in self._patches[commit.span].files if not file.generated)
        return OldCommit(commit, lines_of(source), paths, is_drop)

    def _hand_patches(self, commits: Iterable[OldCommit], files: Mapping[Span, list[FileChange]]) -> list[FileChange]:
        """Edits to vendored code, or to nothing but generated files. Their lines then count among their commits'."""

        def is_edited(path: str, old: OldCommit) -> bool:
            return self._rules.is_generated(path) and (is_vendored(path) or not old.lines)

        patching = [old for old in commits if any(is_edited(path, old) for path in old.paths) and not old.is_drop]
        patching = [old for old in patching if is_hand_patch(files[old.commit.span])]
        patches = read_patches(self._git, [old.commit.span for old in patching], lambda _: False)
        found = []
        for old in patching:
            edited = [file for file in patches[old.commit.span].files if is_edited(file.path, old)]
            old.lines += lines_of(edited)
            found += edited
        return found

    def _note_what_is_upstream(self, parts: Iterable[Part]) -> None:
        """Upstream may have edited a change since it took it in, so that its lines are no longer to be found."""
        suspects = {old.commit.sha: old for part in parts for line in part.lost if (old := part.writers.get(line))}
        commits = [commit for commit in self._commits if commit.sha in suspects]
        policy = self._policy.model_copy(update={"content": "related", "go_proxy": None})
        for judgement in examine(self._fork, commits, policy, self._upstream_for).judgements if commits else ():
            evidence, old = judgement.evidence, suspects[judgement.commit.sha]
            cited, origin = evidence.comparison, evidence.origin
            landed = evidence.landed_as if evidence.repository == (policy.upstream or UNNAMED) else ()
            is_taken_in = bool(landed) and all(self._is_new_in_target(sha, old) for sha in landed)
            if cited and cited.related and not evidence.reverts and is_taken_in:
                old.is_upstream = True
                old.own_lines = {(excerpt.path, line) for excerpt in cited.foreign for line in excerpt.lines}
            elif origin and origin.comparison.exact and self._is_new_in_target(origin.sha, old):
                old.is_upstream = not self._upstream.history.reverts(origin.number, [origin.sha])

    def _is_new_in_target(self, sha: str | None, old: OldCommit) -> bool:
        """What the fork had before it made the commit cannot stand in for that commit."""
        return bool(
            sha and is_ancestor(self._git, sha, self._target) and not is_ancestor(self._git, sha, old.commit.sha)
        )

    def _fates_of_generated(self, commits: Sequence[OldCommit], result: str) -> dict[str, Fate]:
        """Commits without a line of source go by their files, whose content a tool rewrites at every rebase."""
        paths = {old.commit.sha: sorted(old.paths)[:200] for old in commits}
        names = (
            f"{tip}:{path}" for tip in (self._base, self._target, result) for each in paths.values() for path in each
        )
        ids = object_ids(self._git, names)

        def fate(old: OldCommit) -> Fate:
            had = [path for path in paths[old.commit.sha] if f"{self._base}:{path}" in ids]
            own = [path for path in had if ids.get(f"{result}:{path}") != ids.get(f"{self._target}:{path}")]
            if old.is_drop:
                return "dropped"
            if not had:
                return "superseded"
            if own:
                return "kept"
            return "upstream" if any(f"{result}:{path}" in ids for path in had) else "lost"

        return {old.commit.sha: fate(old) for old in commits}

    def _read(self, spans: Iterable[Span]) -> dict[Span, Patch]:
        return read_patches(self._git, spans, self._rules.is_generated, self._rules.not_vendored)

    def _is_upstreams(self, sha: str) -> bool:
        return bool(self._upstream.history.get(sha))
