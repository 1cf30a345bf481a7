"""From facts to an action. No I/O. Whatever is short of proof is never `drop`."""

from bot.changes import Comparison
from bot.tasks.rebase.model import Action, ActionBasis, CommitFacts, Item
from bot.tasks.validate.model import Judgement

Choice = tuple[Action, ActionBasis]


def decide(facts: CommitFacts) -> Item:
    return Item(facts, *(_settled(facts) or _by_claim(facts)))


def needs_trial(facts: CommitFacts) -> bool:
    """False where the answer is the same however the commit applies."""
    is_undone = facts.undone_by and not facts.undone_by.marked_drop
    return not (facts.commit.is_merge or facts.marked_drop or facts.undoes_rebase or is_undone)


def own_lines(facts: CommitFacts, comparison: Comparison) -> dict[str, int]:
    """For each file, how many lines a pick changes that upstream did not, and that would go with the pick."""
    source = {difference.path for difference in comparison.differences if difference.kind == "source"}
    counts = {
        excerpt.path: sum(not line.is_blank for line in excerpt.lines)
        for excerpt in comparison.foreign
        if excerpt.path not in comparison.generated and (excerpt.path in source or not facts.bump_covered)
    }
    return {path: count for path, count in counts.items() if count and path not in facts.trial.idle}


def left_to_the_target(item: Item) -> tuple[str, ...]:
    """The files in which an adapted pick does only what upstream did. The target has that, so a conflict is no news."""
    facts = item.facts
    comparison = facts.judgement.evidence.comparison if facts.judgement else None
    if (
        item.basis != "adapted"
        or not comparison
        or comparison.unaccounted
        or comparison.guarded
        or comparison.redirected
    ):
        return ()
    own = {excerpt.path for excerpt in comparison.foreign if not all(line.is_blank for line in excerpt.lines)}
    return tuple(file.path for file in facts.files if file.path not in own and file.path not in comparison.generated)


def _settled(facts: CommitFacts) -> Choice | None:
    """What holds whatever kind of commit this claims to be."""
    if facts.commit.is_merge:
        return Action.REVIEW, "merge"
    if facts.marked_drop:
        return Action.DROP, "marked-drop"
    if facts.is_empty:
        return Action.DROP, "empty"
    if facts.undoes_rebase:
        return Action.DROP, "undoes-rebase"
    if facts.undone_by and not facts.undone_by.marked_drop:
        return Action.DROP, "undone"
    if facts.undoes and not facts.undone_by:
        return (Action.REVIEW, "comes-back") if facts.undoes_targets else (Action.DROP, "undoes")
    if facts.is_in_target and not (facts.judgement and facts.judgement.evidence.reverts):
        return Action.DROP, "same-content"
    if facts.undone_by:
        return Action.REVIEW, "undone-for-now"
    if facts.patched and facts.bump_covered:
        return Action.REVIEW, "patched-bump"
    if facts.is_passed:
        return Action.DROP, "passed"
    return (Action.REVIEW, "unchecked") if facts.problem else None


def _by_claim(facts: CommitFacts) -> Choice:
    claim = facts.claim
    if facts.judgement:
        return _pick(facts, facts.judgement)
    if twin := _twin(facts):
        return twin
    if not claim:
        return (Action.KEEP, "carry") if facts.well_formed or facts.may_lack_prefix else (Action.REVIEW, "no-prefix")
    if claim.revert and not (facts.well_formed and claim.kind == "pick"):
        return Action.REVIEW, "unpaired-revert"
    return (Action.REVIEW, "unsure-drop") if claim.kind == "drop" else (Action.KEEP, "carry")


def _pick(facts: CommitFacts, judgement: Judgement) -> Choice:
    evidence = judgement.evidence
    pull = evidence.pull
    comparison = evidence.comparison
    if evidence.reverts:
        return Action.REVIEW, "reverted"
    if not pull and not evidence.reading.commits:
        return Action.KEEP, "other-repository"
    if pull and pull.state == "closed":
        return Action.REVIEW, "closed"
    if (pull and pull.state in ("absent", "issue")) or judgement.reason in ("wrong-number", "wrong-commit"):
        return Action.REVIEW, "miscited"
    if not comparison:
        return _twin(facts) or (Action.KEEP, "unmerged")
    if not comparison.related:
        return Action.REVIEW, "miscited"
    if facts.cites_other_repository:
        return Action.KEEP, "other-repository"
    if not facts.released:
        return _twin(facts) or ((Action.REVIEW, "similar") if facts.origin else (Action.KEEP, "unreleased"))
    if facts.repeats_history:
        return Action.REVIEW, "gone-again"
    if not comparison.exact and _departs(facts, comparison):
        return _twin(facts) or (Action.REVIEW, "adapted")
    return Action.DROP, "released"


def _departs(facts: CommitFacts, comparison: Comparison) -> bool:
    if comparison.unaccounted or comparison.guarded or comparison.redirected or own_lines(facts, comparison):
        return True
    source = [excerpt for excerpt in comparison.foreign if excerpt.path not in comparison.generated]
    # Generated files follow from a change to source. Where there is none, somebody edited them by hand.
    return not facts.bump_covered and comparison.share < 1 and not source


def _twin(facts: CommitFacts) -> Choice | None:
    if not facts.origin_is_twin:
        return None
    return (Action.REVIEW, "reverted") if facts.origin_reverted else (Action.DROP, "twin")
