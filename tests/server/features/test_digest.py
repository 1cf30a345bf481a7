"""The digest's page and issue."""

import pytest

from tests.repos import code, module
from tests.world import PASSWORD, SIGNED_IN, eventually

PAGE = "/upstream/acme/widgets"


@pytest.fixture(autouse=True)
def a_pick_that_upstream_fixed_later(world):
    world.upstream.git("tag", "v1.0.0", "main")
    world.fork.land(world.pick(5))
    world.upstream_pull(6, ("Close the file <b>\n\nFixes #5", {"pkg/part5.py": code("part5") + "close()\n"}))
    world.configure(features=["follow"], follow={"issue": True})


def digest(world):
    world.sweep()
    [issue] = [issue for issue in world.fork.issues.values() if not issue.is_pull]
    return issue


def boxes(world):
    return [line for line in digest(world).opening.body.splitlines() if line.startswith("- [ ]")]


def test_a_tick_opens_the_fix_of_a_pick_and_the_box_goes_when_that_merges(world):
    [line] = boxes(world)
    assert "Close the file" in line
    issue = digest(world)
    assert issue.opening.body.startswith("New in the last 14 days: 1 change for `main`.")
    assert "It is based on `v1.0.0`, with 1 commit of its own." in issue.opening.body
    issue.edit(issue.opening.body.replace(line, line.replace("[ ]", "[x]")), "maintainer")
    assert boxes(world) == []
    [pull] = world.fork.pulls
    assert f"is open as #{pull.number}" in issue.opening.body
    pull.merge()
    assert "Close the file" not in digest(world).opening.body
    edited = issue.opening.edited_at
    assert digest(world).opening.edited_at == edited


def test_a_revert_comes_first_and_upstreams_release_branch_last(world):
    base = world.upstream.git("rev-parse", "v1.0.0")
    world.upstream.set_branch("release-1.0", base)
    world.upstream_pull(20, ("Mend the queue", module("queue")), base="release-1.0")
    world.upstream.git("tag", "v1.0.1", "release-1.0")
    world.fork.land(world.pick(7))
    world.upstream_pull(8, ("Take it out\n\nReverts upstream/widgets#7", {"pkg/part7.py": None}))
    first, second, third = boxes(world)
    assert "It reverts" in first
    assert "It fixes" in second
    assert "It is on upstream's `release-1.0`" in third
    assert "It is 1 commit behind `v1.0.1`." in digest(world).opening.body


def test_only_the_newest_three_release_branches_are_active(world):
    for minor in range(8, 13):
        world.fork.set_branch(f"release-4.{minor}", world.fork.tip())
    headings = [line for line in digest(world).opening.body.splitlines() if line.startswith("###")]
    assert headings == ["### `main`", "### `release-4.12`", "### `release-4.11`", "### `release-4.10`"]
    world.configure(features=["follow"], follow={"issue": True}, active_branches="release-4.8")
    assert len(boxes(world)) == 1


def test_not_needed_takes_trust_outlasts_the_database_and_can_be_taken_back(world):
    world.fork.set_branch("release-1", world.fork.tip())
    issue = digest(world)
    world.say(issue, "passerby", "/not-needed 6")
    assert len(boxes(world)) == 2
    world.say(issue, "maintainer", "/not-needed #6 release-1 main is fine, @all")
    world.say(issue, "maintainer", "/not-needed cancel 6\n/not-needed 6 release-* We never open it")
    world.store.keep_document("acme/widgets", "digest", {})
    assert len(boxes(world)) == 1
    assert "by `maintainer`: `We never open it`" in issue.opening.body
    world.say(issue, "maintainer", "/not-needed cancel 6")
    assert len(boxes(world)) == 2


def test_not_needed_says_where_and_how_it_works(world):
    world.say(issue := digest(world), "maintainer", "/not-needed please")
    assert issue.said("Name upstream's pull request")
    world.say(other := world.fork.open_issue(), "maintainer", "/not-needed 6")
    assert other.said("works only on my issue")


@pytest.mark.parametrize(
    ("pick", "fix"),
    [
        ("Add checks", "Mend them (CVE-2030-1001)"),
        ("Add checks", "Mend a vulnerability"),
        ("Fix CVE-2030-1001", "Mend it"),
    ],
)
def test_what_shows_a_flaw_is_only_for_those_with_the_password(world, pick, fix):
    world.upstream_pull(30, (pick, module("checks")))
    world.fork.land(("UPSTREAM: 30: Add checks", module("checks")))
    world.upstream_pull(31, (f"{fix}\n\nFixes #30", {"pkg/checks.py": code("checks") + "again()\n"}))
    server = world.serve(env=PASSWORD)
    public = eventually(lambda: "Close the file" in (text := server.get(PAGE)[1]) and text)
    assert "<b>" not in public
    assert "#31" not in public
    assert fix in server.get(PAGE, SIGNED_IN)[1]
    world.settle()
    [issue] = world.fork.issues.values()
    assert "#31" not in issue.opening.body
    assert "1 change for" in issue.opening.body
