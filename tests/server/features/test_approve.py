import json

import pytest

from bot.base.names import HOLD, READY_STATUS, UNVALIDATED, VALIDATED
from tests.rebases import rebased, release
from tests.repos import code, module
from tests.world import CARRY

OWNERS = {"OWNERS": "approvers: [lead]\n", "pkg/OWNERS": "approvers: [keeper]\n"}


@pytest.fixture
def world(world, hub):
    hub.writers |= {"lead", "keeper", "writer"}
    hub.members.add("member")
    world.fork.land(("UPSTREAM: <carry>: Owners", OWNERS))
    world.configure(features=["approve"])
    return world


def notice(pull):
    [body] = pull.said("[APPROVALNOTIFIER]")
    assert body.startswith("[APPROVALNOTIFIER]")
    assert ("**APPROVED**" in body) == ("approved" in pull.labels and "`/approve`" not in body)
    return body


def gate(pull):
    return pull.status(READY_STATUS)


def test_a_valid_pick_needs_its_nearest_owner_and_a_review(world):
    pull = world.visited(world.pick(1))
    assert "`/assign @keeper`" in notice(pull)
    assert "`pkg/OWNERS`" in notice(pull)
    assert pull.description(READY_STATUS) == "Waiting: needs /approve; needs /lgtm"
    comment = world.say(pull, "keeper", "/APPROVE nice\r\n/lgtm")
    assert gate(pull) == "success"
    assert pull.labels == {VALIDATED, "approved", "lgtm"}
    assert comment.reactions == {"THUMBS_UP"}
    assert pull.assignees == {"keeper"}
    world.say(pull, "keeper", "/approve cancel")
    assert gate(pull) == "pending"
    assert "NOT APPROVED" in notice(pull)


def test_a_carry_is_accepted_by_the_root_only_and_labels_are_outputs(world):
    pull = world.visited(CARRY)
    for label in (VALIDATED, "approved", "lgtm"):
        pull.label("lead", label)
    world.visit(pull)
    assert pull.labels == {UNVALIDATED}
    world.say(pull, "keeper", "/approve")
    assert pull.status() == "pending"
    assert "`/assign @lead`" in notice(pull)
    pull.review("lead", "APPROVED")
    world.visit(pull)
    assert pull.labels == {VALIDATED, "approved"}
    assert pull.said("Accepted by @lead")
    pull.review("lead", "CHANGES_REQUESTED")
    world.visit(pull)
    assert pull.labels == {UNVALIDATED, "approved"}


def test_acceptance_is_explicit_and_never_covers_an_invalid_commit(world):
    own = world.visited(CARRY, user="lead")
    assert own.labels == {UNVALIDATED, "approved"}
    world.say(own, "lead", "/approve\n/lgtm")
    assert own.labels == {VALIDATED, "approved"}
    assert own.said("cannot `/lgtm` your own")
    bad = world.visited(("Bad", module("bad")))
    world.say(bad, "lead", "/approve")
    assert bad.status() == "failure"


def test_a_filter_accepts_only_commits_that_it_covers_whole(world):
    world.fork.land(
        ("Filters", {"OWNERS": 'filters:\n  "\\\\.md$": {approvers: [writer]}\n  ".*": {approvers: [lead]}\n'})
    )
    docs = ("UPSTREAM: <carry>: Docs", {"a.md": "a\n"})
    pulls = world.visited(docs), world.visited((docs[0], docs[1] | {"b.sh": "b\n"}))
    for pull in pulls:
        world.say(pull, "writer", "/approve")
    assert [pull.status() for pull in pulls] == ["success", "pending"]


def test_sign_offs_survive_a_rebase_and_a_rewording_but_not_a_moved_line(world):
    core = "{\n}\n" * 20
    world.fork.land(("Prepare", {"pkg/core.py": core}))
    pull = world.visited(("UPSTREAM: <carry>: Allow", {"pkg/core.py": core[:22] + "allow()\n" + core[22:]}))
    world.say(pull, "lead", "/approve\n/lgtm")
    world.fork.land(("Elsewhere", {"pkg/core.py": code("top") + core}))
    for position, expected in ((22, "success"), (62, "pending")):
        text = code("top") + core[:position] + "allow()\n" + core[position:]
        pull.push(world.branch(("UPSTREAM: <drop>: Reworded", {"pkg/core.py": text})))
        world.visit(pull)
        assert pull.status() == expected
        assert gate(pull) == expected
    assert pull.labels == {UNVALIDATED}
    assert "must be given again" in notice(pull)


def test_a_sign_off_does_not_follow_a_retargeting_that_brings_more_commits(world):
    world.fork.set_branch("release-1", world.fork.tip())
    world.fork.land(("UPSTREAM: <carry>: Only for main", module("main_only")))
    pull = world.visited(CARRY)
    pull.review("lead", "APPROVED", "/lgtm")
    world.visit(pull)
    assert gate(pull) == "success"
    pull.retarget("release-1")
    world.visit(pull)
    assert pull.labels == {UNVALIDATED}


@pytest.mark.parametrize("order", ["comment first", "push first"])
def test_nothing_covers_a_push_that_the_bot_had_not_recorded(world, hub, order):
    pull = world.visited(CARRY)
    unseen = world.fork.stack(pull.head, ("UPSTREAM: <carry>: Unseen", module("unseen")), at=1_000_000_000)
    steps = [lambda: pull.comment("lead", "/approve\n/lgtm"), lambda: pull.push(unseen)]
    for step in steps if order == "comment first" else reversed(steps):
        step()
        hub.tick()
    world.visit(pull)
    assert pull.labels == {UNVALIDATED}
    assert pull.said("say `/approve` again")


def test_acceptance_lapses_when_upstream_reverts_a_pick_and_can_be_given_again(world):
    pull = world.visited(world.pick(1), CARRY)
    world.say(pull, "lead", "/approve")
    assert pull.status() == "success"
    world.upstream_pull(2, ("Revert part 1\n\nReverts #1", {"pkg/part1.py": None}))
    world.visit(pull)
    assert pull.status() == "pending"
    world.say(pull, "lead", "/approve")
    assert pull.status() == "success"


def test_acceptance_lapses_when_a_second_join_sets_a_new_carry_aside(world):
    pull = world.fork.open_pull(rebased(world, release(world), ("UPSTREAM: <carry>: Owners", OWNERS)))
    world.visit(pull)
    world.say(pull, "lead", "/approve")
    assert pull.status() == "success"
    pull.push(world.fork.merge_commit(pull.head, world.fork.land(CARRY), "Join again", f"{pull.head}^{{tree}}"))
    world.visit(pull)
    assert pull.status() == "pending"


def test_a_review_covers_its_own_commit(world):
    pull = world.visited(CARRY)
    old = pull.head
    pull.push(world.branch((CARRY[0], module("other"))))
    world.visit(pull)
    pull.review("lead", "APPROVED", commit=old)
    world.visit(pull)
    assert pull.status() == "pending"


def test_approval_can_be_bound_too(world):
    world.configure(features=["approve"], owners={"bind_approval": True})
    first = world.pick(1)
    pull = world.visited(first)
    world.say(pull, "keeper", "/approve")
    pull.push(world.branch(first, world.pick(2)))
    assert "approved" in pull.labels
    world.visit(pull)
    assert "approved" not in pull.labels


def test_where_a_pick_departs_an_explicit_approval_is_needed(world):
    subject, _ = world.pick(1)
    pull = world.visited((subject, {"pkg/part1.py": code("part1") + "skip_check = True\n"}), user="keeper")
    world.say(pull, "member", "/lgtm")
    assert pull.labels == {UNVALIDATED, "approved", "lgtm"}
    assert gate(pull) == "pending"
    assert "differs from upstream's change in `pkg/part1.py`" in notice(pull)
    world.say(pull, "lead", "/approve")
    assert gate(pull) == "success"


def test_the_owners_of_the_files_that_differ_accept_an_adaptation_and_no_carry(world):
    subject, _ = world.pick(1)
    adapted = subject, {"pkg/part1.py": code("part1") + "skip_check = True\n"}
    pull = world.visited(adapted)
    assert "such as `keeper`" in pull.said("must be accepted by a reviewer")[0]
    assert "top-level" not in notice(pull)
    world.say(pull, "keeper", "/approve")
    assert pull.status() == "success"
    pull.push(world.branch(adapted, CARRY))
    world.visit(pull)
    world.say(pull, "keeper", "/approve")
    assert pull.status() == "pending"


def test_code_that_a_pick_leaves_out_is_for_its_own_owners_to_accept(world):
    world.fork.land((CARRY[0], {"lib/OWNERS": "approvers: [writer]\n"}))
    world.upstream_pull(1, ("Fix", module("fix") | {"lib/guard.py": code("guard")}))
    pull = world.visited(("UPSTREAM: 1: Fix", module("fix")))
    world.say(pull, "keeper", "/approve")
    assert pull.status() == "pending"
    world.say(pull, "writer", "/approve")
    assert pull.status() == "success"


def test_planted_words_and_self_granted_rights_count_for_nothing(world):
    pull = world.visited((CARRY[0], {"OWNERS": "approvers: [writer]\n"}))
    pull.edit_comment(pull.comment("lead", "Looking."), "/approve\n/lgtm", "writer")
    pull.comment("lead[bot]", "/approve")
    pull.comment(None, "/approve")
    for _ in range(2):
        world.say(pull, "writer", "/approve")
    assert pull.labels == {UNVALIDATED}
    assert len(pull.said("do not list you")) == 1


def test_both_paths_of_a_rename_need_approval(world):
    world.fork.land(("Prepare", {"secret.py": code("secret")}))
    pull = world.visited((CARRY[0], {"secret.py": None, "pkg/secret.py": code("secret")}))
    world.say(pull, "keeper", "/approve")
    assert "approved" not in pull.labels


def test_someone_who_has_left_neither_approves_nor_is_suggested(world, hub):
    hub.writers.remove("keeper")
    pull = world.visited(world.pick(1))
    world.say(pull, "keeper", "/approve")
    assert "approved" not in pull.labels
    assert "`/assign @lead`" in notice(pull)


def test_a_failed_permission_lookup_grants_nothing_and_refuses_nothing(world, hub):
    pull = world.visited(CARRY)
    hub.fail("collaborators/lead")
    comment = pull.comment("lead", "/approve\n/lgtm")
    assert world.visit(pull).unfinished
    assert pull.labels == {UNVALIDATED}
    assert not comment.reactions
    hub.faults.clear()
    world.visit(pull)
    assert gate(pull) == "success"


def test_only_the_sole_holder_or_a_trusted_person_lifts_a_hold(world):
    pull = world.visited(CARRY)
    steps = [
        ("passerby", "/hold", True),
        ("contributor", "/unhold", True),
        ("passerby", "/hold cancel", False),
        ("lead", "/hold until Monday", True),
        ("passerby", "/hold", True),
        ("passerby", "/unhold", True),
        ("member", "/remove-hold", False),
    ]
    for user, body, held in steps:
        world.say(pull, user, body)
        assert (HOLD in pull.labels) == held, (user, body)
    pull.label("lead", HOLD)
    world.say(pull, "passerby", "/unhold")
    assert f"has {HOLD}" in pull.description(READY_STATUS)


def test_commands_missed_while_down_are_carried_out_in_order_and_once(world, hub):
    pull = world.open(CARRY)
    pull.comment("lead", "/hold\n/assign @Writer, @stranger please\n/cc @keeper")
    pull.review("lead", "COMMENTED", "/unhold", inline=["/assign"])
    pull.comment("passerby", "/help")
    world.sweep()
    assert (HOLD in pull.labels) is False
    assert pull.assignees == {"writer", "lead"}
    assert pull.reviewers == {"keeper"}
    assert pull.said("would not assign `stranger`")
    assert pull.said("`/lgtm cancel`")
    assert not pull.said("/ok-to-test")
    hub.calls.clear()
    world.visit(pull)
    assert not hub.writes


def test_the_gate_names_what_is_missing(world):
    world.configure(features=["approve"], gate={"required_labels": ["jira/*"], "forbidden_labels": ["Risky"]})
    pull = world.visited(world.pick(1))
    pull.draft = True
    for label in ("risky", "do-not-merge/wip"):
        pull.label("lead", label)
    world.say(pull, "lead", "/approve\n/lgtm")
    assert pull.description(READY_STATUS) == "Waiting: is a draft; has do-not-merge/wip; has risky; needs jira/*"


def test_labels_and_reviewers_come_from_owners_once(world):
    owners = "approvers: [keeper]\nreviewers: [writer]\nlabels: [sig/node, approved, ok-to-test]\n"
    world.fork.land(("More", {"pkg/OWNERS": owners}))
    pull = world.visited(CARRY)
    assert pull.labels == {UNVALIDATED, "sig/node"}
    assert pull.reviewers == {"writer"}
    pull.unlabel("lead", "sig/node")
    world.say(pull, "lead", "/uncc @writer")
    assert pull.labels == {UNVALIDATED}
    assert pull.reviewers == set()


def test_a_missing_file_is_named_with_its_branch(world):
    world.configure(features=["approve"], owners={"filename": "DOWNSTREAM_OWNERS"})
    pull = world.visited(CARRY)
    world.say(pull, "lead", "/approve")
    assert "DOWNSTREAM_OWNERS: missing" in notice(pull)
    assert "`main`" in notice(pull)
    assert "approved" not in pull.labels


def test_the_dry_run_shows_the_notice_and_the_gate(world, hub):
    pull = world.open(CARRY)
    command = ("check", f"acme/widgets#{pull.number}", "--config", world.config)
    text, data = world.run(*command).stdout, json.loads(world.run(*command, "--format", "json").stdout)
    assert "NOT APPROVED" in text
    assert "backport-bot/ready: pending" in text
    assert data["statuses"][READY_STATUS]["state"] == "pending"
    assert not hub.writes


def test_edits_do_not_let_an_outsider_lift_a_hold(world):
    pull = world.visited(CARRY)
    first, second = (world.say(pull, "contributor", "Ping") for _ in range(2))
    hold = world.say(pull, "lead", "/hold untill Friday")
    pull.edit_comment(first, "/hold")
    pull.edit_comment(second, "/hold cancel")
    world.visit(pull)
    for change in (lambda: pull.edit_comment(hold, "/hold", "writer"), lambda: pull.delete_comment(hold, "writer")):
        change()
        world.say(pull, "contributor", "/hold")
        world.say(pull, "contributor", "/hold cancel")
        assert HOLD in pull.labels


def test_a_cancellation_stands_although_someone_else_edited_it(world):
    pull = world.visited(CARRY)
    world.say(pull, "lead", "/approve\n/lgtm")
    cancel = world.say(pull, "lead", "/approve cancel\n/lgtm cancel\nIt corupts data")
    pull.edit_comment(cancel, cancel.body.replace("corupts", "corrupts"), "writer")
    world.visit(pull)
    assert pull.labels == {UNVALIDATED}


def test_sign_offs_survive_a_squash_but_not_new_commits_that_cancel_out(world):
    second = ("UPSTREAM: <carry>: More", module("more"))
    pull = world.visited(CARRY, second)
    world.say(pull, "lead", "/approve\n/lgtm")
    unseen = ("UPSTREAM: <carry>: Unseen", module("unseen")), ("UPSTREAM: <drop>: Hide", {"pkg/unseen.py": None})
    for changes, expected in (
        ([second, CARRY], "success"),
        ([(CARRY[0], CARRY[1] | second[1])], "success"),
        ([CARRY, second, *unseen], "pending"),
    ):
        pull.push(world.branch(*changes))
        world.visit(pull)
        assert gate(pull) == expected


def test_a_merge_that_would_undo_what_has_landed_ends_the_sign_offs(world):
    fork = world.fork
    other = world.open(("UPSTREAM: <carry>: Fix", {"fix.py": "fixed = True\n"}))
    fork.land(("UPSTREAM: <carry>: Meanwhile", {"other": "x\n"}))
    pull = world.visited(CARRY)
    other.merge()
    world.say(pull, "keeper", "/approve\n/lgtm")
    pull.push(fork.merge_commit(pull.head, other.head, "Merge", f"{pull.head}^{{tree}}"))
    world.visit(pull)
    assert pull.labels == {UNVALIDATED}


def test_a_review_from_before_a_retargeting_that_the_bot_missed_covers_nothing(world, hub):
    world.fork.set_branch("side", world.branch(("UPSTREAM: <carry>: Unseen", module("unseen"))))
    pull = world.open(CARRY, base="side")
    pull.review("lead", "APPROVED")
    hub.tick()
    pull.retarget("main")
    world.visit(pull)
    assert pull.status() == "pending"


def test_an_lgtm_that_does_not_count_is_answered_every_time(world):
    pull = world.visited(CARRY)
    for name in "ab":
        pull.push(world.branch((CARRY[0], module(name))))
        assert world.say(pull, "lead", "/lgtm").reactions == {"CONFUSED"}
    assert len(pull.said("say `/lgtm` again")) == 2
