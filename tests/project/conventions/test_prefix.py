import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.project.conventions.model import Claim
from bot.project.conventions.prefix.grammar import parse_subject
from bot.project.conventions.prefix.repair import read_subject


@pytest.mark.parametrize(
    ("subject", "claim"),
    [
        ("UPSTREAM: 12: Fix", Claim("pick", "Fix", 12)),
        ("UPSTREAM: 12:Fix", Claim("pick", "Fix", 12)),
        ("UPSTREAM: : 12: Fix", Claim("pick", "Fix", 12)),
        ("UPSTREAM: <carry>:", Claim("carry", "")),
        ("UPSTREAM: <drop>: Fix", Claim("drop", "Fix")),
        ("UPSTREAM: revert: 12: Fix", Claim("pick", "Fix", 12, revert=True)),
        ("UPSTREAM: etcd-io/etcd.v3: 12: Fix", Claim("pick", "Fix", 12, "etcd-io/etcd.v3")),
        ("UPSTREAM: revert: a/b: <carry>: Fix", Claim("carry", "Fix", None, "a/b", True)),
        ("UPSTREAM: \u0661\u0662: Fix", None),
        (" UPSTREAM: 12: Fix", None),
        ("", None),
    ],
)
def test_grammar(subject, claim):
    assert parse_subject(subject) == claim


@pytest.mark.parametrize(
    "typed",
    [
        "UPSTREAM: #77 Mend it",
        "UPSTREAM: #77: Mend it",
        "UPSTREAM 77: Mend it",
        "UPSTREAM:77:Mend it",
        "UPSTREAM:  77: Mend it",
        "UPSTREAM: 77 - Mend it",
        "UPSTREAM: 77 : Mend it",
        "UPSTREAM; 77; Mend it",
        "UPSTREAM: <#77>: Mend it",
        "UPSTREAM: [77] Mend it",
        "UPSTREAM: PR #77: Mend it",
        "[UPSTREAM] 77: Mend it",
        "upstream(77): Mend it",
        "UPSTEAM: 77: Mend it",
        "UPSTRAEM: 77: Mend it",
        "UPSTREAMM: 77: Mend it",
        "UPSTREAM\uff1a 77\uff1a Mend it",
        "\ufeffUPSTREAM:\xa077: Mend it",
        "  UPSTREAM: 77: Mend it",
        "#77: Mend it",
        "UPSTREAM: Up/Stream#77: Mend it",
        "UPSTREAM: https://github.com/up/stream/pull/77 Mend it",
        'Revert "Revert "UPSTREAM: 77: Mend it""',
        'Reapply "UPSTREAM: 77: Mend it"',
    ],
)
def test_near_misses_of_a_pick(typed):
    reading = read_subject(typed, upstream="up/stream")
    assert (reading.well_formed) is False
    assert str(reading.claim) == "UPSTREAM: 77: Mend it"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("UPSTREAM <carry>: Pin", "UPSTREAM: <carry>: Pin"),
        ("UPSTREAM: carry: Pin", "UPSTREAM: <carry>: Pin"),
        ("UPSTREAM: <CARRY> Pin", "UPSTREAM: <carry>: Pin"),
        ("UPSTREAM: <cary>: Pin", "UPSTREAM: <carry>: Pin"),
        ("UPSTREAM: <carry: Pin", "UPSTREAM: <carry>: Pin"),
        ("[carry] Pin", "UPSTREAM: <carry>: Pin"),
        ("DOWNSTREAM: Pin", "UPSTREAM: <carry>: Pin"),
        ("DOWNSTREAM <drop>: Tidy", "UPSTREAM: <drop>: Tidy"),
        ("UPSTREAM 5: --force is gone", "UPSTREAM: 5: --force is gone"),
        ("carry: _output is ignored", "UPSTREAM: <carry>: _output is ignored"),
        ("UPSTREAM: https://github.com/a/b/pull/12#issuecomment-1 Stop", "UPSTREAM: a/b: 12: Stop"),
        ("UPSTREAM: AB-1: 12: Fix", "UPSTREAM: 12: AB-1: Fix"),
        ('UPSTREAM: Revert "UPSTREAM: 5: Fix"', "UPSTREAM: revert: 5: Fix"),
        ("UPSTREAM: UPSTREAM: 5: Fix", "UPSTREAM: 5: Fix"),
        ("Drop: Tidy", "UPSTREAM: <drop>: Tidy"),
        ("AB-1, AB-2: UPSTREAM <carry>: Pin", "UPSTREAM: <carry>: AB-1, AB-2: Pin"),
        ("[release-4.1] Bug 12: UPSTREAM: 7: Fix", "UPSTREAM: 7: [release-4.1] Bug 12: Fix"),
        ("UPSTREAM: other/repo#7 Fix", "UPSTREAM: other/repo: 7: Fix"),
        ("UPSTREAM: Revert: 7: Fix", "UPSTREAM: revert: 7: Fix"),
        ('Revert "UPSTREAM 7: Fix" (#9)', "UPSTREAM: revert: 7: Fix"),
    ],
)
def test_other_near_misses(typed, meant):
    assert str(read_subject(typed).claim) == meant


@pytest.mark.parametrize(
    "typed",
    [
        "Drop support for v1",
        "forward: upstream 503 is retried",
        "[prop] rename",
        "Carry the context along",
        "upstream lookups keep their options",
        "UPSTREAM: drop support for v1",
        "UPSTREAM: 1.28 rebase",
        "Bug 1234: Fix the dial",
        'Revert "Fix the dial"',
        "",
    ],
)
def test_ordinary_sentences_are_not_guessed_at(typed):
    assert read_subject(typed).claim is None


def test_a_sha_is_a_lead_and_no_number():
    reading = read_subject("UPSTREAM: 20902a88733 Stop probing")
    assert (reading.claim) is None
    assert reading.sha == "20902a88733"
    assert reading.title == "Stop probing"


def test_a_forks_own_prefix_is_accepted_and_suggested():
    prefixes = ["DOWNSTREAM: <carry>:"]
    assert read_subject("DOWNSTREAM: <carry>: Pin", prefixes).well_formed
    assert str(read_subject("Downstream <carry> Pin", prefixes).claim) == "DOWNSTREAM: <carry>: Pin"


WORDS = [
    "UPSTREAM",
    "upstrem",
    ":",
    " ",
    "<",
    ">",
    "carry",
    "drop",
    "revert",
    'Revert "',
    '"',
    "#",
    "12",
    "a/b",
    "AB-1",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=12).map("".join))
def test_every_suggestion_is_well_formed(typed):
    reading = read_subject(typed.replace("\n", ""))
    assert reading.claim is None or parse_subject(str(reading.claim))
