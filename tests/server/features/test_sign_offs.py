"""A sign-off covers what its writer saw: no less because the bot was busy, and no more because a record was forged."""

import json
from dataclasses import replace

import pytest

from bot.base.names import READY_STATUS, VALIDATED
from bot.project.config.file import load_config
from bot.server.jobs.events import jobs_for
from bot.server.jobs.pushes import note_push
from bot.threads.markers import with_marker
from tests.own_project import change
from tests.rebases import rebased, release
from tests.repos import Entry, code, module
from tests.world import CARRY

OWNERS = {
    "OWNERS": "approvers: [lead, maintainer]\n",
    "pkg/OWNERS": "approvers: [keeper]\n",
    "docs/OWNERS": "approvers: [writer]\n",
}
SIGN = "/approve\n/lgtm"
SURPRISE = (CARRY[0], module("surprise"))


@pytest.fixture
def world(world, hub):
    hub.writers |= {"lead", "keeper", "writer"}
    world.fork.land(("UPSTREAM: <carry>: Owners", OWNERS))
    world.configure(features=["approve"])
    return world


def gate(pull):
    return pull.status(READY_STATUS)


def in_turn(world, *steps):
    for step in steps:
        step()
        world.hub.tick()


def store_deliveries(world):
    """As the webhook does, before any job runs."""
    while world.hub.deliveries:
        for job in jobs_for(*world.hub.deliveries.pop(0), load_config(world.config), None):
            note_push(world.store, job)


@pytest.mark.parametrize(("bound", "waiting"), [(True, ["docs/OWNERS"]), (False, [])])
def test_an_owners_approval_stands_for_the_files_whose_change_is_the_same(world, bound, waiting):
    world.configure(features=["approve"], owners={"bind_approval": bound})
    pull = world.visited((CARRY[0], CARRY[1] | {"docs/brand.md": "One\n"}))
    for owner in ("keeper", "writer"):
        world.say(pull, owner, "/approve")
    world.fork.land((CARRY[0], module("elsewhere")))
    pull.push(world.branch((CARRY[0], CARRY[1] | {"docs/brand.md": "Two\n"})))
    world.visit(pull)
    assert [path for path in OWNERS if pull.said(f"- `{path}`, for")] == waiting


@pytest.mark.parametrize("by", ["comment", "review", "label"])
@pytest.mark.parametrize(("then", "covered"), [("nothing", True), ("rebase", True), ("another change", False)])
def test_nobody_signs_twice_because_the_bot_was_busy(world, by, then, covered):
    world.configure(features=[] if by == "label" else ["approve"])
    pull = world.open(CARRY)
    signs = {
        "comment": lambda: pull.comment("lead", "/approve"),
        "review": lambda: pull.review("lead", "APPROVED"),
        "label": lambda: pull.label("lead", VALIDATED),
    }
    in_turn(world, signs[by], lambda: world.fork.land((CARRY[0], module("elsewhere"))))
    if then != "nothing":
        pull.push(world.branch(CARRY if then == "rebase" else SURPRISE))
    if by != "review":
        store_deliveries(world)
    world.visit(pull)
    # A label is for one head alone.
    assert (pull.status() == "success") == (covered and (by, then) != ("label", "rebase"))


def test_the_record_keeps_what_deliveries_showed(world):
    pull = world.visited(SURPRISE)
    in_turn(world, lambda: pull.push(world.branch(CARRY)), lambda: pull.comment("lead", SIGN))
    store_deliveries(world)
    world.visit(pull)
    world.store.prune(["acme/widgets"], -60)
    world.visit(pull)
    assert (gate(pull), pull.said("again")) == ("success", [])


def test_a_review_does_not_accept_a_loss_that_it_was_not_shown(world):
    world.fork.land(CARRY)
    pull = world.fork.open_pull(rebased(world, release(world), ("UPSTREAM: <carry>: Owners", OWNERS)))
    in_turn(world, lambda: pull.review("lead", "APPROVED"))
    world.visit(pull)
    assert pull.status() == "pending"


@pytest.mark.parametrize(
    ("body", "counts"),
    [("  /approve", True), ("Good.\n\n /lgtm\n /approve", True), ("Tomorrow I will\n /approve", False)],
)
def test_an_indented_approval_counts_unless_it_may_end_a_sentence(world, body, counts):
    world.say(pull := world.visited(CARRY), "lead", body)
    assert (pull.status() == "success", not pull.said("say it on its own")) == (counts, counts)


@pytest.mark.parametrize("delivered", [True, False])
def test_whoever_pushed_cannot_give_the_review(world, delivered):
    pull = world.visited(world.pick(1))
    email = "unknown@example.com" if delivered else "lead@example.com"
    in_turn(world, lambda: pull.push(world.fork.stack(pull.head, CARRY, email=email), "lead"))
    store_deliveries(world) if delivered else world.visit(pull)
    world.say(pull, "lead", SIGN)
    assert (gate(pull), len(pull.said("You have pushed or committed"))) == ("pending", 1)
    world.say(pull, "keeper", "/lgtm")
    assert gate(pull) == "success"


@pytest.mark.parametrize("lifted_by", ["APPROVED", "DISMISSED", "/approve"])
def test_an_approvers_request_for_changes_closes_the_gate(world, lifted_by):
    pull = world.visited(world.pick(1))
    for reviewer in ("writer", "passerby", "keeper"):
        review = pull.review(reviewer, "CHANGES_REQUESTED")
    pull.review("keeper", "COMMENTED")
    world.say(pull, "lead", SIGN)
    assert pull.description(READY_STATUS) == "Waiting: keeper requested changes"
    if lifted_by == "DISMISSED":
        review.state = lifted_by
    elif lifted_by == "APPROVED":
        pull.review("keeper", lifted_by)
    else:
        pull.comment("keeper", lifted_by)
    world.visit(pull)
    assert gate(pull) == "success"


def test_a_run_ends_on_what_is_true_by_then(world, hub):
    pull = world.visited(world.pick(1))

    def another_run_takes_a_hold(call):
        if "/statuses/" in call.path:
            hub.chaos = None
            pull.comment("lead", "/hold").reactions.add("THUMBS_UP")
            pull.label(hub.bot_logins[0], "do-not-merge/hold")

    hub.chaos = another_run_takes_a_hold
    world.say(pull, "lead", SIGN)
    assert [status["state"] for _, status in world.fork.status_log[-2:]] == ["success", "pending"]


def forge(pull, base, head, at):
    [comment] = [each for each in pull.bot_comments if " report " in each.body]
    data = {"heads": [[base, head, int(at)]], "features": ["approve"]}
    pull.edit_comment(comment, with_marker("Forged", "report", json.dumps(data)))


@pytest.mark.parametrize("evil", ["never judged", "judged earlier", "below the signed head", "above the signed head"])
@pytest.mark.parametrize("server", [False, True])
def test_a_forged_record_extends_no_sign_off(world, hub, evil, server):
    world.lasting = replace(world.runtime(), shares_account=not server)
    signed, surprise, start = world.branch(CARRY), world.branch(SURPRISE), hub.now()
    if evil == "below the signed head":
        signed = world.fork.stack(surprise, (CARRY[0], CARRY[1] | dict.fromkeys(SURPRISE[1])))
    elif evil == "above the signed head":
        surprise = world.fork.stack(signed, SURPRISE)
    pull = world.fork.open_pull(signed if evil == "never judged" else surprise)
    for step in (lambda: None, lambda: pull.push(signed), lambda: pull.comment("lead", SIGN)):
        in_turn(world, step, lambda: server and store_deliveries(world), lambda: world.visit(pull))
    assert gate(pull) == "success"
    in_turn(world, lambda: pull.push(surprise), lambda: forge(pull, world.fork.tip(), surprise, start))
    in_turn(world, lambda: server and store_deliveries(world), lambda: world.visit(pull))
    assert (pull.status(), gate(pull)) == ("pending", "pending")


def test_a_forged_base_does_not_make_another_change_look_like_a_rebase(world, hub):
    world.lasting = replace(world.runtime(), shares_account=True)
    pull, start = world.visited(CARRY), hub.now()
    world.say(pull, "lead", SIGN)
    signed, base = pull.head, world.fork.land((CARRY[0], {"pkg/core.py": code("core", 60) + "check()\n"}))
    pull.push(world.branch((CARRY[0], CARRY[1] | {"pkg/core.py": code("core", 60)})))
    forge(pull, base, signed, start)
    world.visit(pull)
    assert pull.status() == "pending"


def test_a_true_record_still_carries_a_sign_off_over_a_rebase_without_a_server(world):
    world.lasting = replace(world.runtime(), shares_account=True)
    pull = world.visited(CARRY)
    world.say(pull, "lead", SIGN)
    for base in ("one", "two"):
        world.fork.land((CARRY[0], module(base)))
        pull.push(world.branch(CARRY))
        world.visit(pull)
        assert gate(pull) == "success"


def test_breaking_the_target_of_a_linked_owners_file_closes_the_gate(world):
    world.fork.land((CARRY[0], {"lib/OWNERS": Entry("120000", "../tools/TEAM"), "tools/TEAM": "approvers: [lead]\n"}))
    pull = world.visited((CARRY[0], {"tools/TEAM": "approvers: lead\n"}))
    world.say(pull, "lead", SIGN)
    assert (gate(pull), len(pull.said("lib/OWNERS: 'approvers' must be a list"))) == ("pending", 1)


def test_a_projects_own_default_branch_needs_its_owners_too(world):
    world.configure(upstream=None, convention="trailer", features=["approve"])
    pull = world.visited(change("feature"))
    assert (pull.status(), gate(pull)) == ("success", "pending")
    world.say(pull, "lead", SIGN)
    assert (gate(pull), pull.labels) == ("success", {"approved", "lgtm"})


@pytest.mark.parametrize("queue", [None, "MERGE", "SQUASH"])
def test_a_rebase_is_never_squashed(world, queue):
    world.configure(features=["approve", "merge"], merge={"method": "squash", "allow_no_checks": True})
    world.fork.merge_queue, world.fork.queue_method, target = bool(queue), queue, release(world)
    pull = world.fork.open_pull(rebased(world, target, ("UPSTREAM: <carry>: Owners", OWNERS)))
    world.visit(pull)
    world.say(pull, "lead", SIGN)
    has_target = not world.fork.git("rev-list", target, "^main")
    assert (has_target, pull.queued) == (not queue, queue == "MERGE")
