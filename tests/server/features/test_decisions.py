"""What each feature decides, from facts alone."""

import pytest

from bot.base.names import COMMITS_STATUS, HOLD, NEEDS_REBASE, READY_STATUS, VALIDATED
from bot.github.writes import write_for
from bot.server.features.engine import decide
from bot.tasks.validate.model import Verdict
from bot.threads.model import Status
from tests.facts import DAY, OPENED, SIGNED_OFF, check, facts, handled, labelled, post

PASSED = (check("unit", "passed"),)


def wanted_labels(decision, start):
    return {name for name, wanted in decision.plan.labels.items() if wanted and name.startswith(start)}


@pytest.mark.parametrize(
    ("verdict", "events", "state"),
    [
        (Verdict.VALID, (), "success"),
        (Verdict.NEEDS_APPROVAL, (), "pending"),
        (Verdict.NEEDS_APPROVAL, (labelled(VALIDATED, OPENED + 5),), "success"),
        (Verdict.NEEDS_APPROVAL, (labelled(VALIDATED, OPENED + 5, "dev"),), "pending"),
        (Verdict.NEEDS_APPROVAL, (labelled(VALIDATED, OPENED - 5),), "pending"),
        (Verdict.INVALID, (labelled(VALIDATED, OPENED + 5),), "failure"),
        (Verdict.ERROR, (labelled(VALIDATED, OPENED + 5),), "error"),
    ],
)
def test_validation(verdict, events, state):
    assert decide(facts(verdict=verdict, thread={"events": events})).plan.statuses[COMMITS_STATUS].state == state


@pytest.mark.parametrize(
    ("given", "blockers"),
    [
        ({}, []),
        ({"posts": ()}, ["needs /approve", "needs /lgtm"]),
        (
            {"posts": SIGNED_OFF[1:], "verdict": Verdict.NEEDS_APPROVAL},
            ["needs a top-level approver", "needs /approve"],
        ),
        ({"verdict": Verdict.NEEDS_APPROVAL}, []),
        ({"verdict": Verdict.INVALID}, ["commits must be corrected"]),
        ({"posts": (*SIGNED_OFF, handled("dev", "/lgtm cancel"))}, ["needs /lgtm"]),
        ({"posts": (*SIGNED_OFF, post("passerby", "/hold"))}, [f"has {HOLD}", "a lookup or a command is outstanding"]),
        ({"thread": {"draft": True}}, ["is a draft"]),
        ({"labels": [HOLD]}, [f"has {HOLD}"]),
        ({"policy": {"gate": {"required_labels": "kind/*"}}}, ["needs kind/*"]),
        ({"features": ["approve", "needs-rebase"], "conflicts": ("a.py",)}, ["has needs-rebase"]),
        ({"features": ["approve", "release-note"]}, ["has do-not-merge/release-note-label-needed"]),
    ],
)
def test_the_gate(given, blockers):
    assert decide(facts(**{"features": ["approve"], "posts": SIGNED_OFF} | given)).blockers == blockers


def test_the_gate_closes_in_the_visit_that_adds_a_forbidden_stage():
    policy = {"gate": {"forbidden_labels": "lifecycle/stale"}}
    idle = facts(["approve", "lifecycle", "merge"], policy, posts=SIGNED_OFF, checks=PASSED, now=OPENED + 91 * DAY)
    plan = decide(idle).plan
    assert plan.statuses[READY_STATUS] == Status("pending", "Waiting: has lifecycle/stale")
    assert plan.actions == []


@pytest.mark.parametrize(
    ("given", "actions"),
    [
        ({}, ["merge it"]),
        ({"thread": {"has_merge_queue": True}}, ["add it to the merge queue"]),
        ({"checks": ()}, []),
        ({"checks": (), "policy": {"merge": {"allow_no_checks": True}}}, ["merge it"]),
        ({"checks": (*PASSED, check("e2e", "running"))}, []),
        ({"checks": (*PASSED, check("e2e", "failed")), "policy": {"ci": {"optional": "e2e"}}}, ["merge it"]),
        ({"conflicts": None}, []),
        ({"labels": [HOLD]}, []),
        ({"labels": [HOLD], "thread": {"in_merge_queue": True}}, ["take it out of the merge queue"]),
    ],
)
def test_merge(given, actions):
    known = facts(["approve", "merge"], **{"posts": SIGNED_OFF, "checks": PASSED} | given)
    plan = decide(known).plan
    assert [write_for(intent, known.thread).description for intent in (*plan.withdrawals, *plan.actions)] == actions


@pytest.mark.parametrize(
    ("days", "stage", "posts", "expected"),
    [
        (89, None, (), set()),
        (91, None, (), {"lifecycle/stale"}),
        (91, None, (post("dev", "Still here", OPENED + 50 * DAY),), set()),
        (91, None, (post("robot[bot]", "Beep", OPENED + 50 * DAY, by_bot=True),), {"lifecycle/stale"}),
        (119, "lifecycle/stale", (), {"lifecycle/stale"}),
        (121, "lifecycle/stale", (), {"lifecycle/rotten"}),
        (999, "lifecycle/frozen", (), set()),
    ],
)
def test_lifecycle(days, stage, posts, expected):
    marked = {"labels": [stage], "thread": {"events": (labelled(stage, OPENED + 90 * DAY),)}} if stage else {}
    decision = decide(facts(["lifecycle"], posts=posts, now=OPENED + days * DAY, **marked))
    assert wanted_labels(decision, "lifecycle/") == expected


@pytest.mark.parametrize(
    ("note", "labels", "expected"),
    [
        ("", (), "do-not-merge/release-note-label-needed"),
        ("NONE", (), "release-note-none"),
        ("NONE", ["kind/deprecation"], "do-not-merge/release-note-label-needed"),
        ("Faster.", (), "release-note"),
        ("Action required: restart.", (), "release-note-action-required"),
    ],
)
def test_release_note(note, labels, expected):
    decision = decide(facts(["release-note"], body=f"```release-note\n{note}\n```", labels=labels))
    assert wanted_labels(decision, ("release-note", "do-not-merge")) == {expected}


@pytest.mark.parametrize(("labels", "actions"), [((), []), (["ok-to-test"], ["release tests"])])
def test_ci_releases_an_outsiders_runs_only_once_allowed(labels, actions):
    events = tuple(labelled(label, OPENED + 1) for label in labels)
    plan = decide(facts(["ci"], thread={"events": events}, labels=labels, checks=(check("unit", "held"),))).plan
    assert [f"release {intent.run.name}" for intent in plan.actions] == actions


@pytest.mark.parametrize(("conflicts", "label"), [((), False), (("a.py",), True), (None, None)])
def test_needs_rebase(conflicts, label):
    assert decide(facts(["needs-rebase"], conflicts=conflicts)).plan.labels.get(NEEDS_REBASE) is label
