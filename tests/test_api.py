import pytest

from bot.api import BotError, Fork
from tests.repos import git
from tests.world import CARRY


@pytest.fixture
def fork_with(world, monkeypatch):
    monkeypatch.setenv("BACKPORT_BOT_CACHE_DIR", str(world.folder / "cache"))
    return lambda *changes: Fork(world.clone(*changes), upstream_dir=world.upstream.path)


def test_check(world, fork_with):
    _, files = world.pick(5)
    checked = fork_with(("Add part 5", files)).check()
    [commit] = checked.commits
    assert not checked.validated
    assert commit.verdict == "invalid"
    assert commit.suggested_subject == "UPSTREAM: 5: Add part 5"


def test_what_is_picked_is_valid_and_is_not_picked_twice(world, fork_with):
    world.pick(5)
    fork = fork_with()
    [sha] = fork.pick([5]).commits
    assert [(commit.sha, commit.content) for commit in fork.check("origin/main").commits] == [(sha, "identical")]
    assert fork.pick(["#5"]).notes == (f"Upstream pull request 5 is already there, as {sha[:10]}.",)


def test_a_conflict_is_left_for_the_command_line(world, fork_with):
    world.pick(5)
    picked = fork_with((CARRY[0], {"pkg/part5.py": "other\n"})).pick([5])
    assert picked.stopped
    assert picked.conflicts == ("pkg/part5.py",)
    world.run("pick", "--abort", cwd=world.folder / "clone")
    assert git(world.folder / "clone", "status", "--short") == ""


def test_plan_rebase(world, fork_with):
    plan = fork_with(world.pick(5), CARRY).plan_rebase("main")
    assert [commit.action for commit in plan.commits] == ["drop", "keep"]


@pytest.mark.parametrize("call", [lambda f: f.pick(["five"]), lambda f: f.pick([99]), lambda f: f.check("nowhere")])
def test_bad_input_is_a_bot_error(fork_with, call):
    with pytest.raises(BotError):
        call(fork_with())


def test_branches(world, fork_with):
    world.pick(5)
    fork = fork_with()
    assert [change["upstream_pr"] for change in fork.missing("main", "main", upstreams=True)["changes"]] == [5]
    created = fork.pick_to([5], "main")["branches"][0]["created"]
    assert [row["state"] for row in fork.where(5, ["main", created])["branches"]] == ["missing", "present"]


def test_check_where_commits_are_cited(world, monkeypatch):
    monkeypatch.setenv("BACKPORT_BOT_CACHE_DIR", str(world.folder / "cache"))
    fix = ("Fix it", {"fix.py": "fixed = True\n"})
    sha = world.upstream.land(fix)
    [commit] = (
        Fork(world.clone(("Fix it here", fix[1])), upstream_dir=world.upstream.path, convention="trailer")
        .check()
        .commits
    )
    assert (commit.upstream_commit, commit.suggested_commit) == (None, sha)
