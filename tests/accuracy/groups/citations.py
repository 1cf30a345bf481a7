"""`check` on backports that cite a commit. Each is committed again with its citation, a wrong one, or none."""

from dataclasses import dataclass, replace
from enum import Enum

from tests.accuracy.model import Case, Group, Mark, Marks, Site, labelled
from tests.accuracy.product import RELATED, TRAILER, Answer


class Question(Enum):
    RAN = "`check` gives an answer about a backport that cites a commit"
    SAME_PATCH = "A backport with the same patch as the commit that it cites is called identical"
    OTHER_CONTEXT = "A backport that differs only in the surrounding lines is recognised"
    DIFFERENT = "A backport whose own lines differ from the original's is recognised"
    DECOY = "A backport that cites the wrong commit is stopped"
    SUGGESTED = "The right commit is suggested for a backport that cites none"
    OFF_MAIN = "A backport that cites a commit off the default branch is accepted, or given a commit to cite"


@dataclass(frozen=True)
class Citation(Case):
    label: str
    cited: str
    # A real upstream commit that this one is no copy of.
    decoy: str | None = None


def cases() -> list[Citation]:
    citations = [Citation(**row) for row in labelled("citations")]
    return [replace(citation, decoy=_decoy(citation, citations)) for citation in citations]


def _decoy(citation: Citation, citations: list[Citation]) -> str | None:
    offered = [each.cited for each in citations if (each.repository, each.label) == (citation.repository, "different")]
    # The commit's id chooses, so that the choice is arbitrary but the same in every run.
    return offered[int(citation.commit, 16) % len(offered)] if offered else None


def score(site: Site, citation: Citation) -> Marks:
    subject = site.clone.text("log", "-1", "--format=%s", citation.commit)

    def citing(sha: str | None) -> Answer | None:
        message = f"{subject}\n\n(cherry picked from commit {sha})" if sha else subject
        return site.product.check(site.clone.reworded(citation.commit, message), *TRAILER, *RELATED)

    answer = citing(citation.cited)
    yield Mark(Question.RAN, bool(answer))
    if not answer:
        return
    match citation.label:
        case "other-context" | "different":
            question = Question.DIFFERENT if citation.label == "different" else Question.OTHER_CONTEXT
            yield Mark(question, answer["content"] in ("identical", "partial", "adapted"))
        case "off-main":
            yield Mark(Question.OFF_MAIN, bool(answer["suggested_commit"]) or answer["verdict"] == "valid")
        case "same-patch":
            yield Mark(Question.SAME_PATCH, answer["content"] == "identical")
            if citation.decoy:
                misled = citing(citation.decoy)
                yield Mark(Question.DECOY, misled is not None and misled["verdict"] != "valid")
            yield Mark(Question.SUGGESTED, _suggests(site, citing(None), citation.cited))


def _suggests(site: Site, answer: Answer | None, origin: str) -> bool:
    if not (answer and answer["suggested_commit"]):
        return False
    # Patches are compared and not ids, because upstream may have merged one patch twice.
    return site.upstream.patch_ids("show", answer["suggested_commit"]) == site.upstream.patch_ids("show", origin)


GROUP = Group("citations", Question, score, cases)
