"""The bot's branches belong to whoever pushes to them, and the table follows what each branch holds."""

import random

import pytest

from bot.server.jobs.job import Job
from tests.repos import module
from tests.server.features.test_backports import CLASH, configure, states, table
from tests.world import CARRY

ASK = "/cherry-pick release-1"
UNDO = ("UPSTREAM: <drop>: Do without the brand", dict.fromkeys(CARRY[1]))


@pytest.fixture
def fix(world):
    for branch in ("release-1", "release-2"):
        world.fork.set_branch(branch, world.branch((f"UPSTREAM: <carry>: Start {branch}", module("release"))))
    configure(world)
    return world.open(CARRY).merge()


def open_copies(world):
    return [pull for pull in world.fork.pulls if pull.state == "open" and pull.base == "release-1"]


def own_branches(world):
    return world.fork.git("for-each-ref", "--format=%(refname:short)", "refs/heads/backport-bot").split()


def ask_while_pulls_are_refused(world, fix):
    world.hub.fail(r"POST \S+/pulls ", status=403, times=1)
    world.say(fix, "maintainer", ASK)
    world.hub.faults.clear()


def pushed(world, branch="release-1"):
    return world.do(Job(kind="branch", repository="acme/widgets", target=branch)).follow_ups


@pytest.mark.parametrize("conflicts", ["reply", "draft"])
def test_a_second_attempt_leaves_behind_what_a_forced_push_removed(world, fix, conflicts):
    configure(world, conflicts=conflicts)
    before = world.fork.land(*[CLASH] * (conflicts == "draft"), branch="release-1")
    secret = world.fork.land(("UPSTREAM: <carry>: By mistake", {"private.env": "Mine\n"}), branch="release-1")
    ask_while_pulls_are_refused(world, fix)
    world.fork.set_branch("release-1", before)
    world.say(fix, "maintainer", ASK)
    assert own_branches(world) == [open_copies(world)[0].head_ref]
    assert not world.fork.git("branch", "--contains", secret)


@pytest.mark.parametrize("verified", [False, True])
def test_a_second_attempt_on_the_same_base_pushes_nothing(world, fix, verified):
    configure(world, verified=verified)
    ask_while_pulls_are_refused(world, fix)
    [first] = map(world.fork.tip, own_branches(world))
    world.say(fix, "maintainer", ASK)
    assert [copy.head for copy in open_copies(world)] == [first]


def test_a_retargeted_backport_keeps_its_branch_and_the_new_one_is_followed(world, fix):
    world.say(fix, "maintainer", ASK)
    [first] = open_copies(world)
    first.retarget("release-2")
    world.say(fix, "maintainer", ASK)
    [second] = open_copies(world)
    assert second.head_ref == f"{first.head_ref}-2"
    world.visit(second.merge())
    assert f"| merged | #{second.number} |" in table(fix)


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
@pytest.mark.parametrize("undo", ["revert", "force"])
def test_a_backport_that_was_undone_says_so_and_can_be_asked_for_again(world, fix, method, undo):
    before = world.fork.tip("release-1")
    world.say(fix, "maintainer", ASK)
    world.visit(open_copies(world)[0].merge(method))
    assert states(fix) == {"release-1": "merged"}
    world.fork.set_branch("release-1", before if undo == "force" else world.branch(UNDO, base="release-1"))
    pushed(world)
    assert (states(fix), open_copies(world)) == ({"release-1": "closed"}, [])
    assert "has lost it" in table(fix)
    world.say(fix, "maintainer", ASK)
    assert (states(fix), len(open_copies(world))) == ({"release-1": "open"}, 1)


def test_a_backport_that_was_written_afresh_stays_merged_until_it_is_undone(world, fix):
    world.say(fix, "maintainer", ASK)
    [copy] = open_copies(world)
    copy.push(world.branch((CARRY[0], {"pkg/brand.py": "afresh\n"}), base="release-1"))
    world.visit(copy.merge())
    assert states(fix) == {"release-1": "merged"}
    world.fork.land(UNDO, branch="release-1")
    world.sweep()
    assert states(fix) == {"release-1": "closed"}


def test_the_table_follows_direct_pushes_that_touch_the_change(world, fix):
    clean = world.fork.tip("release-1")
    world.fork.land(CLASH, branch="release-1")
    world.say(fix, "maintainer", ASK)
    world.fork.land(("UPSTREAM: <carry>: Something else", module("other")), branch="release-1")
    assert not pushed(world)
    for tip, state in ((world.fork.stack(clean, CARRY), "already there"), (clean, "closed")):
        world.fork.set_branch("release-1", tip)
        pushed(world)
        assert states(fix) == {"release-1": state}


def test_a_branch_in_the_place_of_the_bots_folder_is_named(world, fix):
    world.fork.set_branch("backport-bot", world.fork.tip())
    world.say(fix, "maintainer", ASK)
    assert "beside `backport-bot`. Rename that one." in table(fix)


@pytest.mark.parametrize("seed", range(4))
def test_no_commit_of_a_persons_becomes_unreachable_whatever_people_do_between_attempts(world, fix, seed):
    chance, fork, theirs = random.Random(seed), world.fork, set()
    configure(world, conflicts="draft")

    def push(branch):
        tip = fork.tip(branch)
        parent = chance.choice([tip, f"{tip}^"] if tip not in theirs else [tip])  # on top, or as an amendment
        theirs.add(sha := fork.stack(fork.git("rev-parse", parent), (CARRY[0], module(f"mine{len(theirs)}"))))
        fork.set_branch(branch, sha)
        fork.follow_branches("maintainer")

    def retarget(branch):
        for pull in pulls_from(branch):
            pull.retarget("release-2" if pull.base == "release-1" else "release-1")

    def close(branch):
        for pull in pulls_from(branch):
            pull.set_state("maintainer", "closed")

    def delete(branch):
        close(branch)
        fork.git("update-ref", "-d", f"refs/heads/{branch}")
        theirs.intersection_update(fork.git("rev-list", "--branches").split())  # they gave those up themselves

    def pulls_from(branch):
        return [pull for pull in fork.pulls if pull.head_ref == branch and pull.state == "open"]

    def move_target(_):
        has_clash = fork.git("ls-tree", "release-1", "pkg/brand.py")
        fork.land(UNDO if has_clash else CLASH, branch="release-1")

    for _ in range(8):
        if chance.random() < 0.3:
            ask_while_pulls_are_refused(world, fix)
        else:
            world.say(fix, "maintainer", ASK)
        assert theirs <= set(fork.git("rev-list", "--branches").split())
        for act in chance.sample([push, push, retarget, close, delete, move_target], 3):
            if branches := own_branches(world):
                act(chance.choice(branches))
    assert len(fork.pulls) > 2
