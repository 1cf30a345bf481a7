"""An audit in words. Every format uses these."""

from typing import assert_never

from bot.changes import Origin
from bot.messages.citations import cited_name
from bot.messages.text import Plain, counted, listed, printable, sentence
from bot.messages.verdicts import explain
from bot.tasks.rebase.decide import own_lines
from bot.tasks.rebase.model import Action, Audit, CommitFacts, Item
from bot.tasks.rebase.plan import suggested_subject

_PLAIN = Plain()


def reason(item: Item, audit: Audit) -> str:
    return printable(sentence(" ".join([_why(item, audit), *_notes(item, audit)])), 2000)


def totals(audit: Audit) -> str:
    counts = ", ".join(f"{audit.count(action)} to {action}" for action in Action)
    conflicting = sum(bool(item.conflicts) for item in audit.items)
    return f"{counted(len(audit.items), 'commit')}: {counts}; {conflicting} would conflict."


def remarks(audit: Audit) -> list[str]:
    """What the list leaves out."""
    found = []
    if audit.superseded:
        found.append(f"Not listed: {counted(audit.superseded, 'commit')} that `merge -s ours` left behind.")
    if audit.upstream_only:
        lacking = counted(audit.upstream_only, "commit")
        onto = printable(str(audit.onto))
        found.append(f"Not listed: {lacking} of upstream's own that the branch has and {onto}'s history lacks.")
    return found


def age(days: int) -> str:
    if days < 60:
        return counted(days, "day")
    return counted(days // 30, "month") if days < 730 else counted(days // 365, "year")


def _why(item: Item, audit: Audit) -> str:
    facts = item.facts
    onto = audit.onto
    claim = facts.claim
    judgement = facts.judgement
    cited = _PLAIN.pull(claim.repository or audit.upstream, claim.number) if claim and claim.number else ""
    cited = cited or (cited_name(judgement.evidence, _PLAIN) if judgement else "") or "it"
    origin = _place(facts.origin, audit) if facts.origin else ""
    revert = facts.undone_by.commit.sha[:10] if facts.undone_by else ""
    undone = listed(commit.sha[:10] for commit in facts.undoes)
    match item.basis:
        case "marked-drop":
            return "It is marked to be left behind at this rebase."
        case "empty":
            return "The commit is empty: it changes no file."
        case "undone":
            return f"It was reverted by {revert}."
        case "undoes":
            return f"It reverts {undone}, which is dropped with it."
        case "undoes-rebase":
            merge = facts.undoes_rebase.sha[:10] if facts.undoes_rebase else ""
            return f"It reverts the rebase {merge}, so to replay it would take upstream's code out of {onto}."
        case "same-content":
            return f"{onto} already has this change: applying it there changes nothing."
        case "released":
            return f"{onto} has {cited}."
        case "twin":
            return f"{onto} got the same change in {origin}."
        case "passed":
            return f"It only raises modules, and {onto} has those versions or later ones."
        case "carry":
            return "It is the branch's own change."
        case "unreleased":
            return f"{cited} has merged, but {onto} lacks it."
        case "unmerged":
            return explain(judgement, _PLAIN) if judgement and facts.well_formed else f"{onto} lacks {cited}."
        case "other-repository":
            return f"It is a pick of {cited}. Check whether {onto} uses a version of that repository which has it."
        case "no-prefix":
            return "The subject does not say whether to carry or drop it."
        case "unsure-drop":
            return "The subject seems to mean <drop>, but is not in the exact form."
        case "merge":
            return "It is a merge with changes of its own, which a rebase does not replay."
        case "miscited":
            return _miscited(facts, cited)
        case "closed":
            return f"Upstream closed {cited} without merging it."
        case "reverted":
            if not judgement or not (reverts := judgement.evidence.reverts):
                return f"Upstream made the same change in {origin}, and then took some or all of it out again."
            places = (_PLAIN.pull(audit.upstream, r.number) if r.number else r.sha[:10] for r in reverts)
            return f"Upstream reverted {cited} in {listed(places, 4)}."
        case "adapted":
            return f"{onto} has {cited}, but this copy {_departure(facts)}."
        case "patched-bump":
            return f"{onto} has the versions that it raises modules to, but it also patches {listed(facts.patched, 3)}."
        case "similar":
            return f"{onto} lacks {cited}, but got a similar change in {origin}."
        case "gone-again":
            return f"{onto} had {cited}, and has since taken some of it out again."
        case "comes-back":
            return f"It reverts {undone}, whose change {onto} has. Dropping this revert would bring that change back."
        case "undone-for-now" if audit.convention.cites_commits:
            return f"It was reverted by {revert}, which is marked as a drop, so it may be meant to come back."
        case "undone-for-now":
            return f"It was reverted by {revert}, which is marked <drop>, so it may be meant to come back."
        case "unpaired-revert":
            return "A revert that does not exactly undo any commit in this list."
        case "unchecked":
            return f"Not checked: {facts.problem}"
        case _:
            assert_never(item.basis)


def _miscited(facts: CommitFacts, cited: str) -> str:
    assert facts.judgement
    evidence = facts.judgement.evidence
    if facts.judgement.suggested_commit:
        return explain(facts.judgement, _PLAIN)
    if evidence.pull and evidence.pull.state in ("absent", "issue"):
        return f"{cited} does not exist as a pull request."
    if evidence.comparison and evidence.comparison.too_large:
        return f"Too large to compare with {cited}."
    return f"This is not the change of {cited}."


def _departure(facts: CommitFacts) -> str:
    comparison = facts.judgement.evidence.comparison if facts.judgement else None
    assert comparison
    if lines := own_lines(facts, comparison):
        return f"changes {counted(sum(lines.values()), 'line')} of its own in {listed(lines, 3)}"
    return f"differs in {listed(comparison.departing, 3)}"


def _notes(item: Item, audit: Audit) -> list[str]:
    facts = item.facts
    found = []
    comparison = facts.judgement.evidence.comparison if facts.judgement else None
    if item.action is Action.DROP:
        if item.basis == "released" and comparison and facts.bump_covered:
            found.append("It has no older version of any module that this copy raises.")
        elif item.basis == "released" and comparison and comparison.generated:
            found.append(f"This copy differs in generated files: {listed(comparison.generated, 3)}.")
        return found
    if facts.origin and item.basis not in ("similar", "reverted", "adapted"):
        likeness = "the same" if facts.origin_is_twin else "a similar"
        found.append(f"{audit.onto} got {likeness} change in {_place(facts.origin, audit)}.")
    if facts.trial.is_no_op and not facts.is_in_target:
        found.append("It changes nothing after the commits kept before it.")
    if facts.trial.rough:
        found.append("A clone lacks some files, so renamed files may not have been followed.")
    if suggestion := suggested_subject(facts):
        found.append(f"Better subject: {suggestion}")
    return found


def _place(origin: Origin, audit: Audit) -> str:
    return _PLAIN.place(audit.upstream, origin.number, origin.sha)
