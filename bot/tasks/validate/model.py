"""What was found out about each commit, and the verdict on it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from bot.changes import Comparison, Origin, Proof, TakenOut
from bot.git.objects import Commit
from bot.git.patches import Span
from bot.project.conventions.model import Reading
from bot.project.deps.bumps import Bump
from bot.project.deps.vendoring import Mismatch, Vendoring
from bot.project.upstream.history import HistoryEntry, LaterCommit
from bot.project.upstream.model import UpstreamPull
from bot.tasks.validate.rebase_review import RebaseReview


class Verdict(StrEnum):
    """Worst first."""

    ERROR = "error"
    INVALID = "invalid"
    NEEDS_APPROVAL = "needs-approval"
    VALID = "valid"


Reason = Literal[
    "unchecked",
    "root-author",
    "near-miss",
    "no-prefix",
    "unprefixed",
    "fixup",
    "absent",
    "issue",
    "wrong-number",
    "conflict-markers",
    "carry",
    "drop",
    "revert",
    "merge",
    "foreign-repository",
    "open",
    "closed",
    "unlisted",
    "scratch-branch",
    "reverted",
    "too-large",
    "unrelated",
    "guarded",
    "misplaced",
    "downgrade",
    "stale-vendor",
    "vendor-differs",
    "vendor-unchecked",
    "too-many-differences",
    "incomplete",
    "taken-out",
    "draft",
    "adapted",
    "merged",
    "upstream-commit",
    "clean-merge",
    "join",
    "replayed",
    "rebase-loses",
    "automation",
    "own",
    "uncited",
    "wrong-commit",
    "ambiguous",
    "unvouched",
    "inherited",
    "withdrawn",
    "unaccounted",
]
# The pick is upstream's change but for some differences, so whoever can judge those may accept it.
FOR_A_REVIEWER: tuple[Reason, ...] = ("misplaced", "adapted", "incomplete", "too-many-differences")


# A commit's part in a rebase: it ties the old history on and takes none of its files, it merges that history with
# upstream's, or it is an old commit again.
RebaseRole = Literal["tie", "join", "replay"]


@dataclass(frozen=True)
class Unvouched:
    """A citation of a commit that is on no trusted upstream branch."""

    # As it was written.
    cited: str
    # Upstream's default branch at the time. Once that moves, it may have the change under another id.
    default_tip: str
    # Too short to name one commit.
    is_ambiguous: bool = False
    # Upstream's other branches that have it.
    branches: tuple[str, ...] = ()


@dataclass(frozen=True)
class Fold:
    """How a commit that amends an earlier one is made a part of that."""

    target: Commit
    # Merges follow the target, and a rebase must keep them.
    has_merges: bool
    # It is a reviewer's suggestion, which git cannot place by its subject.
    is_suggestion: bool = False
    # The commit after which the range has only suggestions for this target, if it ends so.
    follows: str | None = None


@dataclass
class Evidence:
    """Filled in step by step. What a step could not find out is in `problem`."""

    commit: Commit
    reading: Reading
    # The upstream that the subject cites; None if the policy does not allow that repository.
    repository: str | None = None
    in_upstream: bool = False
    clean_merge: bool = False
    pull: UpstreamPull | None = None
    landed: bool = False
    landed_on_default: bool = False
    comparison: Comparison | None = None
    # Sources of replaced modules that neither upstream's change nor a branch of the fork uses.
    new_sources: tuple[str, ...] = ()
    origin: Origin | None = None
    # The cited pull request has not merged, but this is what it proposes.
    is_proposed: bool = False
    reverts: tuple[LaterCommit, ...] = ()
    all_fixes: tuple[LaterCommit, ...] = ()
    # Those that are not picked along with it.
    fixes: tuple[LaterCommit, ...] = ()
    # Upstream's changes that vouch for it, and what upstream's tip has lost of each.
    changes: tuple[Span, ...] = ()
    all_taken_out: dict[Span, tuple[TakenOut, ...]] = field(default_factory=dict)
    # Of that, what the range does not take out too: each file, and the commit that did it.
    taken_out: tuple[tuple[str, LaterCommit], ...] = ()
    # It is the newest of upstream's own commits that the range brings in.
    target: HistoryEntry | None = None
    # For a commit that is no pick: the versions that it moves, and whether its vendored files are those versions.
    own_bump: Bump = field(default_factory=Bump)
    vendor_proof: Proof | None = None
    problem: str | None = None
    # None unless it changes the version of a vendored Go module.
    vendoring: Vendoring | None = None
    # Those of the comparison's that no later commit of the range puts right.
    mismatches: tuple[Mismatch, ...] = ()
    # The comment has no room for all of its differences.
    crowded_out: bool = False
    role: RebaseRole | None = None
    # The range is a rebase that loses something, and this commit is what an approver accepts that by.
    answers_for_loss: bool = False
    # Upstream is the project's own default branch.
    in_own_project: bool = False

    # The commits that its message cites, and that it is held against.
    cited: tuple[HistoryEntry, ...] = ()
    # Further ones that it cites, and whose change it does not have.
    cited_in_vain: tuple[HistoryEntry, ...] = ()
    # Those that it cites, that did not count, and that the branch is not proved to have after it.
    cited_and_lacking: tuple[HistoryEntry, ...] = ()
    unvouched: Unvouched | None = None
    # The hint by which it cites, if it has no citation in a fixed form.
    hint: str | None = None
    # The policy lets the fork's own commits go without a prefix.
    may_lack_prefix: bool = False
    # It descends from what it cites.
    inherited: bool = False
    # Commits of the same pull request that the branch will lack.
    left_out: tuple[LaterCommit, ...] = ()
    # Those of them that took some of its lines out again, so that these never landed.
    withdrawn_by: tuple[LaterCommit, ...] = ()
    # Files to which it adds conflict markers.
    unresolved: tuple[str, ...] = ()
    fold: Fold | None = None

    @property
    def landed_as(self) -> tuple[str, ...]:
        """The commits by which a branch of upstream's has what is cited."""
        if self.cited:
            return tuple(entry.sha for entry in self.cited)
        return (self.pull.merge_commit,) if self.pull and self.pull.merge_commit else ()


@dataclass(frozen=True)
class Judgement:
    evidence: Evidence
    verdict: Verdict
    reason: Reason
    suggested_subject: str | None = None
    suggested_commit: str | None = None
    # The security advisories that name what it is a pick of as a fix.
    advisories: tuple[str, ...] = ()

    @property
    def commit(self) -> Commit:
        return self.evidence.commit

    @property
    def cited_number(self) -> int | None:
        reading = self.evidence.reading
        pull = self.evidence.pull
        if self.evidence.cited:
            hint = self.evidence.hint or ""
            return pull.number if pull else int(hint[1:]) if hint.startswith("#") else None
        return reading.claim.number if reading.claim and reading.well_formed else None

    @property
    def takes_reviewer(self) -> bool:
        """Whether it needs approval, and not a top-level approver's."""
        return self.reason in FOR_A_REVIEWER

    @property
    def paths_to_review(self) -> Sequence[str]:
        comparison = self.comparison if self.takes_reviewer else None
        return [*comparison.to_review, *comparison.misplaced] if comparison else ()

    @property
    def has_suggestion(self) -> bool:
        return bool(self.suggested_subject or self.suggested_commit)

    @property
    def cited_commit(self) -> str | None:
        """The citation that counted; of a squash, the last."""
        return self.evidence.cited[-1].sha if self.evidence.cited else None

    @property
    def comparison(self) -> Comparison | None:
        """The comparison with what the commit cites, or else with the origin that was found by its content."""
        evidence = self.evidence
        if evidence.origin and not evidence.comparison and (self.suggested_commit or not evidence.reading.claim):
            return evidence.origin.comparison
        return evidence.comparison if evidence.reading.well_formed or evidence.cited else None


@dataclass(frozen=True)
class Report:
    judgements: tuple[Judgement, ...]
    upstream: str | None
    rebase: RebaseReview | None = None
    # It is for readers who may not read upstream, so it has none of upstream's lines, and must quote no subject.
    withholds_upstream: bool = False

    @property
    def verdict(self) -> Verdict:
        found = {judgement.verdict for judgement in self.judgements}
        return next((verdict for verdict in Verdict if verdict in found), Verdict.VALID)

    @property
    def problem(self) -> str | None:
        """Why looking again may give a better answer."""
        return next(filter(None, (judgement.evidence.problem for judgement in self.judgements)), None)

    @property
    def doubts(self) -> frozenset[str]:
        """Short digests of what can come up without a new commit, and what no earlier acceptance covers."""
        evidence = [judgement.evidence for judgement in self.judgements]
        later = (commit for each in evidence for commit in (*each.reverts, *(by for _, by in each.taken_out)))
        reverts = sorted({commit.sha for commit in later})
        found = (reverts, self.rebase.losses if self.rebase else ())
        return frozenset(hashlib.sha256(ascii(each).encode()).hexdigest()[:10] for each in found if each)

    @property
    def paths_to_review(self) -> set[str]:
        """Where the picks that a reviewer can accept differ from upstream. A pick may leave such a file untouched."""
        return {path for judgement in self.judgements for path in judgement.paths_to_review}

    @property
    def has_withheld_lines(self) -> bool:
        compared = (judgement.comparison for judgement in self.judgements if judgement.comparison)
        return self.withholds_upstream and any(each.content in ("adapted", "partial") for each in compared)

    @property
    def needs_top_level(self) -> list[Judgement]:
        return [judgement for judgement in self.having(Verdict.NEEDS_APPROVAL) if not judgement.takes_reviewer]

    def passes(self, *, accepted: bool = False, overridden: bool = False) -> bool:
        """Whether the range may merge. Nothing lets through what could not be checked."""
        allowed = {Verdict.VALID: True, Verdict.NEEDS_APPROVAL: accepted or overridden, Verdict.INVALID: overridden}
        return allowed.get(self.verdict, False)

    def having(self, verdict: Verdict) -> list[Judgement]:
        return [judgement for judgement in self.judgements if judgement.verdict is verdict]
