import pytest

from bot.project.config.policy import Policy
from bot.project.conventions import convention_of

ONE, TWO = "0123456789abcdef" * 2 + "01234567", "f" * 40
TRAILER = convention_of(Policy(convention="trailer", prefixes=("[nrf noup]", "[drop]")))


@pytest.mark.parametrize(
    "line",
    [
        "(cherry picked from commit {})",
        "( Cherry-Picked  from commit {} )",
        "cherry picked from commit {}",
        "(cherry picked from commit\n {}\n git://example.com/linux.git master)",
        "(backported from commit {} linux-next)",
        "commit {} upstream.",
        "Commit {} Upstream\r",
        "[ Upstream commit {} ]",
        "[upstream commit {}]",
        "Upstream-commit: {}",
    ],
)
@pytest.mark.parametrize("sha", [ONE, ONE[:12].upper()])
def test_each_form_is_read(line, sha):
    assert TRAILER.read(f"Title\n\n{line.format(sha)}\n\nWhy.\n").commits == (sha.lower(),)


@pytest.mark.parametrize(
    "line", ["Upstream commit {} broke this.", "This reverts commit {}.", "Fixes: {}", "See commit {} upstream, too."]
)
def test_a_mention_is_no_citation(line):
    reading = TRAILER.read(f"UPSTREAM: 12: Title\n\n{line.format(ONE)}\n")
    assert (reading.claim, reading.commits, reading.well_formed) == (None, (), True)


@pytest.mark.parametrize(
    ("subject", "kind", "revert"),
    [("[nrf noup] Title", "carry", False), ("[drop] Title", "drop", False), ('Revert "[drop] Title"', "drop", True)],
)
def test_the_trailers_of_an_own_change_claim_nothing(subject, kind, revert):
    reading = TRAILER.read(TRAILER.cite(subject, ONE))
    assert (reading.claim.kind, reading.claim.revert, reading.commits) == (kind, revert, ())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Title\n", f"Title\n\n(cherry picked from commit {ONE})\n"),
        ("Title\n\nSigned-off-by: A\n", f"Title\n\nSigned-off-by: A\n(cherry picked from commit {ONE})\n"),
        ("Title\n\ncommit 1234abc upstream.\n\nWhy.\n", f"Title\n\ncommit {ONE} upstream.\n\nWhy.\n"),
        (
            "Title\n\n[upstream commit fffffff]\n[upstream commit 1234abc]\n",
            f"Title\n\n[upstream commit {ONE}]\n[upstream commit 1234abc]\n",
        ),
    ],
)
def test_a_citation_is_added_or_corrected_in_place(before, after):
    assert TRAILER.recited(before, ONE, wrong=TWO) == after


def test_a_commit_without_a_pull_request_can_be_cited():
    line = f"\n\n(cherry picked from commit {ONE})\n"
    assert TRAILER.cite("Title (#1)", ONE) == f"Title (#1){line}"
    assert convention_of(Policy()).cite("Title", ONE) == f"UPSTREAM: <carry>: Title{line}"
