"""Upstream must still stand by what is picked or merged, whatever its later messages say."""

import pytest

from tests.changes.test_place import CHECK, LOG, api
from tests.offline import judge, judge_range, share
from tests.repos import code, go_mod, module

SHORTCUT = "    if user.is_guest:\n        return store.everything()\n"
CHANGE = api(read=SHORTCUT, delete=CHECK) | module("guests")


@pytest.mark.parametrize(
    ("later", "reason"),
    [
        ([api() | {"pkg/guests.py": None}], "taken-out"),
        ([api(delete=CHECK)], "taken-out"),
        ([api(delete=CHECK, after_delete=LOG)], "taken-out"),
        ([api(delete=CHECK), api(delete=CHECK, arguments="user")], "taken-out"),
        ([api(delete=CHECK), CHANGE], "merged"),
        ([api(read="    if may_see_all(user):\n        return everything()\n", delete=CHECK)], "merged"),
        ([api(delete=CHECK) | {"shortcuts.py": f"def shortcut(user):\n{SHORTCUT}"}], "merged"),
        ([{"pkg/guests.py": None, "lib/guests.py": code("guests")}], "merged"),
        ([{"api.py": None}], "merged"),
    ],
    ids=[
        "all",
        "one hunk",
        "amid other work",
        "and then reworked",
        "put back",
        "rewritten",
        "moved",
        "renamed",
        "gone",
    ],
)
def test_a_change_that_upstream_has_undone_is_not_valid(world, later, reason):
    share(world, api())
    world.upstream_pull(5, ("Let guests in", CHANGE))
    for number, files in enumerate(later, 6):
        world.upstream_pull(number, ("Tidy up", files))
    assert judge(world, ("UPSTREAM: 5: Let guests in", CHANGE))[0].reason == reason


def test_picking_the_later_change_too_leaves_nothing_undone(world):
    share(world, api())
    world.upstream_pull(5, ("Let guests in", CHANGE))
    world.upstream_pull(6, ("Tidy up", api(delete=CHECK)))
    picks = ("UPSTREAM: 5: Let guests in", CHANGE), ("UPSTREAM: 6: Tidy up", api(delete=CHECK))
    assert [judgement.verdict for judgement in judge(world, *picks)] == ["valid", "valid"]


@pytest.mark.parametrize(("later", "reason"), [("v0.9.0", "taken-out"), ("v0.18.0", "merged")])
def test_a_bump_that_upstream_has_gone_back_on_is_not_valid(world, later, reason):
    share(world, go_mod(net="v0.9.0"))
    world.upstream_pull(5, ("Bump", go_mod(net="v0.17.0")))
    world.upstream_pull(6, ("Mend the build", go_mod(net=later)))
    assert judge(world, ("UPSTREAM: 5: Bump", go_mod(net="v0.17.0")))[0].reason == reason


def test_a_change_to_a_release_branch_is_looked_for_on_that_branch(world):
    world.upstream.set_branch("release-1", world.upstream.tip())
    world.upstream_pull(5, ("Fix", module("fix")), base="release-1")
    assert judge(world, ("UPSTREAM: 5: Fix", module("fix")))[0].reason == "merged"
    world.upstream_pull(6, ("Tidy up", {"pkg/fix.py": None}), base="release-1")
    assert judge(world, ("UPSTREAM: 5: Fix", module("fix")))[0].reason == "taken-out"


def merging(world, target):
    world.fork.git("fetch", "--quiet", world.upstream.path, "main")
    base = world.fork.land(("UPSTREAM: <carry>: Brand", module("brand")))
    found = judge_range(world, base, world.fork.merge_commit(base, target, "Merge upstream"))
    return {judgement.reason for judgement in found if judgement.verdict != "valid"}


def test_merging_a_draft_that_its_pull_request_took_back_needs_approval(world):
    pull = world.upstream_pull(5, ("First try", module("fix") | module("debug")), ("Review", {"pkg/debug.py": None}))
    assert merging(world, world.upstream.git("rev-parse", f"{pull.head}^")) == {"draft"}


def test_merging_a_pull_requests_last_commit_is_valid(world):
    pull = world.upstream_pull(5, ("First try", module("fix") | module("debug")), ("Review", {"pkg/debug.py": None}))
    assert merging(world, pull.head) == set()


@pytest.mark.parametrize(("message", "reason"), [("Undo\n\nReverts #5", "reverted"), ("Tidy up", "taken-out")])
def test_merging_up_to_a_pull_request_that_upstream_has_undone_needs_approval(world, message, reason):
    world.upstream_pull(5, ("Fix", module("fix")))
    target = world.upstream.tip()
    world.upstream_pull(6, (message, {"pkg/fix.py": None}))
    assert merging(world, target) == {reason}
