import pytest

from tests.repos import module
from tests.world import CARRY

READY = "backport-bot/ready"
FILES = {"OWNERS": "approvers: [leads]\n", "OWNERS_ALIASES": "aliases:\n  leads: [maintainer]\n"}


@pytest.fixture
def world(world):
    world.fork.land(("Owners", FILES))
    world.configure(features=["approve"])
    return world


def signed_off(world, *changes, **options):
    pull = world.visited(*changes or [CARRY], **options)
    world.say(pull, "maintainer", "/approve\n/lgtm")
    return pull


@pytest.mark.parametrize(
    ("command", "refused", "undo"),
    [
        ("/lifecycle stale", "POST .*/labels", "/remove-lifecycle stale"),
        ("/ok-to-test cancel", "DELETE .*/labels", "/ok-to-test"),
        (r"/close", r"PATCH .*/issues/\d", "/reopen"),
    ],
)
def test_a_refused_write_leaves_the_gate_closed_until_it_is_taken_back(world, hub, command, refused, undo):
    gate = {"forbidden_labels": "lifecycle/stale", "required_labels": "ok-to-test"}
    world.configure(features=["approve", "lifecycle", "ci"], gate=gate)
    pull = signed_off(world)
    world.say(pull, "maintainer", "/ok-to-test")
    assert pull.status(READY) == "success"
    hub.fail(refused, status=403, message="Resource not accessible by integration")
    world.say(pull, "maintainer", command)
    assert pull.status(READY) == "pending"
    world.say(pull, "maintainer", "/lgtm")
    assert pull.status(READY) == "pending"
    world.say(pull, "maintainer", undo)
    assert pull.status(READY) == "success"


def test_a_refused_label_opens_nothing(world, hub):
    world.configure(features=["approve", "lifecycle"], gate={"required_labels": "lifecycle/active"})
    pull = signed_off(world)
    hub.fail("POST .*/labels", status=403)
    world.say(pull, "maintainer", "/lifecycle active")
    assert pull.status(READY) == "pending"


def test_a_request_for_changes_withdraws_everything_and_dismissing_it_revives_nothing(world):
    pull = signed_off(world)
    objection = pull.review("maintainer", "CHANGES_REQUESTED")
    for objection.state in ("CHANGES_REQUESTED", "DISMISSED"):
        world.visit(pull)
        assert pull.labels == {"backports/unvalidated-commits"}
    world.say(pull, "maintainer", "/approve\n/lgtm")
    assert pull.status(READY) == "success"


def test_a_wip_title_closes_the_gate(world):
    pull = signed_off(world)
    for pull.title, is_wip in (("WIP: Brand", True), ("Wipe it", False), ("[wip] Brand", True), ("No WIP", False)):
        world.visit(pull)
        assert ("do-not-merge/work-in-progress" in pull.labels) is is_wip
        assert pull.status(READY) == ("pending" if is_wip else "success")


@pytest.mark.parametrize(
    "files", [{"OWNERS_ALIASES": "aliases:\n- leads\n"}, {"pkg/OWNERS": "approvers: [\n"}, {"OWNERS": None}]
)
def test_breaking_an_owners_file_closes_the_gate(world, files):
    pull = signed_off(world, (CARRY[0], files))
    assert "do-not-merge/invalid-owners-file" in pull.labels
    assert pull.status(READY) == "pending"
    assert pull.said(f"- `{next(iter(files))}")
    pull.push(world.branch(CARRY))
    world.visit(pull)
    assert "do-not-merge/invalid-owners-file" not in pull.labels


def test_vendored_owners_files_count_for_nothing(world):
    world.fork.land(("Vendor", {"vendor/lib/OWNERS": "labels: [sig/auth]\n", "vendor/OWNERS": "labels: [ours]\n"}))
    pull = signed_off(world, (CARRY[0], {"vendor/lib/sub/OWNERS": "approvers: [\n"}))
    assert pull.labels & {"sig/auth", "ours"} == {"ours"}
    assert pull.status(READY) == "success"


def test_the_notice_names_an_earlier_head(world):
    pull = signed_off(world)
    approved = pull.head
    pull.push(world.fork.stack(pull.head, (CARRY[0], module("more"))))
    world.visit(pull)
    assert pull.said(f"approved it at an earlier commit, `{approved[:10]}`")


def test_only_one_next_step_stands(world):
    for change in (CARRY, ("Tidy", module("tidy")), world.pick(5)):
        assert "".join(world.visited(change).said("")).count("**Next:**") == 1
