"""Citations of commits, in words."""

from bot.messages.text import Plain, listed, sentence
from bot.project.conventions.trailers import origin_line
from bot.tasks.validate.model import Evidence, Judgement

_LIKENESS: dict[str | None, str] = {"identical": "the change", "partial": "a part"}


def cited_name(evidence: Evidence, markup: Plain) -> str:
    """What the commit is held against, or else what it says; empty if it cites no commit."""
    if evidence.unvouched:
        return f"commit {markup.code(evidence.unvouched.cited[:10])}"
    names = [markup.commit(evidence.repository, entry.sha) for entry in evidence.cited]
    return f"{'commits' if len(names) > 1 else 'commit'} {listed(names, 4)}" if names else ""


def miscited(judgement: Judgement, markup: Plain) -> str:
    evidence = judgement.evidence
    origin = judgement.evidence.origin
    assert origin
    right = f"commit {markup.commit(evidence.repository, origin.sha)}"
    if not origin.has_same_title:
        right = markup.titled(right, origin.subject)
    is_it = f"This is {_LIKENESS.get(origin.comparison.content, 'an adapted copy')} of {right}"
    if evidence.unvouched:
        return f"{_why_unvouched(evidence, markup)} {is_it}."
    if evidence.cited:
        return f"{is_it}, not of {cited_name(evidence, markup)}."
    return f"{is_it}, but its message does not cite that."


def unvouched(evidence: Evidence, markup: Plain) -> str:
    assert evidence.unvouched
    if evidence.unvouched.is_ambiguous:
        return f"{_why_unvouched(evidence, markup)} Write it in full."
    if evidence.unvouched.branches:
        return _why_unvouched(evidence, markup)
    return f"{_why_unvouched(evidence, markup)} It has not yet merged, or has not been fetched, or the id is wrong."


def _why_unvouched(evidence: Evidence, markup: Plain) -> str:
    found = evidence.unvouched
    cited = sentence(cited_name(evidence, markup))
    assert found
    if found.is_ambiguous:
        return f"The id {markup.code(found.cited)} is too short to name one commit."
    vouching = (
        "the default branch" if evidence.in_own_project else "upstream's default branch, release branches or tags"
    )
    elsewhere = f", only on {listed(map(markup.code, found.branches), 3)}" if found.branches else ""
    return f"{cited} is not on {vouching}{elsewhere}."


def suggested_line(judgement: Judgement) -> str | None:
    return origin_line(judgement.suggested_commit) if judgement.suggested_commit else None


def what_to_do_with_line(judgement: Judgement) -> str:
    return "Cite it with this line instead" if judgement.evidence.reading.commits else "Add this line to the message"


def citation_notes(judgement: Judgement, markup: Plain) -> list[str]:
    evidence = judgement.evidence
    found = []
    repository = evidence.repository
    if evidence.cited and not evidence.reading.commits and not evidence.reading.mentioned and not evidence.hint:
        found.append("It cites no commit; that one was found by its content.")
    if evidence.cited_in_vain and evidence.comparison and evidence.comparison.related and not evidence.comparison.proof:
        others = listed((markup.commit(repository, entry.sha) for entry in evidence.cited_in_vain), 4)
        found.append(f"It also cites {others}, which it was not found to contain.")
    if evidence.left_out and not judgement.suggested_commit:
        names = (markup.titled(markup.commit(repository, c.sha), c.subject, most=100) for c in evidence.left_out)
        pull = markup.pull(repository, evidence.pull.number) if evidence.pull else "its pull request"
        found.append(f"Left out of {pull}: {listed(names, 4)}.")
    return found
