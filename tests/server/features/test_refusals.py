from tests.repos import module
from tests.world import CARRY


def with_owners(world, *approvers):
    world.fork.land(("Owners", {"OWNERS": f"approvers: [{', '.join(approvers)}]\n"}))
    world.configure(features=["approve", "cherry-pick"])


def test_a_refusal_goes_when_the_person_becomes_an_approver(world):
    with_owners(world, "admin")
    pull = world.visited(CARRY)
    world.say(pull, "maintainer", "/approve")
    world.say(pull, "admin", "/approve")
    assert pull.said("`/approve` has no effect")
    with_owners(world, "admin", "maintainer")
    world.visit(pull)
    assert not pull.said("`/approve` has no effect")


def test_a_refusal_goes_when_the_command_is_repeated_with_success(world):
    with_owners(world, "maintainer")
    pull = world.visited(CARRY)
    pull.push(world.branch((CARRY[0], module("other"))))
    world.say(pull, "maintainer", "/approve")
    world.visit(pull)
    assert pull.said("I had not recorded")
    world.say(pull, "maintainer", "/approve")
    assert not pull.said("I had not recorded")
    assert pull.status() == "success"


def test_a_backport_that_was_not_made_stays_refused_until_it_is(world):
    with_owners(world, "maintainer")
    world.pick(5)
    issue = world.fork.open_issue()
    world.say(issue, "maintainer", "/pick 5 release-9")
    world.say(issue, "maintainer", "/pick 5 main")
    world.visit(issue)
    assert issue.said("There is no branch")
    world.fork.set_branch("release-9", world.fork.tip())
    world.say(issue, "maintainer", "/pick 5 release-9")
    world.visit(issue)
    assert not issue.said("There is no branch")


def test_a_refusal_goes_when_what_was_left_out_is_given(world):
    pull = world.visited(CARRY)
    world.say(pull, "admin", "/override")
    assert pull.said("Name the check")
    world.say(pull, "admin", "/override backport-bot/commits")
    assert not pull.said("Name the check")
