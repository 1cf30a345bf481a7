"""From evidence to a verdict. No I/O."""

import re

from bot.changes import Comparison, Origin
from bot.project.conventions import DEFAULT_CONVENTION
from bot.project.conventions.model import Convention
from bot.tasks.validate.model import Evidence, Judgement, Reason, Verdict

# To overrule what the author wrote, another pull request must have nearly all of the commit's lines.
CONVINCING_SHARE = 0.8

_FIXUP = re.compile(r"(fixup|squash|amend)! ")


def judge(evidence: Evidence, content_policy: str, convention: Convention = DEFAULT_CONVENTION) -> Judgement:
    judgement = _judge_alone(evidence, content_policy, convention)
    if evidence.role == "replay" and judgement.verdict is Verdict.INVALID:
        # The fork let it in long ago, and whoever rebases has no reason to answer for it.
        return Judgement(evidence, Verdict.NEEDS_APPROVAL, "replayed")
    if evidence.answers_for_loss and (judgement.verdict is Verdict.VALID or judgement.takes_reviewer):
        return Judgement(evidence, Verdict.NEEDS_APPROVAL, "rebase-loses")
    return judgement


def _judge_alone(evidence: Evidence, content_policy: str, convention: Convention) -> Judgement:
    if evidence.in_upstream:
        # A release branch exists to stay behind its project's default branch.
        if evidence.in_own_project:
            return Judgement(evidence, Verdict.NEEDS_APPROVAL, "upstream-commit")
        return Judgement(evidence, *_decide_upstreams_own(evidence))
    verdict, reason = _decide(evidence, content_policy)
    suggestion = _suggestion(evidence, convention)
    commit = _other_commit(evidence) if reason in ("uncited", "wrong-commit") else None
    if evidence.unresolved and verdict not in (Verdict.ERROR, Verdict.INVALID):
        verdict = Verdict.INVALID
        reason = "conflict-markers"
    if evidence.commit.has_root_author and verdict not in (Verdict.ERROR, Verdict.INVALID):
        verdict = Verdict.INVALID
        reason = "root-author"
    return Judgement(evidence, verdict, reason, suggestion, commit)


def _decide_upstreams_own(evidence: Evidence) -> tuple[Verdict, Reason]:
    if evidence.target and evidence.problem:
        return Verdict.ERROR, "unchecked"
    doubts: dict[Reason, object] = {
        "reverted": evidence.reverts,
        "draft": evidence.withdrawn_by,
        "taken-out": evidence.taken_out,
    }
    doubt = next((reason for reason, holds in doubts.items() if holds), None)
    return (Verdict.NEEDS_APPROVAL, doubt) if doubt else (Verdict.VALID, "upstream-commit")


def is_fixup(evidence: Evidence) -> bool:
    """Upstream may have let one in, and a backport keeps its subject."""
    subject = evidence.commit.subject
    return bool(_FIXUP.match(subject)) and all(entry.subject != subject for entry in evidence.cited)


def _decide(evidence: Evidence, content_policy: str) -> tuple[Verdict, Reason]:
    claim = evidence.reading.claim
    if evidence.commit.is_merge:
        if evidence.problem:
            return Verdict.ERROR, "unchecked"
        if evidence.role:
            return Verdict.VALID if evidence.role == "tie" or evidence.clean_merge else Verdict.NEEDS_APPROVAL, "join"
        return (Verdict.VALID, "clean-merge") if evidence.clean_merge else (Verdict.NEEDS_APPROVAL, "merge")
    if is_fixup(evidence):
        return Verdict.INVALID, "fixup"
    if evidence.reading.commits or (not claim and evidence.reading.well_formed):
        return _decide_by_commit(evidence, content_policy)
    if not claim:
        # Without upstream's history, it cannot be told from one of upstream's own commits.
        if evidence.problem:
            return Verdict.ERROR, "unchecked"
        is_excused = evidence.may_lack_prefix and not _other_number(evidence)
        if is_excused:
            return Verdict.NEEDS_APPROVAL, "unprefixed"
        return Verdict.INVALID, "fixup" if evidence.fold and not _other_number(evidence) else "no-prefix"
    if not evidence.reading.well_formed:
        return Verdict.INVALID, "near-miss"
    if claim.revert:
        return Verdict.NEEDS_APPROVAL, "revert"
    if claim.kind != "pick":
        return Verdict.NEEDS_APPROVAL, claim.kind
    if evidence.repository is None:
        return Verdict.NEEDS_APPROVAL, "foreign-repository"
    return _decide_pick(evidence, content_policy)


def _decide_pick(evidence: Evidence, content_policy: str) -> tuple[Verdict, Reason]:
    pull = evidence.pull
    if evidence.problem or not pull or pull.state == "unknown":
        return Verdict.ERROR, "unchecked"
    if pull.state in ("absent", "issue"):
        return Verdict.INVALID, pull.state
    if _other_number(evidence):
        return Verdict.INVALID, "wrong-number"
    if pull.state != "merged":
        return Verdict.NEEDS_APPROVAL, pull.state
    if not evidence.landed:
        return Verdict.NEEDS_APPROVAL, "scratch-branch"
    return _decide_landed(evidence, content_policy)


def _decide_by_commit(evidence: Evidence, content_policy: str) -> tuple[Verdict, Reason]:
    if evidence.problem:
        return Verdict.ERROR, "unchecked"
    if _other_commit(evidence):
        return Verdict.INVALID, "wrong-commit" if evidence.reading.commits else "uncited"
    if unvouched := evidence.unvouched:
        return (Verdict.INVALID, "ambiguous") if unvouched.is_ambiguous else (Verdict.NEEDS_APPROVAL, "unvouched")
    if not evidence.cited:
        return Verdict.NEEDS_APPROVAL, "own"
    return _decide_landed(evidence, content_policy)


def _decide_landed(evidence: Evidence, content_policy: str) -> tuple[Verdict, Reason]:
    comparison = evidence.comparison
    if evidence.reverts:
        return Verdict.NEEDS_APPROVAL, "reverted"
    if evidence.inherited:
        return Verdict.NEEDS_APPROVAL, "inherited"
    if content_policy == "off":
        return Verdict.VALID, "merged"
    if not comparison or comparison.unreadable:
        return Verdict.ERROR, "unchecked"
    doubt = _doubt(evidence, comparison, strict=content_policy == "strict")
    return (Verdict.NEEDS_APPROVAL, doubt) if doubt else (Verdict.VALID, "merged")


def _doubt(evidence: Evidence, comparison: Comparison, *, strict: bool) -> Reason | None:
    """The first reason why this content cannot be validated. Those that a reviewer can accept come last."""
    is_proved = comparison.is_proved and not evidence.cited_and_lacking
    vendoring = evidence.vendoring
    doubts: dict[Reason, object] = {
        "too-large": comparison.too_large,
        "unrelated": not comparison.related,
        "unaccounted": comparison.unaccounted,
        "downgrade": comparison.bump.lowered,
        "guarded": comparison.guarded or evidence.new_sources,
        "withdrawn": evidence.withdrawn_by,
        "taken-out": evidence.taken_out,
        "stale-vendor": evidence.mismatches,
        "vendor-differs": vendoring and vendoring.differing,
        "vendor-unchecked": vendoring and vendoring.obstacles,
        "misplaced": comparison.misplaced,
        "incomplete": strict and not is_proved and _only_leaves_out(comparison),
        "adapted": strict and not is_proved,
        "too-many-differences": evidence.crowded_out,
    }
    return next((reason for reason, holds in doubts.items() if holds), None)


def _only_leaves_out(comparison: Comparison) -> bool:
    return comparison.proof is not None and all(gap.kind in ("left-out", "short") for gap in comparison.proof.gaps)


def settles_origin(comparison: Comparison | None) -> bool:
    """Whether the cited pull request fits so well that no other need be looked for."""
    return bool(comparison and comparison.related and comparison.share >= CONVINCING_SHARE)


def is_convincing(origin: Origin) -> bool:
    """Whether the content shows the commit to be a backport of this one, whatever its message says."""
    return origin.has_same_title or (settles_origin(origin.comparison) and not origin.is_forward_port)


def _other_commit(evidence: Evidence) -> str | None:
    """The commit that the content shows, where the message cites none or another."""
    origin = evidence.origin
    cited = evidence.comparison
    if not origin or origin.sha in evidence.landed_as or not is_convincing(origin):
        return None
    if cited and cited.related and not evidence.inherited and not origin.comparison.exact:
        return None
    return origin.sha


def _other_number(evidence: Evidence) -> int | None:
    """The pull request that the content shows, where the subject gives none or another."""
    origin = evidence.origin
    claim = evidence.reading.claim
    if not origin or not origin.number:
        return None
    if not claim:
        return origin.number
    if claim.number == origin.number or evidence.is_proposed or not _overrules(origin, evidence):
        return None
    return origin.number


def _overrules(origin: Origin, evidence: Evidence) -> bool:
    cited = evidence.comparison
    if cited and cited.related:
        # A pick may well be closer to the release-branch twin of what it rightly cites.
        return origin.comparison.exact and origin.on_default and evidence.landed_on_default
    return settles_origin(origin.comparison)


def _suggestion(evidence: Evidence, convention: Convention) -> str | None:
    if evidence.commit.is_merge or is_fixup(evidence):
        return None
    number = _other_number(evidence)
    return convention.corrected(evidence.reading, number) if number else evidence.reading.repaired
