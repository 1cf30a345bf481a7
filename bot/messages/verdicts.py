"""Each verdict in words: what is wrong and what to do. Every view uses these."""

from typing import assert_never

from bot.git.patches import MEGABYTE, SOURCE_LIMIT
from bot.messages.citations import citation_notes, cited_name, miscited, unvouched
from bot.messages.content import content_notes, doubts, own_bump_notes, shortfalls, taken_out, unproved
from bot.messages.text import Plain, listed, sentence
from bot.project.upstream.history import LaterCommit
from bot.project.upstream.model import UpstreamPull
from bot.tasks.validate.model import Evidence, Judgement

_FIT = {
    "identical": ", and this is the same change",
    "partial": ", and this is a part of it",
    "adapted": ", and this is an adapted copy",
}
_TARGET = "It is the newest of upstream's commits that this brings in"
_NO_FIT = ", but is not that change"


def explain(judgement: Judgement, markup: Plain) -> str:
    evidence = judgement.evidence
    claim = evidence.reading.claim
    comparison = evidence.comparison
    repository = evidence.repository or (claim.repository if claim else None)
    cited = markup.pull(repository, claim.number) if claim and claim.number is not None else ""
    cited = cited or cited_name(evidence, markup)
    merged = f"{sentence(cited)} {'have' if len(evidence.cited) > 1 else 'has'} merged"
    match judgement.reason:
        case "unchecked":
            return f"It could not be checked: {markup.code(evidence.problem or 'no answer')}"
        case "root-author":
            return _root_author(evidence, markup)
        case "near-miss":
            return "The subject does not specify an upstream backport in the exact form required."
        case "no-prefix":
            return "The subject does not specify an upstream backport."
        case "unprefixed":
            return "It has no prefix, so it counts as the fork's own change."
        case "own":
            return "It cites no commit, so it counts as the branch's own change."
        case "uncited" | "wrong-commit":
            return miscited(judgement, markup)
        case "unvouched" | "ambiguous":
            return unvouched(evidence, markup)
        case "inherited" if not evidence.cited:
            return f"The branch already descends from {cited}, so this brings back what was taken out since."
        case "inherited":
            return f"The branch already descends from {cited}, so this is no backport of it."
        case "automation" if evidence.reading.well_formed:
            return "A robot made this commit, and it cites no upstream change."
        case "automation":
            return "A robot made this commit, and it has no prefix that cites an upstream change."
        case "fixup":
            return _how_to_fold(evidence, markup)
        case "absent":
            return f"{sentence(cited)} does not exist."
        case "issue":
            return f"{sentence(cited)} does not exist as a pull request: that number is an issue. Cite the fix."
        case "wrong-number":
            return f"This is not the change of {cited}."
        case "conflict-markers":
            return _unresolved(evidence, markup)
        case "carry" if evidence.in_own_project:
            return "It is marked as the branch's own change."
        case "carry":
            return "It is the fork's own change, to keep through rebases."
        case "drop":
            owner = "branch" if evidence.in_own_project else "fork"
            return f"It is the {owner}'s own change, to leave behind at the next rebase."
        case "revert":
            return "It reverts a commit, and cites no upstream change."
        case "merge":
            return "It is a merge commit, and is not simply git's clean merge of two parents."
        case "foreign-repository":
            return f"{markup.code(repository)} is not listed as an upstream in the policy, so it was not checked."
        case "open":
            return f"{sentence(cited)} has not yet merged."
        case "closed":
            return f"{sentence(cited)} has not yet merged, and was closed."
        case "unlisted":
            return (
                f"{sentence(cited)} has not yet merged as far as the clone shows. "
                "Fetch it, or check online, which also sees rebase merges."
            )
        case "scratch-branch":
            branch = markup.code(evidence.pull.branch if evidence.pull else "")
            return f"{sentence(cited)} went into {branch}, and no release branch, tag or default branch has it."
        case "draft":
            merge = _later(evidence.withdrawn_by, evidence, markup)
            return f"It is a draft from inside a pull request, which landed otherwise. Merge {merge} or a later commit."
        case "reverted" if evidence.target:
            return f"{_TARGET}, and upstream reverted it in {_later(evidence.reverts, evidence, markup)}."
        case "taken-out" if evidence.target:
            return f"{_TARGET}, and upstream has since {taken_out(evidence, markup)}."
        case "reverted":
            return f"Upstream reverted {cited} in {_later(evidence.reverts, evidence, markup)}."
        case "too-large":
            limit = SOURCE_LIMIT // MEGABYTE
            return f"{merged}, but the change is too large to compare (over {limit} MB of source)."
        case "unrelated" if evidence.cited:
            return f"{merged}, but too few lines are the same: this is another change, or a rewrite to review as new."
        case "unrelated":
            return f"{merged}, but this commit is not its change."
        case (
            "guarded"
            | "withdrawn"
            | "unaccounted"
            | "misplaced"
            | "downgrade"
            | "stale-vendor"
            | "vendor-differs"
            | "vendor-unchecked"
            | "too-many-differences"
            | "taken-out"
        ):
            return f"{merged}, but {doubts(evidence, markup)[judgement.reason]}."
        case "adapted" | "incomplete":
            return (
                f"{merged}, but {next(iter(unproved(evidence, markup)), 'this commit is not proved to be its change')}."
            )
        case "merged":
            fit = _FIT.get(comparison.content or "", "") if comparison else ""
            if comparison and comparison.is_proved and comparison.content != "identical":
                fit = ", and this is proved to be its change"
            return " ".join([*shortfalls(comparison, markup), f"{merged}{fit}."])
        case "upstream-commit" if evidence.in_own_project:
            return "It is one of the default branch's own commits, and so is not a backport."
        case "upstream-commit":
            return "It is one of upstream's own commits."
        case "clean-merge":
            return "It is a clean merge of its parents."
        case "join":
            return _join(evidence)
        case "replayed":
            return "It is one of the branch's old commits, replayed unchanged."
        case "rebase-loses":
            about = _join(evidence) if evidence.role in ("tie", "join") else "It is the last commit of a rebase."
            return f"{about} The rebase loses something, as its review shows."
        case _:
            assert_never(judgement.reason)


def notes(judgement: Judgement, markup: Plain) -> list[str]:
    """What else a reader should know about the commit."""
    evidence = judgement.evidence
    comparison = judgement.comparison
    if evidence.in_upstream:
        return []
    found = [*_origin(judgement, markup), *_guessed_number(judgement, markup), *citation_notes(judgement, markup)]
    if judgement.advisories:
        fix = "upstream's fix" if comparison and comparison.content == "identical" else "based on upstream's fix"
        found.append(f"This is {fix} for the security advisory {listed(map(markup.code, judgement.advisories))}.")
    if evidence.commit.has_root_author and judgement.reason != "root-author":
        found.append(_root_author(evidence, markup))
    if evidence.unresolved and judgement.reason != "conflict-markers":
        found.append(_unresolved(evidence, markup))
    if comparison and evidence.cited and not evidence.reading.commits and evidence.reading.mentioned:
        found.append(
            f"It names upstream's {cited_name(evidence, markup)}{_FIT.get(comparison.content or '', _NO_FIT)}."
        )
    if comparison and comparison.related:
        found += content_notes(judgement, comparison, markup)
    if not (evidence.comparison and evidence.comparison.related):
        found += own_bump_notes(evidence, markup)
    if evidence.fixes and evidence.reading.well_formed:
        found.append(f"Upstream later said that it fixed this in {_later(evidence.fixes, evidence, markup)}.")
    return found


def _origin(judgement: Judgement, markup: Plain) -> list[str]:
    evidence = judgement.evidence
    origin = evidence.origin
    claim = evidence.reading.claim
    if not origin or (claim and claim.number is not None and claim.number == origin.number):
        return []
    if judgement.suggested_commit or (evidence.cited and origin.sha in evidence.landed_as):
        return []
    # A loose likeness is worth a word only where there is nothing else to go on.
    if claim and not judgement.suggested_subject and not origin.comparison.exact:
        return []
    if evidence.comparison and evidence.comparison.related and not judgement.suggested_subject:
        return []
    by_commit = evidence.reading.commits or (not claim and evidence.reading.well_formed)
    place = markup.place(evidence.repository, None if by_commit else origin.number, origin.sha)
    return [f"{'This' if origin.comparison.exact else 'Much of this'} change is already upstream, in {place}."]


def doubt_about_number(judgement: Judgement, markup: Plain) -> str | None:
    """Why a subject mended from its text alone would be rejected in its turn."""
    pull = _guessed_pull(judgement)
    if not pull or pull.state not in ("absent", "issue"):
        return None
    return f"Check the number too: {markup.pull(judgement.evidence.repository, pull.number)} is no pull request."


def _guessed_pull(judgement: Judgement) -> UpstreamPull | None:
    stands = judgement.reason == "near-miss" and judgement.suggested_subject == judgement.evidence.reading.repaired
    return judgement.evidence.pull if stands else None


def _guessed_number(judgement: Judgement, markup: Plain) -> list[str]:
    """So that rewording does not lead straight to the next surprise."""
    evidence = judgement.evidence
    pull = _guessed_pull(judgement)
    if not pull:
        return []
    cited = markup.pull(evidence.repository, pull.number)
    if pull.state in ("open", "closed"):
        return [f"It will then need approval, since {cited} has not yet merged."]
    if evidence.comparison and evidence.comparison.content == "unrelated":
        return [f"Check the number too: {cited} is a different change."]
    return list(filter(None, [doubt_about_number(judgement, markup)]))


def _how_to_fold(evidence: Evidence, markup: Plain) -> str:
    if not (fold := evidence.fold):
        return "It amends a commit that is not among these, so give it a subject of its own."
    target = fold.target.sha[:10]
    start = f"{target}^" if fold.target.parents else "--root"
    merges = " --rebase-merges" if fold.has_merges else ""
    rebase = f"git rebase -i --autosquash{merges} {start}"
    push = markup.code("git push --force-with-lease")
    if not fold.is_suggestion:
        return f"Fold it into {target}, which it amends: run {markup.code(rebase)}, save the list, and run {push}."
    opening = f"It is a reviewer's suggestion, so fold it into {target}."
    if fold.follows:
        commands = (
            f"git pull --ff-only && git reset --soft {fold.follows[:10]} && git commit --fixup {target} && {rebase}"
        )
        return f"{opening} Run {markup.code(commands)}, save the list, and run {push}."
    commands = f"git pull --ff-only && git rebase -i{merges} {start}"
    edit = f"move {evidence.commit.sha[:7]} below {target[:7]}, and change its word to {markup.code('fixup')}"
    return f"{opening} Run {markup.code(commands)}. In the list, {edit}. Then run {push}."


def _unresolved(evidence: Evidence, markup: Plain) -> str:
    files = listed(map(markup.code, evidence.unresolved), 4)
    return f"It leaves conflict markers in {files}. Resolve the conflict, and amend the commit."


def _root_author(evidence: Evidence, markup: Plain) -> str:
    remedy = markup.code("git commit --amend --reset-author --no-edit")
    email = markup.code(evidence.commit.email)
    return f"Its author is {email}. Set {markup.code('git config user.email')}, then run {remedy} on it."


def _later(commits: tuple[LaterCommit, ...], evidence: Evidence, markup: Plain) -> str:
    def name(commit: LaterCommit) -> str:
        repository = evidence.repository
        place = (
            markup.pull(repository, commit.number)
            if commit.number and not evidence.cited
            else markup.commit(repository, commit.sha)
        )
        return markup.titled(place, commit.subject)

    return listed(map(name, commits), 4)


def _join(evidence: Evidence) -> str:
    if evidence.role == "tie":
        return "It joins the old history to the rebased one, and takes no file from the old."
    if evidence.clean_merge:
        return "It merges upstream's commits with the branch's, cleanly."
    return "It merges upstream's commits with the branch's, but not provably as git would. The review shows how."
